/* The short cut for long queues never says more than judging would. */
#include "server/ledger/demands.h"
#include "server/ledger/holds.h"
#include "server/ledger/pots.h"
#include "server/service/zones.h"

#include <criterion/criterion.h>

enum { POTS = 8, DIMENSIONS = 3, WAITERS = 12, SEEDS = 3000 };

static struct ledger *ledger;
static GRand *dice;

static struct pot *any_pot(void)
{
    struct pot *pot = NULL;
    while (!pot)
        pot = ledger_pot_by_id(ledger, g_rand_int_range(dice, 1, (int)ledger->seq + 1));
    return pot;
}

static void add_pot(int number)
{
    struct setting limits[DIMENSIONS];
    struct patch patch = {g_rand_boolean(dice) ? KIND_CAP : KIND_ALLOCATION,
                          .changes.items = limits};
    for (unsigned d = 0; d < DIMENSIONS; d++) {
        if (g_rand_boolean(dice))
            limits[patch.changes.count++] =
                (struct setting){SETTING_MAX, d, g_rand_int_range(dice, 1, number ? 12 : 30), NULL};
    }
    g_autofree char *path =
        number ? g_strdup_printf("%s/%d", any_pot()->path, number) : g_strdup("top");
    struct verdict verdict = {0};
    pots_create(ledger, path, &patch, (struct pot_order){0}, &verdict);
    verdict_clear(&verdict);
}

struct asker {
    struct reach reach;
    struct amounts amounts;
    struct claim claim;
};

static void make_claim(struct asker *asker)
{
    reach_of_pot(&asker->reach, ledger, any_pot());
    asker->amounts.named = 0;
    for (unsigned d = 0; d < DIMENSIONS; d++)
        amounts_set(&asker->amounts, d,
                    g_rand_int_range(dice, 0, 3) ? g_rand_int_range(dice, 1, 6) : 0);
    asker->claim = (struct claim){.reach = &asker->reach, .amounts = &asker->amounts};
}

static bool is_granted(const struct claim *claim)
{
    struct verdict verdict = {0};
    return judge(claim, &verdict);
}

static unsigned count_shortages(void)
{
    unsigned count = 0;
    for (unsigned i = 0; i < ledger->wanted->len; i++)
        count += __builtin_popcountll(((struct pot *)ledger->wanted->pdata[i])->wanted);
    return count;
}

/* The demands are taken before the holds, as a waiter's are. Returns how many had to wait. */
static unsigned try_seed(unsigned seed)
{
    static struct asker waiters[WAITERS], holder;
    struct demands demands[WAITERS];
    for (int i = 0; i < POTS; i++)
        add_pot(i);
    for (int i = 0; i < WAITERS; i++) {
        make_claim(&waiters[i]);
        demands_of_claim(&demands[i], &waiters[i].claim);
    }
    for (int i = 0; i < POTS; i++) {
        struct warnings warnings;
        make_claim(&holder);
        if (is_granted(&holder.claim))
            holds_open(ledger, holds_draft(ledger, &holder.reach, &holder.amounts), 1000,
                       &holder.reach, &warnings);
    }
    unsigned passed_over = 0;
    for (int i = 0; i < WAITERS; i++) {
        bool must_wait = demands_must_wait(&demands[i], ledger);
        bool granted = is_granted(&waiters[i].claim);
        unsigned shortages = count_shortages();
        judge_note_shortage(ledger, &waiters[i].claim);
        if (must_wait && (granted || count_shortages() != shortages))
            cr_assert_fail("seed %u: waiter %d was passed over", seed, i);
        passed_over += must_wait;
    }
    return passed_over;
}

Test(demands, pass_over_many_claims_and_none_that_would_be_granted_or_is_newly_short)
{
    unsigned passed_over = 0;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        ledger = ledger_new(zones_find);
        dice = g_rand_new_with_seed(seed);
        passed_over += try_seed(seed);
        g_rand_free(dice);
        ledger_free(ledger);
    }
    cr_assert_gt(passed_over, SEEDS * WAITERS / 4);
}
