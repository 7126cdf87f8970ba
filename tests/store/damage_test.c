/* Whatever happens to the LMDB file, the store gives the right value or reports damage. */
#include "server/store/backup.h"
#include "server/store/disk.h"
#include "tests/store/fixture.h"

#include <fcntl.h>
#include <unistd.h>

enum { ROWS = 200 };

static char *sound, *harmed;
static uint64_t pages;

static void set_up(void)
{
    silence_messages();
    sound = scratch_folder();
    harmed = scratch_folder();
    struct store *store = must_open(sound, &TINY);
    write_rows(store, 1, ROWS);
    store_close(store);
    pages = file_bytes(sound, DATABASE_NAME) / BLOCK_BYTES;
}

static void tear_down(void)
{
    remove_folder(sound);
    remove_folder(harmed);
    g_free(sound);
    g_free(harmed);
}

TestSuite(damage, .init = set_up, .fini = tear_down);

/* A start that succeeds must leave a ledger that can be read and written. */
static bool is_refused(void)
{
    g_autoptr(GError) error = NULL;
    struct store *store = store_open_tuned(harmed, &TINY, &error);
    if (!store) {
        require(strstr(error->message, "allot restore"), "%s", error->message);
        return true;
    }
    write_rows(store, ROWS + 1, ROWS + 5);
    store_close(store);
    store = must_open(harmed, &TINY);
    require(reads_rows(store, ROWS + 5), "damage that the start missed");
    store_close(store);
    return false;
}

/* Headers are a small part of a page, and the part that LMDB trusts. */
static void flip_somewhere(GRand *random, uint64_t *offset, uint8_t *mask)
{
    int spot = g_rand_int_range(random, 0, 3);
    *offset = g_rand_int_range(random, 0, pages) * BLOCK_BYTES +
              (spot == 0   ? g_rand_int_range(random, 0, 24)
               : spot == 1 ? BLOCK_BYTES - g_rand_int_range(random, 1, 200)
                           : g_rand_int_range(random, 0, BLOCK_BYTES));
    *mask = 1 << g_rand_int_range(random, 0, 8);
    flip_bits(harmed, DATABASE_NAME, *offset, *mask);
}

Test(damage, a_flipped_bit_is_harmless_or_refuses_the_start)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int refused = 0;
    for (int round = 0; round < 1000; round++) {
        uint64_t offset;
        uint8_t mask;
        copy_ledger(sound, harmed);
        flip_somewhere(random, &offset, &mask);
        refused += is_refused();
    }
    cr_assert_gt(refused, 100);
}

Test(damage, so_is_one_in_a_meta_page)
{
    int refused = 0;
    for (int at = 0; at < 2 * 152; at++) {
        copy_ledger(sound, harmed);
        flip_bits(harmed, DATABASE_NAME, at / 152 * BLOCK_BYTES + at % 152, 1 << at % 7);
        refused += is_refused();
    }
    cr_assert_gt(refused, 50);
}

Test(damage, so_is_a_truncation)
{
    int refused = 0;
    for (uint64_t page = 0; page < pages; page++) {
        copy_ledger(sound, harmed);
        truncate_file(harmed, DATABASE_NAME, page * BLOCK_BYTES + page % 2 * 100);
        refused += is_refused();
    }
    cr_assert_gt(refused, 10);
}

/* A disk that loses a write leaves a page that is sound in itself. */
Test(damage, so_is_a_page_with_the_contents_of_another)
{
    g_autofree char *path = g_build_filename(harmed, DATABASE_NAME, NULL);
    int refused = 0;
    for (uint64_t pair = 0; pair < pages * pages; pair++) {
        uint64_t page[BLOCK_BYTES / sizeof(uint64_t)], target = pair % pages;
        copy_ledger(sound, harmed);
        int fd = open(path, O_RDWR);
        require(pread(fd, page, sizeof page, pair / pages * BLOCK_BYTES) > 0, "cannot read");
        page[0] = target;
        require(pwrite(fd, page, sizeof page, target * BLOCK_BYTES) > 0, "cannot write");
        close(fd);
        refused += is_refused();
    }
    cr_assert_gt(refused, 100);
}

static bool count(void *rows, struct slice key, struct slice value)
{
    (void)value;
    require(leading_number(key) == ++*(uint64_t *)rows, "a scan skipped a row");
    return true;
}

static bool scans_rows(struct store *store)
{
    uint64_t rows = 0;
    struct snapshot *snapshot = snapshot_open(store, NULL);
    bool whole =
        snapshot && snapshot_scan(snapshot, TABLE_HOLDS, (struct slice){0}, SCAN_UP, count, &rows);
    snapshot_close(snapshot);
    require(!whole || rows == ROWS, "a scan ended after %lu rows", rows);
    return whole;
}

Test(damage, a_bit_that_flips_under_a_running_store_is_never_served)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    copy_ledger(sound, harmed);
    struct store *store = must_open(harmed, &TINY);
    int noticed = 0;
    for (int round = 0; round < 3000; round++) {
        uint64_t offset;
        uint8_t mask;
        flip_somewhere(random, &offset, &mask);
        noticed += !reads_rows(store, ROWS) + !scans_rows(store);
        flip_bits(harmed, DATABASE_NAME, offset, mask);
    }
    cr_assert_gt(noticed, 300);
    store_close(store);
}

Test(damage, a_file_cut_short_under_a_running_store_stops_changes)
{
    struct store *store = must_open(sound, &TINY);
    truncate_file(sound, DATABASE_NAME, 2 * BLOCK_BYTES);
    cr_assert_not(reads_rows(store, ROWS));
    cr_assert(strstr(store_trouble(store), "allot restore"));
    cr_assert_not(scans_rows(store));

    write_rows(store, ROWS + 1, ROWS + 1);
    store_flush(store);
    cr_assert_eq(store_room(store), STORE_FULL);
    store_close(store);
}

Test(damage, in_a_table_too_long_for_the_start_is_found_when_it_is_read)
{
    enum { LONG = 300 * 1000, VICTIM = 123456 };
    struct store *store = must_open(harmed, &STORE_TUNING);
    for (uint64_t row = 1; row <= LONG; row++)
        store_put(store, TABLE_REQUESTS, KEY(row), 0);
    must_commit(store);
    store_close(store);

    g_autofree char *path = g_build_filename(harmed, DATABASE_NAME, NULL);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    const char *start = g_mapped_file_get_contents(file);
    const char *key = memmem(start, g_mapped_file_get_length(file), KEY(VICTIM).data, 8);
    flip_bits(harmed, DATABASE_NAME, key - start, 1);

    store = must_open(harmed, &STORE_TUNING);
    struct slice value;
    cr_assert_eq(store_get(store, TABLE_REQUESTS, KEY(VICTIM), &value), STORE_DAMAGED);
    cr_assert_eq(store_get(store, TABLE_REQUESTS, KEY(LONG), &value), STORE_FOUND);
    struct snapshot *snapshot = snapshot_open(store, NULL);
    cr_assert_not(snapshot_check(snapshot, NULL, NULL));
    snapshot_close(snapshot);
    store_close(store);
}
