/* Durable tables of bytes: a commit log in front, LMDB behind it. The store knows nothing of money.
 * One thread, the owner, changes and commits. Any thread may take a snapshot. */
#pragma once

#include "server/store/tables.h"

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct slice {
    const void *data; /* May be unaligned. */
    size_t size;
};

/* One number as a key, or two. The slice lasts as long as the enclosing block. */
#define NUMBER_KEY(number) ((struct slice){&(uint64_t){GUINT64_TO_BE(number)}, sizeof(uint64_t)})
#define NUMBER_PAIR_KEY(first, second)                                                             \
    ((struct slice){(uint64_t[]){GUINT64_TO_BE(first), GUINT64_TO_BE(second)},                     \
                    2 * sizeof(uint64_t)})

/* The first bytes of a key or value as a number. A key with a higher one sorts later. */
static inline uint64_t leading_number(struct slice bytes)
{
    uint64_t number = 0;
    if (bytes.size >= sizeof number)
        memcpy(&number, bytes.data, sizeof number);
    else if (bytes.size > 0)
        memcpy(&number, bytes.data, bytes.size);
    return GUINT64_FROM_BE(number);
}

enum store_found { STORE_ABSENT, STORE_FOUND, STORE_DAMAGED };

enum store_room {
    STORE_ROOMY,
    STORE_TIGHT, /* The disk is full or LMDB is stuck: take only settlements. */
    STORE_FULL,  /* Take no change at all. */
};

struct store_stats {
    uint64_t batches;
    uint64_t lag_batches; /* Committed, and not yet in LMDB. */
    uint64_t sync_ns;     /* Summed over all batches. */
    uint64_t syncs_under_2_pow_us[24];
};

struct store;
struct snapshot;

/* Locks the folder, creates or recovers the ledger in it, and brings LMDB up to date. The error
 * names the cause and the way out. */
struct store *store_open(const char *folder, GError **error);
/* Drops what is not committed. */
void store_close(struct store *store);

const char *store_ledger_id(const struct store *store);
/* 0 for a new ledger. Each restore gives a value below 2^15 that this ledger has not had. */
uint32_t store_epoch(const struct store *store);

/* Changes join the open batch, which may be of any size. */

/* Returns room for the value, to be filled before the next call on the store. */
void *store_put(struct store *store, enum table table, struct slice key, size_t value_bytes);
void store_delete(struct store *store, enum table table, struct slice key);
/* Deletes every key below `key`. They may stay readable for a while. */
void store_trim(struct store *store, enum table table, struct slice key);

/* Sees every change so far, committed or not. The value is borrowed until the next call. */
enum store_found store_get(struct store *store, enum table table, struct slice key,
                           struct slice *value);

size_t store_batch_bytes(const struct store *store);
enum store_room store_room(struct store *store);
/* After STORE_DAMAGED or a lack of room: the cause and the way out, until the next call. */
const char *store_trouble(const struct store *store);

/* Returns once the batch is on disk; at once if it is empty. After a failure nothing may be
 * acknowledged, and the store can only be closed. */
bool store_commit(struct store *store, GError **error);

/* Safe on any thread. */
void store_stats(struct store *store, struct store_stats *stats);

/* A fixed view with all that was committed before the call. It waits for LMDB to catch up. */
struct snapshot *snapshot_open(struct store *store, GError **error);
void snapshot_close(struct snapshot *snapshot);

/* Keys and values are borrowed until the snapshot closes. */
enum store_found snapshot_get(struct snapshot *snapshot, enum table table, struct slice key,
                              struct slice *value);

enum scan_order { SCAN_UP, SCAN_DOWN };
/* Returns false to stop the scan. It may use the snapshot. */
typedef bool snapshot_visit(void *context, struct slice key, struct slice value);
/* Starts at `from` or the nearest key beyond it; at the end of the table if `from` is empty.
 * Returns false if it met damage. */
bool snapshot_scan(struct snapshot *snapshot, enum table table, struct slice from,
                   enum scan_order order, snapshot_visit *visit, void *context);
