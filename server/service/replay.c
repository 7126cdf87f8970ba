#include "server/service/replay_state.h"

#include "server/service/describe.h"
#include "server/service/stored.h"
#include "server/service/zones.h"

#include <inttypes.h>
#include <string.h>

struct replay *replay_new(void)
{
    struct replay *replay = g_new(struct replay, 1);
    *replay = (struct replay){ledger_new(zones_find), sure_arena()};
    return replay;
}

void replay_free(struct replay *replay)
{
    if (!replay)
        return;
    ledger_free(replay->ledger);
    arena_deinit(&replay->arena);
    g_free(replay);
}

/* One entry being replayed. The steps return NULL, or what is wrong with it. */
struct step {
    struct ledger *ledger;
    const Allot__Entry *entry;
    const Allot__EntryDetail *detail;
    struct pot *pot;
    struct amounts amounts;
};

static bool read_amounts(const struct ledger *ledger, Allot__Amount *const *list, size_t count,
                         struct amounts *amounts)
{
    struct verdict verdict = {0};
    bool read = amounts_from_wire(ledger->dimensions, list, count, amounts, &verdict);
    verdict_clear(&verdict);
    return read;
}

/* The hold that the entry describes, as it was before; NULL if it names an unknown budget. */
static struct hold *described_hold(const struct step *step, const struct amounts *held)
{
    const Allot__Entry *entry = step->entry;
    struct hold *hold = hold_new(step->pot, held);
    hold->id = entry->hold;
    hold->marks = entry->unpriced ? MARK_UNPRICED : 0;
    hold->retry_class = g_strdup(entry->retry_class);
    hold->budgets = g_new(struct pot *, entry->n_budgets);
    for (size_t i = 0; i < entry->n_budgets; i++) {
        struct pot *budget = ledger_pot(step->ledger, entry->budgets[i]);
        if (!budget || i == REACH_MAX - POT_DEPTH_MAX) {
            hold_free(hold);
            return NULL;
        }
        hold->budgets[hold->budget_count++] = budget;
    }
    return hold;
}

static const char *check_limits(const struct hold *hold, dimension_set grown)
{
    struct reach reach;
    reach_of_hold(&reach, hold);
    for (size_t i = 0; i < reach.count; i++) {
        FOR_EACH_DIMENSION (d, grown) {
            const struct meter *meter = pot_read(reach.pots[i], d);
            if (meter->limit != NO_LIMIT && meter->spent + meter->held > meter->limit)
                return "is a grant past a hard limit";
        }
    }
    return NULL;
}

static const char *replay_reserve(struct step *step)
{
    if (ID_SEQ(step->entry->hold) != step->entry->seq)
        return "opens a hold under another entry's number";
    struct hold *hold = described_hold(step, &step->amounts);
    if (!hold)
        return "names an unknown budget";
    book_hold(step->ledger, hold);
    return check_limits(hold, amounts_above_zero(&step->amounts));
}

static const char *replay_extension(struct step *step)
{
    struct hold *hold = ledger_open_hold(step->ledger, step->entry->hold);
    if (!hold)
        return "extends a hold that is not open";
    struct amounts before;
    dimension_set grown = 0;
    amounts_unpack(hold->held, &before);
    FOR_EACH_DIMENSION (d, step->amounts.named)
        grown |= step->amounts.values[d] > amounts_get(&before, d) ? ONLY(d) : 0;
    book_extension(step->ledger, hold, &step->amounts);
    return check_limits(hold, grown);
}

static struct hold *hold_to_charge(const struct step *step)
{
    const Allot__Entry *entry = step->entry;
    const Allot__EntryDetail *detail = step->detail;
    struct hold *open = ledger_open_hold(step->ledger, entry->hold);
    if (!entry->correction && entry->type != ALLOT__ENTRY__TYPE__RECORDED)
        return open;
    struct amounts held;
    if (open || !read_amounts(step->ledger, entry->held, entry->n_held, &held) ||
        (entry->correction ? !detail->n_bookings : held.named != 0) ||
        !bookings_make_sense(step->ledger->dimensions, detail->bookings, detail->n_bookings))
        return NULL;
    struct hold *hold = described_hold(step, &held);
    if (hold && entry->correction) {
        hold->state = HOLD_RECONCILED;
        hold->marks = detail->marks;
        hold->bookings = g_memdup2(detail->bookings, detail->n_bookings * sizeof(uint64_t));
        hold->booking_words = detail->n_bookings;
    }
    return hold;
}

static const char *replay_charge(struct step *step)
{
    const Allot__Entry *entry = step->entry;
    struct hold *hold = hold_to_charge(step);
    if (!hold)
        return "charges a hold that cannot be charged";
    unsigned marks =
        (entry->estimated ? MARK_ESTIMATED : 0) | (entry->unpriced ? MARK_UNPRICED : 0);
    book_charge(step->ledger, hold,
                (struct charge){(enum entry_type)entry->type, &step->amounts, marks, NULL});
    hold_free(hold);
    return NULL;
}

static struct window window_of(const struct step *step)
{
    return (struct window){step->detail->window_started_at, step->detail->resets_at};
}

static bool budgets_exist(const struct ledger *ledger, const struct settings *settings)
{
    FOR_EACH_SETTING (item, settings) {
        if (item->type == SETTING_BUDGET && !ledger_pot(ledger, item->name))
            return false;
    }
    return true;
}

static const char *replay_creation(struct step *step, const struct settings *settings)
{
    const char *path = step->entry->pot;
    const char *slash = strrchr(path, '/');
    g_autofree char *parent_path = slash ? g_strndup(path, slash - path) : NULL;
    struct pot *parent = slash ? ledger_pot(step->ledger, parent_path) : NULL;
    if (step->pot || (slash && !parent))
        return "creates a pot that exists, or has no parent";
    enum pot_kind kind =
        step->detail->settings->kind == ALLOT__KIND__CAP ? KIND_CAP : KIND_ALLOCATION;
    book_pot(step->ledger, parent, path, kind, settings, window_of(step));
    return NULL;
}

static const char *replay_settings(struct step *step)
{
    struct settings settings = {0};
    const char *problem = NULL;
    if (!step->entry->pot || !step->detail->settings ||
        !settings_from_wire(step->ledger->dimensions, step->detail->settings, &settings) ||
        !budgets_exist(step->ledger, &settings))
        problem = "has settings that make no sense";
    else if (step->entry->type == ALLOT__ENTRY__TYPE__POT_CREATED)
        problem = replay_creation(step, &settings);
    else
        book_settings(step->ledger, step->pot, &settings, window_of(step));
    settings_clear(&settings);
    return problem;
}

static const char *replay_closing(struct step *step)
{
    for (unsigned cause = CLOSED_BY_REQUEST; cause <= CLOSED_BY_PARENT; cause++) {
        if (!step->pot->closed_by && g_strcmp0(step->detail->text, closed_by_name(cause)) == 0) {
            book_close(step->ledger, step->pot, cause);
            return NULL;
        }
    }
    return "closes a pot that is not open";
}

static const char *replay_in_pot(struct step *step)
{
    enum entry_type type = (enum entry_type)step->entry->type;
    const Allot__Warning *warning = step->detail->warning;
    int target = warning ? dimension_index(step->ledger->dimensions, warning->dimension) : -1;
    if (type == ENTRY_RESERVED)
        return replay_reserve(step);
    if (type == ENTRY_EXTENDED)
        return replay_extension(step);
    if (type >= ENTRY_RECONCILED && type <= ENTRY_ADJUSTED)
        return replay_charge(step);
    if (type == ENTRY_LIMITS_CHANGED)
        return replay_settings(step);
    if (type == ENTRY_POT_CLOSED)
        return replay_closing(step);

    if (type == ENTRY_POT_REOPENED && step->pot->closed_by)
        book_reopen(step->ledger, step->pot);
    else if (type == ENTRY_POT_PAUSED || type == ENTRY_POT_RESUMED)
        book_pause(step->ledger, step->pot, type == ENTRY_POT_PAUSED);
    else if (type == ENTRY_APPROVED)
        book_approval(step->ledger, step->pot, &step->amounts);
    else if (type == ENTRY_WINDOW_STARTED)
        book_window(step->ledger, step->pot, window_of(step));
    else if (type == ENTRY_TARGET_CROSSED && target >= 0)
        book_target(step->ledger, step->pot, target);
    else
        book_entry(step->ledger, (struct entry){.type = type, .pot = step->pot});
    return NULL;
}

static const char *replay_step(struct step *step)
{
    struct ledger *ledger = step->ledger;
    const Allot__Entry *entry = step->entry;
    if (entry->seq != ledger->seq + 1)
        return "does not follow the one before it";
    if (!read_amounts(ledger, entry->amounts, entry->n_amounts, &step->amounts))
        return "has amounts that make no sense";
    ledger->now.wall_ms = entry->at;
    step->pot = entry->pot ? ledger_pot(ledger, entry->pot) : NULL;
    if (entry->type == ALLOT__ENTRY__TYPE__POT_CREATED)
        return replay_settings(step);
    if (entry->pot)
        return step->pot ? replay_in_pot(step) : "is about an unknown pot";

    if (entry->type == ALLOT__ENTRY__TYPE__RATES_CHANGED)
        book_entry(ledger, (struct entry){.type = ENTRY_RATES_CHANGED});
    else if (entry->type == ALLOT__ENTRY__TYPE__DIMENSION_DECLARED && step->detail->text &&
             ledger->dimension_count < DIMENSIONS_MAX)
        book_dimension(ledger, step->detail->text);
    else
        return "names no pot";
    return NULL;
}

bool replay_entry(struct replay *replay, const Allot__Entry *entry, GError **error)
{
    static const Allot__EntryDetail no_detail = ALLOT__ENTRY_DETAIL__INIT;
    struct step step = {.ledger = replay->ledger,
                        .entry = entry,
                        .detail = entry->detail ? entry->detail : &no_detail};
    const char *problem = replay_step(&step);
    if (problem)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "Journal entry %" PRIu64 " %s.",
                    entry->seq, problem);
    return !problem;
}
