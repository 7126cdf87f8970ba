/* What a waiting claim asks of each limit. It shows much faster than judging that the claim's turn
 * has not come, which is all there is to say of most of a long queue. */
#pragma once

#include "server/ledger/judge.h"

enum { DEMANDS_MAX = 6 };

struct demand {
    uint64_t pot, amount;
    unsigned dimension;
    bool uncovered; /* Nothing is set aside for it further down, so it cannot pass a queue here. */
};

/* Zeroed, it shows nothing, and so it is for a claim that meets too many limits. */
struct demands {
    size_t count;
    struct demand items[DEMANDS_MAX];
};

/* They hold for as long as the settings of the claim's pots do. */
void demands_of_claim(struct demands *demands, const struct claim *claim);
/* True only if the claim would not be granted now, and is short of nothing that is not noted. */
bool demands_must_wait(const struct demands *demands, const struct ledger *ledger);
