/* Records with good checksums and wrong contents, as only a bug or an editor could write. */
#include "rows.pb-c.h"
#include "server/service/stored.h"
#include "tests/faults/commands.h"
#include "tests/support/daemon.h"
#include "tests/support/files.h"

enum { POT = 1, CHARGE = 2 }; /* Their entries. */

static struct daemon *ledger;
static struct store *store;
static struct arena arena;

static void set_up(void)
{
    ledger = daemon_start(NULL);
    ALLOT(0, "create", "mine", "--max-cost", "10");
    ALLOT(0, "record", "mine", "--cost", "1");
    ALLOT(0, "reserve", "mine", "--cost", "2");
    daemon_stop(ledger);
    store = store_open(ledger->state, NULL);
}

static void tear_down(void)
{
    arena_deinit(&arena);
    daemon_free(ledger);
}

TestSuite(verify, .init = set_up, .fini = tear_down);

static void expect_problem(const char *problem)
{
    cr_assert(store_commit(store, NULL));
    store_close(store);
    ALLOT_SAYS(1, problem, "verify", "--state", ledger->state);
    daemon_restart(ledger);
    ALLOT_SAYS(1, problem, "verify");

    g_autofree char *backup = g_build_filename(ledger->folder, "backup", NULL);
    ALLOT_SAYS(1, problem, "backup", backup);
    cr_assert_not(g_file_test(backup, G_FILE_TEST_EXISTS));
}

Test(verify, finds_a_balance_that_the_journal_does_not_give)
{
    Row__Balance *balance;
    cr_assert_eq(
        stored_get_by_id(store, &arena, TABLE_BALANCES, POT, &row__balance__descriptor, &balance),
        STORE_FOUND);
    balance->meters[1] /= 2;
    stored_put_by_id(store, TABLE_BALANCES, POT, balance);
    expect_problem("$0.50");
}

Test(verify, finds_a_missing_entry)
{
    store_delete(store, TABLE_JOURNAL, NUMBER_KEY(CHARGE));
    expect_problem("entry 3");
}

Test(verify, finds_a_journal_that_ends_early)
{
    store_delete(store, TABLE_JOURNAL, NUMBER_KEY(CHARGE + 1));
    expect_problem("journal ends at 2");
}
