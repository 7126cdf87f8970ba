/* Whether amounts fit. Judging changes no balance. */
#pragma once

#include "server/ledger/reach.h"

struct claim {
    const struct reach *reach;
    const struct amounts *amounts;
    const char *retry_class;
    bool approved; /* Soft limits do not apply. */
};

/* Of several refusals it gives the gravest, and of those the nearest. */
bool judge(const struct claim *claim, struct verdict *verdict);
/* Only whether the pot is open. */
bool judge_open(struct pot *pot, struct verdict *verdict);

/* The most that the limits in one dimension allow now, or NO_LIMIT. */
uint64_t judge_affordable(const struct reach *reach, unsigned dimension, bool approved);
/* The most that one hold would be granted now, in each dimension that is limited. */
void judge_headroom(const struct reach *reach, struct amounts *headroom);
/* NO_LIMIT if nothing limits them. */
uint64_t judge_retries_left(const struct reach *reach, const char *retry_class);

/* Notes what a waiting claim is short of. Later claims that would take from it are then BUSY. */
void judge_note_shortage(struct ledger *ledger, const struct claim *claim);
void judge_forget_shortages(struct ledger *ledger);
