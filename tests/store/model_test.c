/* The store against a plain array, with sizes so small that everything wraps, grows and merges. */
#include "tests/store/fixture.h"

enum { KEYS = 600, STEPS = 6000 };
static const enum table TABLES[] = {TABLE_BALANCES, TABLE_KEYS};

struct model {
    /* A value is its version, repeated. 0: absent. */
    uint32_t versions[G_N_ELEMENTS(TABLES)][KEYS];
};

static size_t value_bytes(uint32_t version)
{
    return version % 97 == 0 ? 9000 + version : version % 200;
}

static void expect_value(struct slice value, uint32_t version)
{
    bool same = value.size == value_bytes(version);
    for (size_t i = 0; same && i < value.size; i++)
        same = ((const uint8_t *)value.data)[i] == (uint8_t)version;
    require(same, "not version %u", version);
}

static void expect_found(enum store_found found, struct slice value, uint32_t version)
{
    require(found == (version ? STORE_FOUND : STORE_ABSENT), "%d for version %u", found, version);
    if (version)
        expect_value(value, version);
}

struct walk {
    const uint32_t *versions;
    int at, direction;
};

static void skip_absent(struct walk *walk)
{
    while (walk->at >= 0 && walk->at < KEYS && walk->versions[walk->at] == 0)
        walk->at += walk->direction;
}

static bool visit(void *context, struct slice key, struct slice value)
{
    struct walk *walk = context;
    require(leading_number(key) == (uint64_t)walk->at, "expected key %d", walk->at);
    expect_value(value, walk->versions[walk->at]);
    walk->at += walk->direction;
    skip_absent(walk);
    return true;
}

static void compare_snapshot(struct store *store, const struct model *model, GRand *random)
{
    struct snapshot *snapshot = snapshot_open(store, NULL);
    cr_assert(snapshot);
    for (size_t t = 0; t < G_N_ELEMENTS(TABLES); t++) {
        int key = g_rand_int_range(random, 0, KEYS);
        bool up = g_rand_boolean(random), whole = g_rand_boolean(random);
        struct walk walk = {model->versions[t], !whole ? key : up ? 0 : KEYS - 1, up ? 1 : -1};
        skip_absent(&walk);
        cr_assert(snapshot_scan(snapshot, TABLES[t], whole ? (struct slice){0} : KEY(key),
                                up ? SCAN_UP : SCAN_DOWN, visit, &walk));
        cr_assert(walk.at < 0 || walk.at >= KEYS, "the scan ended before key %d", walk.at);

        struct slice value = {0};
        enum store_found found = snapshot_get(snapshot, TABLES[t], KEY(key), &value);
        expect_found(found, value, model->versions[t][key]);
    }
    snapshot_close(snapshot);
}

static void change(struct store *store, struct model *model, GRand *random, uint32_t version)
{
    int t = g_rand_int_range(random, 0, G_N_ELEMENTS(TABLES));
    int key = g_rand_int_range(random, 0, MIN(KEYS, 5 + version / 4));
    struct slice value = {0};
    enum store_found found = store_get(store, TABLES[t], KEY(key), &value);
    expect_found(found, value, model->versions[t][key]);

    bool put = g_rand_int_range(random, 0, 3) > 0;
    if (put)
        memset(store_put(store, TABLES[t], KEY(key), value_bytes(version)), (uint8_t)version,
               value_bytes(version));
    else
        store_delete(store, TABLES[t], KEY(key));
    model->versions[t][key] = put ? version : 0;
}

static void run(uint32_t seed, bool threadless)
{
    cr_log_info("seed %u", seed);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autofree char *folder = scratch_folder();
    struct store_tuning tuning = TINY;
    tuning.threadless = threadless;
    struct store *store = must_open(folder, &tuning);
    struct model model = {0};
    for (uint32_t step = 1; step <= STEPS; step++) {
        change(store, &model, random, step);
        int dice = g_rand_int_range(random, 0, 1000);
        if (dice < 100)
            must_commit(store);
        if (dice < 15)
            compare_snapshot(store, &model, random);
        if (dice < 2) {
            store_close(store);
            store = must_open(folder, &tuning);
        }
    }
    store_close(store);
    remove_folder(folder);
}

TestSuite(model, .init = silence_messages);

Test(model, agrees_with_an_array_beside_the_thread)
{
    run(1, false);
}

Test(model, agrees_with_an_array_when_lmdb_lags)
{
    run(2, true);
    run(3, true);
}

Test(model, snapshots_see_everything_while_lmdb_cannot_be_written)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    g_autofree char *folder = scratch_folder();
    struct store *store = must_open(folder, &TINY);
    /* An open snapshot keeps the small map from growing. */
    struct snapshot *obstacle = snapshot_open(store, NULL);
    struct model model = {0};
    int stuck_rounds = 0;
    for (uint32_t step = 1; stuck_rounds < 40; step++) {
        change(store, &model, random, step);
        if (step % 50 == 0) {
            must_commit(store);
            compare_snapshot(store, &model, random);
            stuck_rounds += store_room(store) != STORE_ROOMY;
        }
    }
    snapshot_close(obstacle);
    store_flush(store);
    cr_assert_eq(store_room(store), STORE_ROOMY);
    compare_snapshot(store, &model, random);
    store_close(store);
    remove_folder(folder);
}

Test(model, lmdb_catches_up_without_being_asked)
{
    g_autofree char *folder = scratch_folder();
    struct store *store = must_open(folder, &STORE_TUNING);
    struct store_stats stats;
    for (uint64_t row = 1; row <= 2; row++) {
        write_rows(store, row, row);
        for (store_stats(store, &stats); stats.lag_batches > 0; store_stats(store, &stats))
            g_usleep(1000);
    }
    cr_assert_eq(stats.batches, 2);
    store_close(store);
    remove_folder(folder);
}
