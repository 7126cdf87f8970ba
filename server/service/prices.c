/* Makes, stores and loads rate cards. A card reaches memory by one path, whether it is new or
 * read back, so a restart gives the same cards. */
#include "cards.pb-c.h"
#include "proto/fields.h"
#include "proto/names.h"
#include "server/pricing/built_in.h"
#include "server/service/prices_internal.h"
#include "server/service/stored.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    SOURCE_MAX_BYTES = 512,
    CHANGES_SHOWN_MAX = 1000,
    /* Every listing stays in memory. This is over a hundred whole catalogues of changes. */
    LISTINGS_MAX = 1000000,
};

G_STATIC_ASSERT((int)ROW__CARD__LAYER__RUN == (int)LAYER_RUN);

static const struct slice ages_key = {"ages", 4};

static struct model_name name_of(const Allot__ModelRates *rates)
{
    return (struct model_name){rates->provider, rates->model};
}

/* ---- From rows to memory ---- */

static GBytes *run_card_contents(const Row__Card *card)
{
    Row__Card undated = *card;
    undated.as_of_at = 0;
    uint8_t *bytes = g_malloc(row__card__get_packed_size(&undated));
    return g_bytes_new_take(bytes, row__card__pack(&undated, bytes));
}

static void enter_card(struct prices *prices, const Row__Card *card)
{
    struct tier tiers[TIERS_MAX];
    struct listing listing = {.layer = (enum layer)card->layer,
                              .card = ++prices->last_card,
                              .source = card->source,
                              .as_of_at = card->as_of_at};
    for (size_t i = 0; i < card->n_models + card->n_withdrawn; i++) {
        listing.withdrawn = i >= card->n_models;
        const Allot__ModelRates *rates =
            listing.withdrawn ? card->withdrawn[i - card->n_models] : card->models[i];
        listing.name = name_of(rates);
        listing.model = model_from_message(rates, tiers);
        cards_add(prices->cards, &listing);
    }
    if (listing.layer == LAYER_RUN)
        g_hash_table_insert(prices->run_cards, run_card_contents(card),
                            GSIZE_TO_POINTER(listing.card));
    else
        prices->card = listing.card;
    prices_forget_hints(prices);
}

static bool load_cards(struct prices *prices, struct arena *arena)
{
    for (;; arena_reset(arena)) {
        Row__Card *card;
        enum store_found found =
            stored_get_by_id(prices->store, arena, TABLE_RATES, prices->last_card + 1,
                             &row__card__descriptor, &card);
        if (found != STORE_FOUND)
            return found == STORE_ABSENT;
        enter_card(prices, card);
    }
}

static bool load_ages(struct prices *prices, struct arena *arena)
{
    void *row;
    enum store_found found =
        stored_get(prices->store, arena, TABLE_RATES, ages_key, &row__ages__descriptor, &row);
    if (found != STORE_FOUND)
        return found == STORE_ABSENT;

    const Row__Ages *ages = row;
    size_t serial = 0;
    for (size_t i = 0; i < MIN(ages->n_counts, ages->n_as_of_at); i++) {
        if (ages->counts[i] > cards_size(prices->cards) - serial)
            return false;
        for (size_t end = serial + ages->counts[i]; serial < end; serial++)
            cards_at(prices->cards, serial)->as_of_at = ages->as_of_at[i];
    }
    return true;
}

/* ---- New cards ---- */

static void save_ages(struct prices *prices, struct arena *arena)
{
    size_t count = cards_size(prices->cards);
    Row__Ages ages = ROW__AGES__INIT;
    ages.counts = arena_alloc(arena, count * sizeof *ages.counts);
    ages.as_of_at = arena_alloc(arena, count * sizeof *ages.as_of_at);
    for (size_t serial = 0; serial < count; serial++) {
        int64_t as_of_at = cards_at(prices->cards, serial)->as_of_at;
        if (ages.n_counts == 0 || ages.as_of_at[ages.n_counts - 1] != as_of_at) {
            ages.counts[ages.n_counts++] = 0;
            ages.as_of_at[ages.n_as_of_at++] = as_of_at;
        }
        ages.counts[ages.n_counts - 1]++;
    }
    stored_put(prices->store, TABLE_RATES, ages_key, &ages.base);
}

static void issue_card(struct prices *prices, const Row__Card *card)
{
    stored_put_by_id(prices->store, TABLE_RATES, prices->last_card + 1, card);
    enter_card(prices, card);
}

static Row__Card blank_card(enum layer layer, const char *source, int64_t as_of_at)
{
    Row__Card card = ROW__CARD__INIT;
    card.layer = (Row__Card__Layer)layer;
    card.source = (char *)source;
    card.as_of_at = as_of_at;
    return card;
}

/* The layer's listing for this model, if it says just the same. */
static struct listing *same_listing(struct prices *prices, enum layer layer,
                                    const Allot__ModelRates *rates)
{
    struct tier tiers[TIERS_MAX];
    struct model model = model_from_message(rates, tiers);
    struct listing *listing = cards_newest(prices->cards, layer, name_of(rates));
    return listing && model_equal(&listing->model, &model) ? listing : NULL;
}

static void add_differences(struct prices *prices, struct arena *arena, Row__Card *card,
                            Allot__ModelRates *const *models, size_t count)
{
    card->models = arena_alloc(arena, (count + 1) * sizeof *card->models);
    for (size_t i = 0; i < count; i++) {
        if (!same_listing(prices, (enum layer)card->layer, models[i]))
            card->models[card->n_models++] = models[i];
    }
}

static void withdraw_others(struct prices *prices, struct arena *arena, Row__Card *card,
                            Allot__ModelRates *const *models, size_t count)
{
    enum layer layer = (enum layer)card->layer;
    g_autoptr(GHashTable) kept = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++)
        g_hash_table_add(kept, cards_newest(prices->cards, layer, name_of(models[i])));

    card->withdrawn = arena_alloc(arena, (cards_size(prices->cards) + 1) * sizeof *card->withdrawn);
    for (size_t serial = 0; serial < cards_size(prices->cards); serial++) {
        struct listing *listing = cards_at(prices->cards, serial);
        if (listing->layer != layer || g_hash_table_contains(kept, listing) ||
            listing != cards_newest(prices->cards, layer, listing->name))
            continue;
        struct model nothing;
        model_init(&nothing, FAMILY_OTHER);
        card->withdrawn[card->n_withdrawn++] = model_message(arena, listing->name, &nothing);
    }
}

static struct card_change replace_layer(struct prices *prices, struct arena *arena, Row__Card card,
                                        Allot__ModelRates *const *models, size_t count)
{
    add_differences(prices, arena, &card, models, count);
    withdraw_others(prices, arena, &card, models, count);
    if (card.n_models + card.n_withdrawn == 0)
        return (struct card_change){.card = prices->card};
    issue_card(prices, &card);
    return (struct card_change){prices->card,
                                arena_printf(arena, "%s: %zu priced, %zu withdrawn", card.source,
                                             card.n_models, card.n_withdrawn)};
}

/* These are stored like any others, so that a new release cannot reprice an open hold. */
static void issue_built_in(struct prices *prices, struct arena *arena)
{
    Allot__ModelRates **models = arena_alloc(arena, built_in_count * sizeof *models);
    for (size_t i = 0; i < built_in_count; i++) {
        struct model model;
        struct tier tiers[BUILT_IN_TIERS_MAX];
        struct model_name name = built_in_model(i, &model, tiers);
        models[i] = model_message(arena, name, &model);
    }
    replace_layer(prices, arena, blank_card(LAYER_BUILT_IN, "built-in", BUILT_IN_AS_OF_AT), models,
                  built_in_count);
    for (size_t i = 0; i < built_in_count; i++)
        cards_newest(prices->cards, LAYER_BUILT_IN, name_of(models[i]))->as_of_at =
            BUILT_IN_AS_OF_AT;
}

struct prices *prices_open(struct store *store, int64_t now_at, GError **error)
{
    (void)now_at;
    struct prices *prices = g_new0(struct prices, 1);
    prices->store = store;
    prices->cards = cards_new();
    prices->run_cards =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    prices->hints = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    struct arena arena = {.on_exhausted = abort};
    if (load_cards(prices, &arena) && load_ages(prices, &arena)) {
        issue_built_in(prices, &arena);
    } else {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_IO,
                    "The stored prices are damaged after rate card %" PRIu64 ". Restore a backup.",
                    prices->last_card);
        g_clear_pointer(&prices, prices_close);
    }
    arena_deinit(&arena);
    return prices;
}

void prices_close(struct prices *prices)
{
    if (!prices)
        return;
    prices_forget_hints(prices);
    cards_free(prices->cards);
    g_hash_table_unref(prices->run_cards);
    g_hash_table_unref(prices->hints);
    g_free(prices);
}

struct card_change prices_configure(struct prices *prices, struct arena *arena,
                                    Allot__ModelRates *const *models, size_t count, int64_t now_at)
{
    return replace_layer(prices, arena, blank_card(LAYER_OPERATOR, "configuration", now_at), models,
                         count);
}

struct card_change prices_for_run(struct prices *prices, struct arena *arena, uint64_t run_card,
                                  Allot__ModelRates *const *models, size_t count, int64_t now_at)
{
    if (count == 0)
        return (struct card_change){0, run_card ? "run file: prices withdrawn" : NULL};

    Row__Card card = blank_card(LAYER_RUN, "run file", now_at);
    card.models = (Allot__ModelRates **)models;
    card.n_models = count;
    g_autoptr(GBytes) contents = run_card_contents(&card);
    if (!g_hash_table_contains(prices->run_cards, contents))
        issue_card(prices, &card);

    struct card_change change = {
        .card = GPOINTER_TO_SIZE(g_hash_table_lookup(prices->run_cards, contents))};
    if (change.card != run_card)
        change.summary = arena_printf(arena, "run file: %zu priced", count);
    return change;
}

/* ---- Imports ---- */

/* Catalogues leave out tiers that are real and keep limits that have risen, which would make
 * charges and holds too small. Earlier imports lend nothing: then no catalogue could ever withdraw
 * it. */
static Allot__ModelRates *with_built_in_facts(const struct prices *prices, struct arena *arena,
                                              Allot__ModelRates *rates)
{
    const struct listing *known = cards_built_in(prices->cards, name_of(rates));
    if (!known)
        return rates;
    struct tier tiers[TIERS_MAX];
    struct model model = model_from_message(rates, tiers);
    model_inherit_tiers(&model, &known->model, tiers);
    model_raise_limits(&model, &known->model);
    return model_message(arena, name_of(rates), &model);
}

static void count_import(struct prices *prices, struct arena *arena, Allot__ModelRates *rates,
                         Allot__Rates *report)
{
    struct model model;
    const struct listing *in_force =
        cards_find(prices->cards, (struct view){.card = prices->card}, name_of(rates), &model);
    report->overridden += in_force && in_force->layer == LAYER_OPERATOR;

    const struct listing *before = cards_newest(prices->cards, LAYER_IMPORTED, name_of(rates));
    before = before ? before : cards_newest(prices->cards, LAYER_BUILT_IN, name_of(rates));
    struct tier tiers[TIERS_MAX];
    struct model after = model_from_message(rates, tiers);
    if (before && before->layer == LAYER_BUILT_IN)
        model_inherit_media(&after, &before->model);
    if (!before) {
        report->added++;
    } else if (model_costs_the_same(&before->model, &after)) {
        report->unchanged++;
    } else if (report->changed++ < CHANGES_SHOWN_MAX) {
        Allot__RateChange *change = ARENA_MESSAGE(arena, allot__rate_change);
        change->before = listing_message(arena, before, &before->model);
        change->after = rates;
        report->changes[report->n_changes++] = change;
    }
}

static Allot__Status check_import(struct prices *prices, struct arena *arena,
                                  const Allot__ImportRates *import, const char **message)
{
    const char *problem = plain_text_check(import->source, SOURCE_MAX_BYTES);
    if (problem)
        return REFUSE(INVALID, "The name of the source %s.", problem);
    if (import->n_models == 0)
        return REFUSE(INVALID, "The import has no models.");
    if (cards_size(prices->cards) + import->n_models > LISTINGS_MAX)
        return REFUSE(INVALID, "This ledger cannot keep more than %d prices.", LISTINGS_MAX);
    return prices_check(arena, import->models, import->n_models, message);
}

Allot__Status prices_import(struct prices *prices, struct arena *arena,
                            const Allot__ImportRates *import, int64_t now_at, Allot__Rates *rates,
                            struct card_change *change, const char **message)
{
    Allot__Status status = check_import(prices, arena, import, message);
    if (status != ALLOT__STATUS__OK)
        return status;

    allot__rates__init(rates);
    rates->has_added = rates->has_changed = rates->has_unchanged = rates->has_overridden = true;
    rates->changes = arena_alloc(arena, CHANGES_SHOWN_MAX * sizeof *rates->changes);
    Allot__ModelRates **models = arena_alloc(arena, import->n_models * sizeof *models);
    for (size_t i = 0; i < import->n_models; i++) {
        models[i] = with_built_in_facts(prices, arena, import->models[i]);
        count_import(prices, arena, models[i], rates);
    }

    Row__Card card = blank_card(LAYER_IMPORTED, import->source, now_at);
    add_differences(prices, arena, &card, models, import->n_models);
    *change = (struct card_change){0};
    if (card.n_models > 0) {
        issue_card(prices, &card);
        change->summary = arena_printf(arena, "%s: %" PRIu64 " added, %" PRIu64 " changed",
                                       card.source, rates->added, rates->changed);
    }
    for (size_t i = 0; i < import->n_models; i++)
        cards_newest(prices->cards, LAYER_IMPORTED, name_of(import->models[i]))->as_of_at = now_at;
    save_ages(prices, arena);
    change->card = prices->card;
    SET_FIELD(rates, rate_card, prices->card);
    return ALLOT__STATUS__OK;
}
