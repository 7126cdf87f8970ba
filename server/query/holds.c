/* The open holds that count against a pot, and any one hold by its id. */
#include "server/query/page.h"
#include "server/service/describe.h"

#include <inttypes.h>

struct listing {
    struct page page;
    struct dimension_list dimensions;
    struct arena scratch;
};

static const char *path_of(struct listing *listing, uint64_t pot)
{
    const Row__Pot *row = query_needed_row(listing->page.query, &listing->scratch,
                                           &row__pot__descriptor, TABLE_POTS, pot);
    return row ? row->path : NULL;
}

/* A named budget's parent is above all that draw on it. So a hold from outside the subtree can only
 * count against the subtree's root. */
static bool draws_on_root(const struct query *query, const Row__Hold *row)
{
    for (size_t i = 0; i < row->n_budgets; i++) {
        if (row->budgets[i] == query->context.pot_id)
            return true;
    }
    return false;
}

/* NULL if the hold has nothing to do with the pot asked about. */
static Allot__Hold *read_hold(struct listing *listing, struct slice value)
{
    struct query *query = listing->page.query;
    arena_reset(&listing->scratch);
    const Row__Hold *row = query_unpack(query, &listing->scratch, &row__hold__descriptor, value);
    const char *path = row ? path_of(listing, row->pot) : NULL;
    if (!path || !(query_covers(query, path) || draws_on_root(query, row)))
        return NULL;

    row = query_unpack(query, &query->arena, &row__hold__descriptor, value);
    Allot__Hold *hold = describe_stored_hold(&query->arena, listing->dimensions.names, row,
                                             arena_strdup(&query->arena, path),
                                             query->context.wall_ms, query->context.ledger_ms);
    if (!hold)
        query_damaged(query);
    else if (!query->context.is_operator && !query_covers(query, path))
        hold->key = NULL;
    return hold;
}

static bool visit_hold(void *context, struct slice key, struct slice value)
{
    struct listing *listing = context;
    struct query *query = listing->page.query;
    if (leading_number(key) == query->request->holds->after)
        return true;
    Allot__Hold *hold = read_hold(listing, value);
    return (!hold || page_add(&listing->page, hold)) && query_goes_on(query);
}

static void find_hold(struct listing *listing, uint64_t id)
{
    struct query *query = listing->page.query;
    struct slice value;
    enum store_found found =
        snapshot_get(query->snapshot, TABLE_OPEN_HOLDS, NUMBER_KEY(id), &value);
    if (found == STORE_ABSENT)
        found = snapshot_get(query->snapshot, TABLE_HOLDS, NUMBER_KEY(id), &value);
    if (found == STORE_DAMAGED)
        query_damaged(query);

    Allot__Hold *hold = found == STORE_FOUND ? read_hold(listing, value) : NULL;
    if (hold)
        page_add(&listing->page, hold);
    else if (query->context.pot)
        query_fail(query, ALLOT__STATUS__NOT_FOUND, "There is no hold %" PRIu64 " in %s.", id,
                   query->context.pot);
    else
        query_fail(query, ALLOT__STATUS__NOT_FOUND, "There is no hold %" PRIu64 ".", id);
}

void answer_holds(struct query *query)
{
    const Allot__ListHolds *list = query->request->holds;
    struct listing listing = {page_new(query, PAGE_MAX_ITEMS), query_dimensions(query),
                              sure_arena()};
    if (list->has_hold)
        find_hold(&listing, list->hold);
    else
        query_scan(query, TABLE_OPEN_HOLDS, NUMBER_KEY(list->after), SCAN_UP, visit_hold, &listing);
    arena_deinit(&listing.scratch);
    if (!query_goes_on(query))
        return;
    query->reply.holds = listing.page.items;
    query->reply.n_holds = listing.page.count;
}
