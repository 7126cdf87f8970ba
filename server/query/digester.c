#include "server/query/digester.h"

#include "server/query/courtesy.h"
#include "server/query/digest.h"

/* Each round hurries LMDB into a commit, and its digests lengthen one batch. So a round waits for
 * this many blocks or for this long, and takes no more blocks than that. */
enum { ROUND_BLOCKS = 8, ROUND_PAUSE_US = G_USEC_PER_SEC };

/* The thread's from its start until `ready` is set. */
struct round {
    struct query query;
    uint64_t oldest_block; /* Of which the journal still has an entry. */
    uint64_t first_block;
    size_t count;
    struct digest digests[ROUND_BLOCKS];
};

struct digester {
    struct store *store;
    GThreadPool *thread;
    struct round *round;
    atomic_bool ready;
    uint64_t next_block, trimmed_below;
    int64_t started_us;
    bool failing;
};

static bool take_next_block(void *block, struct slice key, struct slice value)
{
    (void)value;
    *(uint64_t *)block = MAX(*(uint64_t *)block, leading_number(key) + 1);
    return false;
}

static void make_digests(struct round *round)
{
    struct query *query = &round->query;
    struct dimension_list dimensions = query_dimensions(query);
    struct seq_range journal = query_journal(query);
    round->oldest_block = journal.first / BLOCK_ENTRIES;
    round->first_block = MAX(round->first_block, round->oldest_block);
    query_scan(query, TABLE_SUMS, (struct slice){0}, SCAN_DOWN, take_next_block,
               &round->first_block);

    uint64_t end = MIN((journal.last + 1) / BLOCK_ENTRIES, round->first_block + ROUND_BLOCKS);
    for (uint64_t block = round->first_block; block < end && query_goes_on(query); block++)
        round->digests[round->count++] =
            digest_make(query, &query->arena, dimensions, block_range(block, journal));
}

static void work(void *item, void *context)
{
    struct round *round = item;
    struct digester *digester = context;
    courtesy_begin();
    g_autoptr(GError) error = NULL;
    round->query.snapshot = snapshot_open(digester->store, &error);
    if (round->query.snapshot) {
        make_digests(round);
        snapshot_close(round->query.snapshot);
    } else {
        query_fail(&round->query, ALLOT__STATUS__UNAVAILABLE, "%s", error->message);
    }
    digester->ready = true;
}

void digester_journal_grew(struct digester *digester, uint64_t seq)
{
    uint64_t whole_blocks = (seq + 1) / BLOCK_ENTRIES;
    if (digester->round || whole_blocks <= digester->next_block)
        return;
    bool urgent = !digester->failing && whole_blocks - digester->next_block >= ROUND_BLOCKS;
    int64_t now_us = g_get_monotonic_time();
    if (!urgent && now_us - digester->started_us < ROUND_PAUSE_US)
        return;

    digester->started_us = now_us;
    digester->round = g_new(struct round, 1);
    *digester->round = (struct round){
        .query = {.arena = sure_arena(), .reply.status = ALLOT__STATUS__OK},
        .first_block = digester->next_block,
    };
    if (!digester->thread)
        digester->thread = g_thread_pool_new(work, digester, 1, true, NULL);
    g_thread_pool_push(digester->thread, digester->round, NULL);
}

static void store_round(struct digester *digester, const struct round *round)
{
    for (size_t i = 0; i < round->count; i++) {
        uint64_t block = round->first_block + i;
        stored_put(digester->store, TABLE_SUMS, NUMBER_PAIR_KEY(block, DIGEST_SPAN),
                   &round->digests[i].span.base);
        stored_put(digester->store, TABLE_SUMS, NUMBER_PAIR_KEY(block, DIGEST_FACTS),
                   &round->digests[i].row->base);
    }
    digester->next_block = round->first_block + round->count;
    if (round->oldest_block > digester->trimmed_below) {
        store_trim(digester->store, TABLE_SUMS, NUMBER_PAIR_KEY(round->oldest_block, DIGEST_SPAN));
        digester->trimmed_below = round->oldest_block;
    }
}

static void end_round(struct digester *digester)
{
    arena_deinit(&digester->round->query.arena);
    g_clear_pointer(&digester->round, g_free);
    digester->ready = false;
}

void digester_store(struct digester *digester)
{
    if (!digester->ready)
        return;
    digester->failing =
        !query_goes_on(&digester->round->query) || store_room(digester->store) != STORE_ROOMY;
    if (!digester->failing)
        store_round(digester, digester->round);
    end_round(digester);
}

struct digester *digester_new(struct store *store)
{
    struct digester *digester = g_new(struct digester, 1);
    *digester = (struct digester){.store = store};
    return digester;
}

void digester_free(struct digester *digester)
{
    if (digester->round)
        digester->round->query.abandoned = true;
    if (digester->thread)
        g_thread_pool_free(digester->thread, false, true);
    if (digester->round)
        end_round(digester);
    g_free(digester);
}
