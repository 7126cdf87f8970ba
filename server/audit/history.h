/* The ledger's past as a snapshot holds it: an opening balance, and the entries after it. */
#pragma once

#include "rows.pb-c.h"
#include "server/service/replay.h"

#include <stdatomic.h>

/* Returns false to stop. The entry is borrowed for the call. */
typedef bool entry_visit(void *context, const Allot__Entry *entry);

/* Visits the entries after `seq`. False at damage. */
bool history_read(struct snapshot *snapshot, uint64_t seq, entry_visit *visit, void *context,
                  GError **error);

/* The last entry that the opening balance includes, or 0. */
uint64_t history_opening_seq(struct snapshot *snapshot);

/* The ledger as it stood after entry `until`, or after the last. NULL with an error if the past
 * does not add up, or once `stop` is set. */
struct replay *history_replay(struct snapshot *snapshot, uint64_t until, const atomic_bool *stop,
                              GError **error);

/* Zeroed for a ledger in which nothing has happened. */
Row__Head history_head(struct snapshot *snapshot);
