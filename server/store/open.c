/* Starting and stopping: a ledger is served only once both files are sound and agree. */
#include "server/store/internal.h"
#include "server/store/pages.h"

#include <inttypes.h>

/* The tables that grow with every request are read whole at a start only while that is quick.
 * Beyond it, their records are checked as they are used, and by `allot verify`. */
enum { HISTORY_CHECKED_RECORDS = 250 * 1000 };

const struct store_tuning STORE_TUNING = {
    .log_step_blocks = (4 << 20) / BLOCK_BYTES,
    .log_max_blocks = (64 << 20) / BLOCK_BYTES,
    .apply_blocks = (8 << 20) / BLOCK_BYTES,
    .layer_bytes = 1 << 20,
    .map_spare_bytes = (size_t)MIN(SIZE_MAX / 8, 64ULL << 30),
};

static bool create(struct store *store, GError **error)
{
    struct identity identity;
    if (!identity_create(&identity, error))
        return false;
    struct database *database =
        database_open(store->folder.new_database, DATABASE_CREATE, &identity, 1 << 20, error);
    bool created = database != NULL;
    database_close(database);
    if (created && folder_install(&store->folder, &identity, store->tuning.log_step_blocks, error))
        return true;
    folder_discard_new(&store->folder);
    return false;
}

static bool find_or_create(struct store *store, GError **error)
{
    bool has_ledger;
    return folder_has_ledger(&store->folder, &has_ledger, error) &&
           (has_ledger || create(store, error));
}

static bool is_history(enum table table)
{
    return table == TABLE_JOURNAL || table == TABLE_HOLDS || table == TABLE_KEYS ||
           table == TABLE_REQUESTS;
}

static int check_table(struct reader *reader, enum table table)
{
    bool too_long =
        is_history(table) && reader->state.tables[table].records > HISTORY_CHECKED_RECORDS;
    return too_long ? 0 : reader_check(reader, table, NULL);
}

static int find_top_rank(struct reader *reader, enum table table, uint64_t *rank)
{
    struct records records;
    int code = reader_start(reader, table, (struct slice){0}, SCAN_DOWN, &records);
    *rank = code == 0 ? leading_number(records.key) : 0;
    reader_stop(&records);
    return code == MDB_NOTFOUND ? 0 : code;
}

static bool check_database(struct store *store, GError **error)
{
    struct reader reader;
    int code = reader_begin(&reader, store->database);
    for (int table = 0; table < TABLE_COUNT && code == 0; table++)
        code = check_table(&reader, table);
    reader_end(&reader);
    return code == 0 || database_fail(store->database, code, "read", error);
}

static bool find_top_ranks(struct store *store, GError **error)
{
    struct reader reader;
    int code = reader_begin(&reader, store->database);
    for (int table = 0; table < TABLE_COUNT && code == 0; table++)
        code = find_top_rank(&reader, table, &store->overlay.stored_top_rank[table]);
    reader_end(&reader);
    return code == 0 || database_fail(store->database, code, "read", error);
}

/* A failure that can pass, such as a full disk, stops no start: hand_over takes up what is left. */
static bool catch_up(struct store *store, const struct recovery *recovery, GError **error)
{
    uint64_t replayed = recovery->last.batch - store->database->state.applied.batch;
    int code = replayed ? database_write(store->database, &recovery->unapplied, recovery->last) : 0;
    if (applier_failure_is_final(code))
        return database_fail(store->database, code, "write", error);
    if (recovery->label.in_use)
        g_message("The last stop was not clean. Recovered up to batch %" PRIu64 ", %" PRIu64
                  " of them from the log.%s",
                  recovery->last.batch, replayed,
                  recovery->torn ? " Dropped the batch after it as a torn write." : "");
    return true;
}

static bool recover(struct store *store, struct recovery *recovery, GError **error)
{
    if (!pages_check(store->folder.database, HISTORY_CHECKED_RECORDS, error))
        return false;
    store->database = database_open(store->folder.database, DATABASE_SERVE, NULL,
                                    store->tuning.map_spare_bytes, error);
    if (!store->database || !check_database(store, error))
        return false;

    const struct database_state *state = &store->database->state;
    if (!log_open(&store->log, store->folder.log, &state->identity, state->applied, recovery,
                  error) ||
        !catch_up(store, recovery, error))
        return false;

    /* A process killed inside a commit may have left it in the page cache alone. */
    int code = mdb_env_sync(store->database->env, true);
    if (code != 0)
        return database_fail(store->database, code, "sync", error);
    return find_top_ranks(store, error) && log_mark(&store->log, true, error);
}

/* Leaves the store as it was when the disk filled, so that it goes on reading and settling. */
static void hand_over(struct store *store, const struct changes *unapplied)
{
    uint64_t applied = store->applier.applied, blocks = 0;
    for (uint64_t block = 0; block < store->log.label.blocks; block++)
        blocks += store->log.batch_in[block] > applied;
    if (blocks == 0)
        return;
    for (size_t offset = 0; offset < unapplied->size;) {
        struct change change;
        offset = changes_read(unapplied, offset, &change);
        memcpy(
            overlay_add(&store->overlay, change.kind, change.table, change.key, change.value.size),
            change.value.data, change.value.size);
    }
    overlay_seal(&store->overlay, store->log.last.batch, applied, store->tuning.layer_bytes);
    applier_submit(&store->applier, (struct slice){unapplied->data, unapplied->size},
                   store->log.last, blocks);
    applier_flush(&store->applier);
}

static void start(struct store *store, const struct recovery *recovery)
{
    const struct identity *identity = &store->log.label.identity;
    for (size_t i = 0; i < sizeof identity->ledger_id; i++)
        g_snprintf(store->ledger_id + 2 * i, 3, "%02x", identity->ledger_id[i]);
    applier_start(&store->applier, store->database, &store->tuning);
    store->running = true;
    hand_over(store, &recovery->unapplied);
}

struct store *store_open_tuned(const char *folder, const struct store_tuning *tuning,
                               GError **error)
{
    struct store *store = g_new0(struct store, 1);
    store->tuning = *tuning;
    store->fetched = g_byte_array_sized_new(256);
    g_mutex_init(&store->stats_lock);
    overlay_init(&store->overlay);

    struct recovery recovery = {0};
    if (folder_open(&store->folder, folder, error) && find_or_create(store, error) &&
        recover(store, &recovery, error))
        start(store, &recovery);
    else
        g_clear_pointer(&store, store_close);
    changes_deinit(&recovery.unapplied);
    return store;
}

struct store *store_open(const char *folder, GError **error)
{
    return store_open_tuned(folder, &STORE_TUNING, error);
}

void store_close(struct store *store)
{
    if (!store)
        return;
    g_autoptr(GError) error = NULL;
    if (store->running)
        applier_stop(&store->applier);
    if (store->running && !store->failed && !log_mark(&store->log, false, &error))
        g_message("%s", error->message);

    log_close(&store->log);
    database_close(store->database);
    folder_close(&store->folder);
    overlay_deinit(&store->overlay);
    g_byte_array_unref(store->fetched);
    g_clear_error(&store->trouble);
    g_mutex_clear(&store->stats_lock);
    g_free(store);
}

const char *store_ledger_id(const struct store *store)
{
    return store->ledger_id;
}

uint32_t store_epoch(const struct store *store)
{
    return store->log.label.identity.epoch;
}
