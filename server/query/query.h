/* One read of the ledger, and the functions that answer each kind. They run on a query thread, see
 * only their snapshot, and build the reply in the query's arena. */
#pragma once

#include "proto/arena.h"
#include "rows.pb-c.h"
#include "server/query/queries.h"
#include "server/service/stored.h"

#include <stdatomic.h>

struct query {
    const Allot__Request *request;
    struct query_context context;
    struct store *store;
    struct store_stats stats; /* From before the snapshot, which makes LMDB catch up. */
    struct snapshot *snapshot;
    struct arena arena;    /* Never returns NULL. */
    Allot__Reply reply;    /* Starts as OK. */
    atomic_bool abandoned; /* Nobody wants the answer, so long work may stop. */
};

void answer_status(struct query *query);
void answer_holds(struct query *query);
void answer_tokens(struct query *query);
void answer_report(struct query *query);
void answer_metrics(struct query *query);
void answer_verify(struct query *query);
void answer_backup(struct query *query);

/* Replaces whatever the reply held. The first failure stands. */
void query_fail(struct query *query, Allot__Status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void query_damaged(struct query *query);
/* False once the query has failed or was abandoned. */
bool query_goes_on(const struct query *query);
/* Whether a pot is the one asked about or below it. */
bool query_covers(const struct query *query, const char *path);

/* These fail the query when they meet damage. Rows are NULL then, and when they are absent. */

void query_scan(struct query *query, enum table table, struct slice from, enum scan_order order,
                snapshot_visit *visit, void *context);
void *query_unpack(struct query *query, struct arena *arena,
                   const ProtobufCMessageDescriptor *descriptor, struct slice value);
void *query_row(struct query *query, struct arena *arena,
                const ProtobufCMessageDescriptor *descriptor, enum table table, struct slice key);
/* For a row that another row names, so that its absence is damage too. */
void *query_needed_row(struct query *query, struct arena *arena,
                       const ProtobufCMessageDescriptor *descriptor, enum table table, uint64_t id);

/* The names of all dimensions, by index, and then NULL. */
struct dimension_list {
    const char **names;
    size_t count;
};
struct dimension_list query_dimensions(struct query *query);

/* The journal entries that are kept. `first` is past `last` when there are none. */
struct seq_range {
    uint64_t first, last;
};
struct seq_range query_journal(struct query *query);
/* Those of them that can concern the pot asked about. */
struct seq_range query_pot_life(struct query *query, struct seq_range journal);
