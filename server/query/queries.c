/* Hands queries to threads and brings their answers back. Each kind of work has threads of its own,
 * so that a long report or backup never stands in front of `status`. */
#include "server/query/queries.h"

#include "server/query/courtesy.h"
#include "server/query/digester.h"
#include "server/query/journal.h"
#include "server/query/watchers.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { QUERIES_MAX = 8192, QUERIES_PER_ASKER_MAX = 256 };

enum crew { CREW_LISTS, CREW_JOURNAL, CREW_REPORTS, CREW_AUDITS, CREW_COUNT };
static const int crew_threads[CREW_COUNT] = {2, 2, 2, 1};

static const struct kind {
    Allot__Request__OperationCase operation;
    enum crew crew;
    void (*answer)(struct query *query);
} kinds[] = {
    {ALLOT__REQUEST__OPERATION_STATUS, CREW_LISTS, answer_status},
    {ALLOT__REQUEST__OPERATION_HOLDS, CREW_LISTS, answer_holds},
    {ALLOT__REQUEST__OPERATION_TOKENS, CREW_LISTS, answer_tokens},
    {ALLOT__REQUEST__OPERATION_LOG, CREW_JOURNAL, answer_log},
    {ALLOT__REQUEST__OPERATION_METRICS, CREW_LISTS, answer_metrics},
    {ALLOT__REQUEST__OPERATION_REPORT, CREW_REPORTS, answer_report},
    {ALLOT__REQUEST__OPERATION_VERIFY, CREW_AUDITS, answer_verify},
    {ALLOT__REQUEST__OPERATION_BACKUP, CREW_AUDITS, answer_backup},
};

struct job {
    struct query query; /* First, so that a query leads back to its job. */
    const struct kind *kind;
    void *asker;
    struct arena arguments;
};

struct queries {
    struct store *store;
    GThreadPool *crews[CREW_COUNT]; /* Each is started for its first job. */
    struct watchers *watchers;
    struct digester *digester;
    GHashTable *jobs_by_asker; /* Of GPtrArray. */
    size_t job_count;

    GAsyncQueue *finished;
    atomic_bool rung;
    int bell;
};

/* ---- On any thread ---- */

static void finish(void *context, struct query *query)
{
    struct queries *queries = context;
    g_async_queue_lock(queries->finished);
    g_async_queue_push_unlocked(queries->finished, query);
    if (!atomic_exchange(&queries->rung, true))
        eventfd_write(queries->bell, 1);
    g_async_queue_unlock(queries->finished);
}

static void work(void *item, void *queries)
{
    struct job *job = item;
    struct query *query = &job->query;
    courtesy_begin();
    store_stats(query->store, &query->stats);

    g_autoptr(GError) error = NULL;
    if (query_goes_on(query))
        query->snapshot = snapshot_open(query->store, &error);
    if (error)
        query_fail(query, ALLOT__STATUS__UNAVAILABLE, "%s", error->message);
    if (query->snapshot) {
        job->kind->answer(query);
        snapshot_close(query->snapshot);
    }
    finish(queries, query);
}

/* ---- On the ledger's thread ---- */

static const struct kind *kind_of(const Allot__Request *request)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (kinds[i].operation == request->operation_case)
            return &kinds[i];
    }
    return NULL;
}

static struct job *job_new(struct store *store, void *asker, const Allot__Request *request,
                           const struct query_context *context)
{
    struct job *job = g_new(struct job, 1);
    *job = (struct job){
        .query = {.context = *context, .store = store, .arena = sure_arena()},
        .kind = kind_of(request),
        .asker = asker,
        .arguments = sure_arena(),
    };
    allot__reply__init(&job->query.reply);
    job->query.reply.status = ALLOT__STATUS__OK;

    job->query.request = arena_copy(&job->arguments, request);
    g_assert(job->query.request);
    if (context->pot)
        job->query.context.pot = arena_strdup(&job->arguments, context->pot);
    return job;
}

static void job_free(void *item)
{
    struct job *job = item;
    arena_deinit(&job->query.arena);
    arena_deinit(&job->arguments);
    g_free(job);
}

static bool is_watcher(const Allot__Request *request)
{
    if (request->operation_case != ALLOT__REQUEST__OPERATION_LOG)
        return false;
    const Allot__ListEntries *list = request->log;
    return list->wait_ms && !(list->newest && list->has_limit && list->limit == 0);
}

static void start(struct queries *queries, struct job *job)
{
    if (is_watcher(job->query.request)) {
        watchers_add(queries->watchers, &job->query);
        return;
    }
    enum crew crew = job->kind->crew;
    if (!queries->crews[crew])
        queries->crews[crew] = g_thread_pool_new(work, queries, crew_threads[crew], true, NULL);
    g_thread_pool_push(queries->crews[crew], job, NULL);
}

void queries_submit(struct queries *queries, void *asker, const Allot__Request *request,
                    const struct query_context *context)
{
    struct job *job = job_new(queries->store, asker, request, context);
    GPtrArray *own = g_hash_table_lookup(queries->jobs_by_asker, asker);
    if (!own)
        g_hash_table_insert(queries->jobs_by_asker, asker, own = g_ptr_array_new());
    g_ptr_array_add(own, job);
    queries->job_count++;

    if (!job->kind)
        query_fail(&job->query, ALLOT__STATUS__INVALID, "This request is not a query.");
    if (own->len > QUERIES_PER_ASKER_MAX || queries->job_count > QUERIES_MAX)
        query_fail(&job->query, ALLOT__STATUS__UNAVAILABLE,
                   "Too many queries are waiting: at most %d on a connection, and %d in all.",
                   QUERIES_PER_ASKER_MAX, QUERIES_MAX);
    if (!query_goes_on(&job->query))
        finish(queries, &job->query);
    else
        start(queries, job);
}

static void abandon_all(void *asker, void *jobs, void *unused)
{
    (void)asker, (void)unused;
    GPtrArray *own = jobs;
    for (guint i = 0; i < own->len; i++)
        ((struct job *)own->pdata[i])->query.abandoned = true;
}

void queries_forget(struct queries *queries, void *asker)
{
    GPtrArray *own = g_hash_table_lookup(queries->jobs_by_asker, asker);
    if (!own)
        return;
    abandon_all(asker, own, NULL);
    g_hash_table_remove(queries->jobs_by_asker, asker);
    watchers_stir(queries->watchers);
}

void queries_journal_grew(struct queries *queries, uint64_t seq)
{
    digester_journal_grew(queries->digester, seq);
    watchers_stir(queries->watchers);
}

int queries_fd(const struct queries *queries)
{
    return queries->bell;
}

static void hand_over(struct queries *queries, struct job *job, query_answer *answer)
{
    queries->job_count--;
    if (job->query.abandoned)
        return;
    GPtrArray *own = g_hash_table_lookup(queries->jobs_by_asker, job->asker);
    g_ptr_array_remove(own, job);
    if (own->len == 0)
        g_hash_table_remove(queries->jobs_by_asker, job->asker);

    job->query.reply.has_tag = job->query.request->has_tag;
    job->query.reply.tag = job->query.request->tag;
    answer(job->asker, &job->query.reply);
}

void queries_deliver(struct queries *queries, query_answer *answer)
{
    digester_store(queries->digester);
    if (!queries->rung)
        return;
    g_async_queue_lock(queries->finished);
    eventfd_read(queries->bell, &(eventfd_t){0});
    queries->rung = false;
    int ready = g_async_queue_length_unlocked(queries->finished);
    g_async_queue_unlock(queries->finished);

    for (; ready > 0; ready--) {
        struct job *job = g_async_queue_pop(queries->finished);
        hand_over(queries, job, answer);
        job_free(job);
    }
}

struct queries *queries_open(struct store *store, GError **error)
{
    int bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (bell < 0) {
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno),
                    "Cannot make an eventfd: %s.", g_strerror(errno));
        return NULL;
    }
    struct queries *queries = g_new(struct queries, 1);
    *queries = (struct queries){
        .store = store,
        .watchers = watchers_new(store, finish, queries),
        .digester = digester_new(store),
        .jobs_by_asker = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        .finished = g_async_queue_new_full(job_free),
        .bell = bell,
    };
    return queries;
}

void queries_close(struct queries *queries)
{
    if (!queries)
        return;
    g_hash_table_foreach(queries->jobs_by_asker, abandon_all, NULL);
    for (size_t i = 0; i < CREW_COUNT; i++) {
        if (queries->crews[i])
            g_thread_pool_free(queries->crews[i], false, true);
    }
    watchers_free(queries->watchers);
    digester_free(queries->digester);
    g_async_queue_unref(queries->finished);
    g_hash_table_unref(queries->jobs_by_asker);
    close(queries->bell);
    g_free(queries);
}
