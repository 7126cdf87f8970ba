#include "server/service/archive.h"

#include "server/ledger/book.h"
#include "server/service/rows.h"
#include "server/service/zones.h"

#include <inttypes.h>
#include <string.h>

bool archive_damaged(struct verdict *verdict, const char *what)
{
    return verdict_fail(
        verdict, STATUS_UNAVAILABLE,
        "The stored record of %s is damaged or missing. Run allot verify, and restore a backup.",
        what);
}

/* Sums of these are compared at the start, which shows up a pot or a hold that went missing. */
static uint64_t digest_of(const struct pot *pot)
{
    uint64_t digest = 0;
    for (unsigned d = 0; d < pot->meter_count; d++)
        digest += (2 * d + 1) *
                  ((uint64_t)pot->meters[d].held * 257 + (uint64_t)pot->meters[d].allocated);
    return digest * (2 * pot->id + 1);
}

void archive_adopt_pot(struct ledger *ledger, struct pot *pot, struct pot *parent)
{
    for (unsigned d = 0; d < pot->meter_count; d++)
        pot->meters[d].held = pot->meters[d].allocated = 0;
    for (size_t i = 0; i < pot->tally_count; i++)
        pot->tallies[i].held = 0;
    ledger_insert_pot(ledger, pot, parent);
    pot_pass_up_all(pot);
}

static bool find_by_path(struct archive *archive, const char *path, struct pot **pot,
                         struct verdict *verdict);

static bool load_budgets(struct archive *archive, const struct pot *pot, struct verdict *verdict)
{
    FOR_EACH_SETTING (item, &pot->settings) {
        struct pot *budget;
        if (item->type != SETTING_BUDGET)
            continue;
        if (!find_by_path(archive, item->name, &budget, verdict))
            return false;
        if (!budget)
            return archive_damaged(verdict, "a budget");
    }
    return true;
}

static struct pot *read_pot(struct archive *archive, uint64_t id, uint64_t *parent_id,
                            struct verdict *verdict)
{
    Row__Pot *row;
    Row__Balance *balance;
    struct pot *pot = NULL;
    if (stored_get_by_id(archive->store, archive->arena, TABLE_POTS, id, &row__pot__descriptor,
                         &row) == STORE_FOUND &&
        stored_get_by_id(archive->store, archive->arena, TABLE_BALANCES, id,
                         &row__balance__descriptor, &balance) == STORE_FOUND &&
        row->id == id && row->parent < id) {
        if (row->settings->timezone && !zones_find(row->settings->timezone)) {
            verdict_explain(verdict, STATUS_UNAVAILABLE,
                            "%s uses the time zone %s, which this system lacks. Install tzdata.",
                            row->path, row->settings->timezone);
            return NULL;
        }
        pot = pot_from_rows(archive->ledger->dimensions, row, balance);
        *parent_id = row->parent;
    }
    if (!pot)
        archive_damaged(verdict, "a pot");
    return pot;
}

/* For a pot that another record refers to, so it must exist. */
static struct pot *find_by_id(struct archive *archive, uint64_t id, struct verdict *verdict)
{
    struct pot *pot = ledger_pot_by_id(archive->ledger, id);
    if (pot || !archive->store)
        return pot;
    uint64_t parent_id = 0;
    pot = read_pot(archive, id, &parent_id, verdict);
    struct pot *parent = pot && parent_id ? find_by_id(archive, parent_id, verdict) : NULL;
    if (!pot || (parent_id && !parent)) {
        pot_free(pot);
        return NULL;
    }
    archive->loaded_digest += digest_of(pot);
    archive_adopt_pot(archive->ledger, pot, parent);
    return pot;
}

static bool find_by_path(struct archive *archive, const char *path, struct pot **pot,
                         struct verdict *verdict)
{
    *pot = ledger_pot(archive->ledger, path);
    if (*pot)
        return true;
    const char *slash = strrchr(path, '/');
    struct pot *parent = NULL;
    if (slash) {
        g_autofree char *parent_path = g_strndup(path, slash - path);
        if (!find_by_path(archive, parent_path, &parent, verdict))
            return false;
        if (!parent)
            return true;
    }
    struct stored_key key;
    struct slice id;
    enum store_found found =
        store_get(archive->store, TABLE_NAMES,
                  stored_key(&key, parent ? parent->id : 0, slash ? slash + 1 : path), &id);
    if (found != STORE_FOUND)
        return found == STORE_ABSENT || archive_damaged(verdict, "a pot's name");
    *pot = find_by_id(archive, leading_number(id), verdict);
    return *pot != NULL;
}

bool archive_find_pot(struct archive *archive, const char *path, struct pot **pot,
                      struct verdict *verdict)
{
    if (!find_by_path(archive, path, pot, verdict))
        return false;
    for (const struct pot *above = *pot; above && above->closed_by; above = above->parent) {
        if (!load_budgets(archive, above, verdict))
            return false;
    }
    return true;
}

struct hold *archive_read_hold(struct archive *archive, const Row__Hold *row,
                               struct verdict *verdict)
{
    struct hold *hold = row ? hold_from_row(archive->ledger->dimensions, row) : NULL;
    if (!hold) {
        archive_damaged(verdict, "a hold");
        return NULL;
    }
    hold->pot = find_by_id(archive, row->pot, verdict);
    hold->budgets = g_new(struct pot *, row->n_budgets);
    bool whole = hold->pot != NULL;
    for (; whole && hold->budget_count < row->n_budgets; hold->budget_count++) {
        hold->budgets[hold->budget_count] =
            find_by_id(archive, row->budgets[hold->budget_count], verdict);
        whole = hold->budgets[hold->budget_count] != NULL;
    }
    if (whole)
        return hold;
    hold_free(hold);
    return NULL;
}

struct hold *archive_find_hold(struct archive *archive, uint64_t id, struct verdict *verdict)
{
    struct hold *hold = ledger_open_hold(archive->ledger, id);
    if (hold)
        return hold;
    Row__Hold *row = NULL;
    if (stored_get_by_id(archive->store, archive->arena, TABLE_HOLDS, id, &row__hold__descriptor,
                         &row) != STORE_ABSENT)
        return archive_read_hold(archive, row && row->state != HOLD_OPEN ? row : NULL, verdict);
    verdict_explain(verdict, STATUS_NOT_FOUND, "There is no hold %" PRIu64 ".", id);
    return NULL;
}

void archive_drop_hold(struct hold *hold)
{
    if (hold && hold->state != HOLD_OPEN)
        hold_free(hold);
}

void archive_save_hold(struct archive *archive, const struct hold *hold, bool was_open)
{
    bool open = hold->state == HOLD_OPEN;
    if (was_open && !open)
        store_delete(archive->store, TABLE_OPEN_HOLDS, NUMBER_KEY(hold->id));
    stored_put_by_id(archive->store, open ? TABLE_OPEN_HOLDS : TABLE_HOLDS, hold->id,
                     hold_to_row(archive->arena, hold));
}

void archive_save_dimensions(struct archive *archive)
{
    stored_put(archive->store, TABLE_META, stored_text_key("dimensions"),
               dimensions_to_row(archive->arena, archive->ledger->dimensions));
}

static void save_pot(void *context, const struct pot *pot)
{
    struct archive *archive = context;
    const char *const *dimensions = archive->ledger->dimensions;
    struct stored_key name_key;
    struct slice id = NUMBER_KEY(pot->id);
    stored_put(archive->store, TABLE_BALANCES, id, balance_to_row(archive->arena, dimensions, pot));
    if (pot->changes & PROFILE_CHANGED)
        stored_put(archive->store, TABLE_POTS, id, pot_to_row(archive->arena, dimensions, pot));
    if (pot->changes & NEWLY_CREATED) {
        struct slice name = stored_key(&name_key, pot->parent ? pot->parent->id : 0, pot_name(pot));
        memcpy(store_put(archive->store, TABLE_NAMES, name, id.size), id.data, id.size);
    }
    if (pot->changes & OPENNESS_CHANGED && pot->closed_by)
        store_delete(archive->store, TABLE_OPEN_POTS, id);
    else if (pot->changes & OPENNESS_CHANGED)
        store_put(archive->store, TABLE_OPEN_POTS, id, 0);
    arena_reset(archive->arena);
}

void archive_save_changes(struct archive *archive)
{
    ledger_flush(archive->ledger, save_pot, archive);
    if (!store_batch_bytes(archive->store))
        return;
    Row__Head head = ROW__HEAD__INIT;
    head.seq = archive->ledger->seq;
    head.ledger_time = archive->ledger->now.ledger_ms;
    head.wall_time = archive->ledger->now.wall_ms;
    stored_put(archive->store, TABLE_META, stored_text_key("head"), &head);
}

struct loading {
    struct archive *archive;
    struct verdict verdict;
};

static int64_t with_grace(const struct ledger *ledger, int64_t due_ms)
{
    return due_ms <= ledger->now.ledger_ms ? ledger->now.ledger_ms + RESTART_GRACE_MS : due_ms;
}

static bool load_open_pot(void *context, struct slice key, struct slice value)
{
    (void)value;
    struct loading *loading = context;
    struct ledger *ledger = loading->archive->ledger;
    arena_reset(loading->archive->arena);
    struct pot *pot = find_by_id(loading->archive, leading_number(key), &loading->verdict);
    if (!pot || !load_budgets(loading->archive, pot, &loading->verdict))
        return false;
    ledger_activate(ledger, pot);
    if (pot_setting(pot, SETTING_TTL) != NO_LIMIT)
        timers_start(&ledger->leases, &pot->lease, with_grace(ledger, pot->lease.due_ms));
    return true;
}

static bool load_open_hold(void *context, struct slice key, struct slice value)
{
    (void)key;
    struct loading *loading = context;
    struct archive *archive = loading->archive;
    arena_reset(archive->arena);
    Row__Hold *row = arena_unpack(archive->arena, &row__hold__descriptor, value.data, value.size);
    struct hold *hold =
        archive_read_hold(archive, row && row->state == HOLD_OPEN ? row : NULL, &loading->verdict);
    if (!hold)
        return false;
    hold->expiry.due_ms = with_grace(archive->ledger, hold->expiry.due_ms);
    book_carry_hold(archive->ledger, hold);
    return true;
}

static bool load_position(struct archive *archive, int64_t wall_ms, struct verdict *verdict)
{
    struct ledger *ledger = archive->ledger;
    Row__Head *head = NULL;
    Row__Dimensions *dimensions = NULL;
    if (stored_get(archive->store, archive->arena, TABLE_META, stored_text_key("head"),
                   &row__head__descriptor, &head) == STORE_DAMAGED ||
        stored_get(archive->store, archive->arena, TABLE_META, stored_text_key("dimensions"),
                   &row__dimensions__descriptor, &dimensions) == STORE_DAMAGED)
        return archive_damaged(verdict, "the ledger's position");
    for (size_t i = 0; dimensions && i < dimensions->n_names; i++)
        ledger_add_dimension(ledger, dimensions->names[i]);
    ledger->epoch = store_epoch(archive->store);
    ledger->seq = head ? head->seq : 0;
    ledger->now.wall_ms = wall_ms;
    ledger->now.ledger_ms = head ? head->ledger_time + MAX(0, wall_ms - head->wall_time) : wall_ms;
    return true;
}

static bool load_table(struct snapshot *snapshot, enum table table, snapshot_visit *load,
                       struct loading *loading)
{
    if (!snapshot_scan(snapshot, table, (struct slice){0}, SCAN_UP, load, loading))
        return archive_damaged(&loading->verdict, "an open pot or hold");
    return !loading->verdict.problem;
}

static bool sums_agree(const struct archive *archive, struct verdict *verdict)
{
    uint64_t digest = 0;
    GHashTableIter pots;
    g_hash_table_iter_init(&pots, archive->ledger->pots_by_id);
    for (void *pot; g_hash_table_iter_next(&pots, NULL, &pot);)
        digest += digest_of(pot);
    return digest == archive->loaded_digest || archive_damaged(verdict, "an open pot or hold");
}

bool archive_load(struct archive *archive, int64_t wall_ms, GError **error)
{
    struct snapshot *snapshot = snapshot_open(archive->store, error);
    if (!snapshot)
        return false;
    struct loading loading = {.archive = archive};
    bool loaded = load_position(archive, wall_ms, &loading.verdict) &&
                  load_table(snapshot, TABLE_OPEN_POTS, load_open_pot, &loading) &&
                  load_table(snapshot, TABLE_OPEN_HOLDS, load_open_hold, &loading) &&
                  sums_agree(archive, &loading.verdict);
    snapshot_close(snapshot);
    if (!loaded)
        g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, loading.verdict.problem);
    verdict_clear(&loading.verdict);
    return loaded;
}
