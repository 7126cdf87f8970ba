#include "server/query/query.h"

#include "proto/names.h"

#include <string.h>

void query_fail(struct query *query, Allot__Status status, const char *format, ...)
{
    if (query->reply.status != ALLOT__STATUS__OK)
        return;
    allot__reply__init(&query->reply);
    query->reply.status = status;

    va_list arguments;
    va_start(arguments, format);
    query->reply.message = arena_vprintf(&query->arena, format, arguments);
    va_end(arguments);
}

void query_damaged(struct query *query)
{
    query_fail(query, ALLOT__STATUS__UNAVAILABLE,
               "The stored ledger is damaged. Run `allot verify` to see where.");
}

bool query_goes_on(const struct query *query)
{
    return query->reply.status == ALLOT__STATUS__OK &&
           !atomic_load_explicit(&query->abandoned, memory_order_relaxed);
}

bool query_covers(const struct query *query, const char *path)
{
    return !query->context.pot || (path && pot_path_within(path, query->context.pot));
}

void query_scan(struct query *query, enum table table, struct slice from, enum scan_order order,
                snapshot_visit *visit, void *context)
{
    if (!snapshot_scan(query->snapshot, table, from, order, visit, context))
        query_damaged(query);
}

void *query_unpack(struct query *query, struct arena *arena,
                   const ProtobufCMessageDescriptor *descriptor, struct slice value)
{
    void *row = arena_unpack(arena, descriptor, value.data, value.size);
    if (!row)
        query_damaged(query);
    return row;
}

void *query_row(struct query *query, struct arena *arena,
                const ProtobufCMessageDescriptor *descriptor, enum table table, struct slice key)
{
    struct slice value;
    enum store_found found = snapshot_get(query->snapshot, table, key, &value);
    if (found == STORE_DAMAGED)
        query_damaged(query);
    return found == STORE_FOUND ? query_unpack(query, arena, descriptor, value) : NULL;
}

void *query_needed_row(struct query *query, struct arena *arena,
                       const ProtobufCMessageDescriptor *descriptor, enum table table, uint64_t id)
{
    void *row = query_row(query, arena, descriptor, table, NUMBER_KEY(id));
    if (!row)
        query_damaged(query);
    return row;
}

static void *meta_row(struct query *query, const ProtobufCMessageDescriptor *descriptor,
                      const char *name)
{
    struct slice key = {name, strlen(name)};
    return query_row(query, &query->arena, descriptor, TABLE_META, key);
}

struct dimension_list query_dimensions(struct query *query)
{
    const Row__Dimensions *own = meta_row(query, &row__dimensions__descriptor, "dimensions");
    struct dimension_list list = {.count = BUILT_IN_DIMENSIONS + (own ? own->n_names : 0)};
    list.names = arena_alloc(&query->arena, (list.count + 1) * sizeof *list.names);
    list.names[list.count] = NULL;
    for (size_t i = 0; i < BUILT_IN_DIMENSIONS; i++)
        list.names[i] = built_in_dimensions[i];
    for (size_t i = 0; own && i < own->n_names; i++)
        list.names[BUILT_IN_DIMENSIONS + i] = own->names[i];
    return list;
}

static bool take_first_key(void *seq, struct slice key, struct slice value)
{
    (void)value;
    *(uint64_t *)seq = leading_number(key);
    return false;
}

struct seq_range query_journal(struct query *query)
{
    const Row__Head *head = meta_row(query, &row__head__descriptor, "head");
    struct seq_range journal = {.last = head ? head->seq : 0};
    journal.first = journal.last + 1;
    query_scan(query, TABLE_JOURNAL, NUMBER_KEY(0), SCAN_UP, take_first_key, &journal.first);
    return journal;
}

struct seq_range query_pot_life(struct query *query, struct seq_range journal)
{
    if (!query->context.pot)
        return journal;
    uint64_t id = query->context.pot_id;
    const Row__Balance *balance =
        query_needed_row(query, &query->arena, &row__balance__descriptor, TABLE_BALANCES, id);
    return (struct seq_range){.first = MAX(journal.first, id),
                              .last = balance ? MIN(journal.last, balance->last_seq) : 0};
}
