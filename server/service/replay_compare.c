/* A replayed ledger beside the stored one. */
#include "server/service/replay_state.h"
#include "server/service/stored.h"

#include <inttypes.h>
#include <string.h>

enum { PROBLEMS_MAX = 100 };

struct comparison {
    struct replay *replay;
    struct snapshot *snapshot;
    GPtrArray *problems;
    uint64_t pots, holds;
};

G_GNUC_PRINTF(2, 3) static void report(struct comparison *comparison, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (comparison->problems->len < PROBLEMS_MAX)
        g_ptr_array_add(comparison->problems, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void compare_total(struct comparison *comparison, const struct pot *pot, const char *what,
                          const char *dimension, total_t stored, total_t replayed)
{
    if (stored != replayed)
        report(comparison, "%s has %s %s in %s, but the journal gives %s.", pot->path, what,
               amount_show(stored, unit_of(dimension)).text, dimension,
               amount_show(replayed, unit_of(dimension)).text);
}

static bool same_tallies(const struct pot *a, const struct pot *b)
{
    for (size_t i = 0; i < a->tally_count; i++) {
        const struct tally *other = pot_tally(b, a->tallies[i].retry_class);
        if (!other || other->spent != a->tallies[i].spent || other->held != a->tallies[i].held)
            return false;
    }
    return a->tally_count == b->tally_count;
}

static void compare_pots(struct comparison *comparison, const struct pot *stored,
                         const struct pot *replayed)
{
    const struct ledger *ledger = comparison->replay->ledger;
    bool same =
        strcmp(stored->path, replayed->path) == 0 && stored->kind == replayed->kind &&
        stored->closed_by == replayed->closed_by && stored->paused == replayed->paused &&
        stored->descendants == replayed->descendants && stored->warned == replayed->warned &&
        stored->window.resets_at == replayed->window.resets_at &&
        stored->window_seq == replayed->window_seq &&
        stored->estimated_charges == replayed->estimated_charges &&
        stored->unpriced_charges == replayed->unpriced_charges &&
        settings_equal(&stored->settings, &replayed->settings) && same_tallies(stored, replayed);
    for (unsigned d = 0; d < ledger->dimension_count; d++) {
        const struct meter *a = pot_read(stored, d), *b = pot_read(replayed, d);
        compare_total(comparison, stored, "spent", ledger->dimensions[d], a->spent, b->spent);
        compare_total(comparison, stored, "held", ledger->dimensions[d], a->held, b->held);
        compare_total(comparison, stored, "allocated", ledger->dimensions[d], a->allocated,
                      b->allocated);
        same &= a->approved == b->approved;
    }
    if (!same)
        report(comparison, "The settings or state of %s differ from what the journal gives.",
               replayed->path);
}

static void compare_indexes(struct comparison *comparison, const struct pot *pot)
{
    struct stored_key key;
    struct slice value;
    bool listed_open = snapshot_get(comparison->snapshot, TABLE_OPEN_POTS, NUMBER_KEY(pot->id),
                                    &value) == STORE_FOUND;
    struct slice name = stored_key(&key, pot->parent ? pot->parent->id : 0, pot_name(pot));
    if (listed_open == (pot->closed_by != NOT_CLOSED) ||
        snapshot_get(comparison->snapshot, TABLE_NAMES, name, &value) != STORE_FOUND ||
        leading_number(value) != pot->id)
        report(comparison, "%s is not indexed as it should be.", pot->path);
}

static bool visit_pot(void *context, struct slice key, struct slice value)
{
    struct comparison *comparison = context;
    struct replay *replay = comparison->replay;
    arena_reset(&replay->arena);
    const Row__Pot *row =
        arena_unpack(&replay->arena, &row__pot__descriptor, value.data, value.size);
    const Row__Balance *balance =
        snapshot_get(comparison->snapshot, TABLE_BALANCES, key, &value) == STORE_FOUND
            ? arena_unpack(&replay->arena, &row__balance__descriptor, value.data, value.size)
            : NULL;
    struct pot *stored =
        row && balance ? pot_from_rows(replay->ledger->dimensions, row, balance) : NULL;
    const struct pot *replayed = ledger_pot_by_id(replay->ledger, leading_number(key));
    if (stored && replayed) {
        compare_pots(comparison, stored, replayed);
        compare_indexes(comparison, replayed);
    } else {
        report(comparison, "The stored pot %" PRIu64 " is damaged, or not in the journal.",
               leading_number(key));
    }
    pot_free(stored);
    comparison->pots++;
    return true;
}

static bool visit_hold(void *context, struct slice key, struct slice value)
{
    struct comparison *comparison = context;
    struct replay *replay = comparison->replay;
    arena_reset(&replay->arena);
    const Row__Hold *row =
        arena_unpack(&replay->arena, &row__hold__descriptor, value.data, value.size);
    const struct hold *replayed = ledger_open_hold(replay->ledger, leading_number(key));
    if (!row || !replayed || row->pot != replayed->pot->id ||
        row->n_budgets != replayed->budget_count ||
        row->n_held != packed_words(replayed->held[0]) ||
        memcmp(row->held, replayed->held, row->n_held * sizeof *row->held) != 0)
        report(comparison, "The open hold %" PRIu64 " differs from what the journal gives.",
               leading_number(key));
    comparison->holds++;
    return true;
}

static uint64_t stored_seq(struct replay *replay, struct snapshot *snapshot)
{
    struct slice value;
    if (snapshot_get(snapshot, TABLE_META, stored_text_key("head"), &value) != STORE_FOUND)
        return 0;
    const Row__Head *head =
        arena_unpack(&replay->arena, &row__head__descriptor, value.data, value.size);
    return head ? head->seq : 0;
}

void replay_compare(struct replay *replay, struct snapshot *snapshot, GPtrArray *problems,
                    Allot__Audit *audit)
{
    const struct ledger *ledger = replay->ledger;
    struct comparison comparison = {.replay = replay, .snapshot = snapshot, .problems = problems};
    uint64_t seq = stored_seq(replay, snapshot);
    if (seq != ledger->seq)
        report(&comparison,
               "The ledger is at entry %" PRIu64 ", but the journal ends at %" PRIu64 ".", seq,
               ledger->seq);
    if (!snapshot_scan(snapshot, TABLE_POTS, (struct slice){0}, SCAN_UP, visit_pot, &comparison) ||
        !snapshot_scan(snapshot, TABLE_OPEN_HOLDS, (struct slice){0}, SCAN_UP, visit_hold,
                       &comparison))
        report(&comparison, "A stored pot or open hold is damaged.");
    else if (comparison.pots != g_hash_table_size(ledger->pots_by_id) ||
             comparison.holds != g_hash_table_size(ledger->open_holds))
        report(&comparison,
               "%" PRIu64 " pots and %" PRIu64
               " open holds are stored, but the journal gives %u and %u.",
               comparison.pots, comparison.holds, g_hash_table_size(ledger->pots_by_id),
               g_hash_table_size(ledger->open_holds));
    SET_FIELD(audit, pots, comparison.pots);
    SET_FIELD(audit, holds, comparison.holds);
}
