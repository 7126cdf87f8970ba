#include "server/query/pots.h"

#include "proto/bounds.h"
#include "server/query/page.h"
#include "server/service/describe.h"

#include <string.h>

struct walk {
    struct query *query;
    struct dimension_list dimensions;
    bool open_only, ended;
    pot_visit *visit;
    void *context;
};

/* The children of one pot. */
struct level {
    struct walk *walk;
    uint64_t parent;
    uint32_t levels_left;
    const char *resume; /* The rest of the path that the page before ended on, or NULL. */
};

static void walk_level(struct level level);

/* Most of an old ledger's pots are closed, and this is the cheapest way past them. */
static bool may_be_open(struct query *query, uint64_t id)
{
    struct slice value;
    return snapshot_get(query->snapshot, TABLE_OPEN_POTS, NUMBER_KEY(id), &value) != STORE_ABSENT;
}

/* Returns whether the pots below this one are wanted. */
static bool visit_pot(struct walk *walk, uint64_t id)
{
    struct query *query = walk->query;
    struct arena *arena = &query->arena;
    bool must_be_open = walk->open_only && id != query->context.pot_id;
    if (must_be_open && !may_be_open(query, id))
        return false;
    const Row__Pot *row = query_needed_row(query, arena, &row__pot__descriptor, TABLE_POTS, id);
    const Row__Balance *balance =
        query_needed_row(query, arena, &row__balance__descriptor, TABLE_BALANCES, id);
    if (!row || !balance || (must_be_open && row->closed_by))
        return false;
    Allot__Pot *pot = describe_stored_pot(arena, walk->dimensions.names, row, balance,
                                          query->context.wall_ms, query->context.ledger_ms);
    if (!pot)
        query_damaged(query);
    walk->ended = !pot || !walk->visit(walk->context, pot);
    return !walk->ended;
}

static bool visit_name(void *context, struct slice key, struct slice value)
{
    struct level *level = context;
    struct walk *walk = level->walk;
    if (leading_number(key) != level->parent)
        return false;

    struct level below = {walk, leading_number(value), level->levels_left - 1, NULL};
    const char *name = (const char *)key.data + sizeof(uint64_t);
    size_t name_bytes = key.size - sizeof(uint64_t);
    bool already_listed = level->resume && strcspn(level->resume, "/") == name_bytes &&
                          memcmp(level->resume, name, name_bytes) == 0;
    if (already_listed && level->resume[name_bytes])
        below.resume = level->resume + name_bytes + 1;
    if (already_listed || visit_pot(walk, below.parent))
        walk_level(below);
    return !walk->ended && query_goes_on(walk->query);
}

static void walk_level(struct level level)
{
    if (level.levels_left == 0)
        return;
    char key[sizeof(uint64_t) + POT_NAME_MAX_BYTES];
    size_t name_bytes = level.resume ? MIN(strcspn(level.resume, "/"), POT_NAME_MAX_BYTES) : 0;
    memcpy(key, NUMBER_KEY(level.parent).data, sizeof(uint64_t));
    if (name_bytes)
        memcpy(key + sizeof(uint64_t), level.resume, name_bytes);
    query_scan(level.walk->query, TABLE_NAMES, (struct slice){key, sizeof(uint64_t) + name_bytes},
               SCAN_UP, visit_name, &level);
}

void pots_walk(struct query *query, const Allot__ListPots *list, pot_visit *visit, void *context)
{
    struct walk walk = {query, query_dimensions(query), list->open_only, false, visit, context};
    const char *root = query->context.pot;
    struct level level = {&walk, root ? query->context.pot_id : 0,
                          list->has_depth ? list->depth : POT_DEPTH_MAX, list->after};
    if (list->after && !query_covers(query, list->after)) {
        query_fail(query, ALLOT__STATUS__INVALID, "`after` must be %s or a pot below it.", root);
        return;
    }
    if (root && list->after)
        level.resume = list->after[strlen(root)] ? list->after + strlen(root) + 1 : NULL;
    if (!root || list->after || visit_pot(&walk, level.parent))
        walk_level(level);
}

static bool add_to_page(void *page, Allot__Pot *pot)
{
    return page_add(page, pot);
}

void answer_status(struct query *query)
{
    struct page page = page_new(query, PAGE_MAX_ITEMS);
    uint64_t last_seq = query_journal(query).last;
    pots_walk(query, query->request->status, add_to_page, &page);
    if (!query_goes_on(query))
        return;
    query->reply.pots = page.items;
    query->reply.n_pots = page.count;
    query->reply.has_cursor = true;
    query->reply.cursor = last_seq;
}
