#include "server/query/watchers.h"

#include "proto/bounds.h"
#include "server/query/courtesy.h"
#include "server/query/journal.h"

enum { ROUND_US = 50 * 1000 };

struct watcher {
    struct query *query;
    int64_t gives_up_us;
};

struct watchers {
    struct store *store;
    watcher_done *done;
    void *context;
    GThread *thread; /* Started for the first watcher. */
    GQueue waiting;  /* The thread's own. */

    atomic_bool stirred; /* Stays set while nobody waits. */
    GMutex lock;
    GCond wake;
    GQueue arrived;
    bool stopping;
};

/* Returns whether the watcher has its answer. */
static bool look(struct watcher *watcher, struct snapshot *snapshot, int64_t now_us)
{
    struct query *query = watcher->query;
    if (!query_goes_on(query))
        return true;

    /* A fruitless look must leave nothing behind, as a wait can last a day. */
    struct arena own = query->arena;
    query->arena = sure_arena();
    query->snapshot = snapshot;
    journal_look(query);
    query->snapshot = NULL;
    if (query_goes_on(query) && query->reply.n_entries == 0 && now_us < watcher->gives_up_us) {
        arena_deinit(&query->arena);
        query->arena = own;
        return false;
    }
    arena_deinit(&own);
    return true;
}

/* Returns when the next round is due if the journal stays as it is. */
static int64_t serve_round(struct watchers *watchers, int64_t now_us)
{
    g_autoptr(GError) error = NULL;
    struct snapshot *snapshot = snapshot_open(watchers->store, &error);
    int64_t due_us = INT64_MAX;
    for (guint left = watchers->waiting.length; left > 0; left--) {
        struct watcher *watcher = g_queue_pop_head(&watchers->waiting);
        if (!snapshot)
            query_fail(watcher->query, ALLOT__STATUS__UNAVAILABLE, "%s", error->message);
        if (look(watcher, snapshot, now_us)) {
            watchers->done(watchers->context, watcher->query);
            g_free(watcher);
        } else {
            due_us = MIN(due_us, watcher->query->reply.more ? now_us : watcher->gives_up_us);
            g_queue_push_tail(&watchers->waiting, watcher);
        }
    }
    if (snapshot)
        snapshot_close(snapshot);
    return due_us;
}

static bool is_wanted(struct watchers *watchers)
{
    return watchers->arrived.length || (watchers->waiting.length && watchers->stirred);
}

/* Returns false when it is time to stop. */
static bool await_round(struct watchers *watchers, int64_t earliest_us, int64_t due_us)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&watchers->lock);
    while (!watchers->stopping) {
        int64_t start_us = is_wanted(watchers) ? earliest_us : MAX(earliest_us, due_us);
        if (g_get_monotonic_time() >= start_us)
            break;
        if (start_us == INT64_MAX)
            g_cond_wait(&watchers->wake, &watchers->lock);
        else
            g_cond_wait_until(&watchers->wake, &watchers->lock, start_us);
    }
    while (watchers->arrived.length)
        g_queue_push_tail_link(&watchers->waiting, g_queue_pop_head_link(&watchers->arrived));
    /* Cleared before the snapshot is taken, so that no later batch goes unnoticed. */
    watchers->stirred = false;
    return !watchers->stopping;
}

static void *serve(void *context)
{
    struct watchers *watchers = context;
    courtesy_begin();
    int64_t earliest_us = 0, due_us = INT64_MAX;
    while (await_round(watchers, earliest_us, due_us)) {
        int64_t now_us = g_get_monotonic_time();
        due_us = serve_round(watchers, now_us);
        earliest_us = now_us + ROUND_US;
    }
    for (struct watcher *watcher; (watcher = g_queue_pop_head(&watchers->waiting));) {
        watchers->done(watchers->context, watcher->query);
        g_free(watcher);
    }
    return NULL;
}

struct watchers *watchers_new(struct store *store, watcher_done *done, void *context)
{
    struct watchers *watchers = g_new(struct watchers, 1);
    *watchers = (struct watchers){.store = store, .done = done, .context = context};
    g_mutex_init(&watchers->lock);
    g_cond_init(&watchers->wake);
    return watchers;
}

void watchers_free(struct watchers *watchers)
{
    g_mutex_lock(&watchers->lock);
    watchers->stopping = true;
    g_cond_signal(&watchers->wake);
    g_mutex_unlock(&watchers->lock);
    if (watchers->thread)
        g_thread_join(watchers->thread);
    g_cond_clear(&watchers->wake);
    g_mutex_clear(&watchers->lock);
    g_free(watchers);
}

void watchers_add(struct watchers *watchers, struct query *query)
{
    struct watcher *watcher = g_new(struct watcher, 1);
    int64_t wait_ms = MIN(query->request->log->wait_ms, WAIT_MAX_MS);
    *watcher = (struct watcher){query, g_get_monotonic_time() + wait_ms * 1000};
    if (!watchers->thread)
        watchers->thread = g_thread_new("watchers", serve, watchers);

    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&watchers->lock);
    g_queue_push_tail(&watchers->arrived, watcher);
    g_cond_signal(&watchers->wake);
}

void watchers_stir(struct watchers *watchers)
{
    if (atomic_exchange(&watchers->stirred, true))
        return;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&watchers->lock);
    g_cond_signal(&watchers->wake);
}
