/* The queue of reserves that wait while they are busy. A waiter is only its request: each review
 * judges it afresh, in order, so nothing about it needs storing. */
#include "server/ledger/judge.h"
#include "server/service/handlers.h"

#include <string.h>

enum {
    WAITERS_MAX = 16384,
    WAITERS_OF_A_TOKEN_CONNECTION_MAX = 1024,
    /* In a long queue, only those whose turn it may be are judged at once, when money moves where
     * they are short. All else follows soon, so that the queue does not slow other work. */
    SHORT_QUEUE = 32,
    SOON_MS = 20,
    WAITERS_PER_MS = 100, /* A longer queue is judged in full less often, for the same reason. */
    /* Windows end and tokens expire without any change. */
    IDLE_REVIEW_MS = 1000,
};

struct waiter {
    GList link;
    struct session *session;
    Allot__Request *request;
    int64_t ends_ms;
    struct demands demands;
};

static guint hash_id(const void *id)
{
    return (guint)leading_number(
        (struct slice){(const uint8_t *)id + REQUEST_ID_BYTES / 2, REQUEST_ID_BYTES / 2});
}

static gboolean same_id(const void *a, const void *b)
{
    return memcmp(a, b, REQUEST_ID_BYTES) == 0;
}

void waiting_init(struct waiting *waiting)
{
    *waiting =
        (struct waiting){.by_id = g_hash_table_new(hash_id, same_id), .review_due_ms = NEVER};
}

static void remove_waiter(struct waiting *waiting, struct waiter *waiter)
{
    g_hash_table_remove(waiting->by_id, waiter->request->id.data);
    g_queue_unlink(&waiting->queue, &waiter->link);
    waiter->session->waiters--;
    allot__request__free_unpacked(waiter->request, NULL);
    g_free(waiter);
    waiting->review_due_ms = 0; /* What it was short of no longer holds others back. */
}

void waiting_deinit(struct waiting *waiting)
{
    while (waiting->queue.head)
        remove_waiter(waiting, waiting->queue.head->data);
    g_hash_table_destroy(waiting->by_id);
}

static void give_up_on(struct service *service, const struct waiter *waiter, const char *message)
{
    Allot__Reply reply = ALLOT__REPLY__INIT;
    reply.has_tag = waiter->request->has_tag;
    reply.tag = waiter->request->tag;
    reply.status = ALLOT__STATUS__UNAVAILABLE;
    reply.message = (char *)message;
    dispatch_reply(service, waiter->session, &reply);
}

static struct waiter *find_waiter(const struct job *job, ProtobufCBinaryData id)
{
    const struct waiting *waiting = &job->service->waiting;
    return waiting->queue.length && id.len == REQUEST_ID_BYTES
               ? g_hash_table_lookup(waiting->by_id, id.data)
               : NULL;
}

static bool is_callers(struct job *job, const struct waiter *waiter)
{
    return waiter->session->token == job->session->token ||
           verdict_fail(&job->verdict, STATUS_FORBIDDEN, "That request id is another caller's.");
}

bool waiting_take_over(struct job *job)
{
    struct waiter *waiter = find_waiter(job, job->request->id);
    if (!waiter)
        return false;
    if (job->request->operation_case != ALLOT__REQUEST__OPERATION_RESERVE) {
        verdict_explain(&job->verdict, STATUS_CONFLICT, "That request id is in use for a reserve.");
    } else if (is_callers(job, waiter)) {
        give_up_on(job->service, waiter,
                   "The request was sent again, and the copy gets the answer.");
        waiter->session->waiters--;
        waiter->session = job->session;
        waiter->session->waiters++;
        waiter->request->has_tag = job->request->has_tag;
        waiter->request->tag = job->request->tag;
        job->answered_later = true;
    }
    return true;
}

bool waiting_has_room(const struct job *job)
{
    return job->service->waiting.queue.length < WAITERS_MAX &&
           (!job->session->token || job->session->waiters < WAITERS_OF_A_TOKEN_CONNECTION_MAX);
}

void waiting_add(struct job *job, int64_t ends_ms)
{
    struct waiting *waiting = &job->service->waiting;
    struct waiter *waiter = g_new(struct waiter, 1);
    *waiter = (struct waiter){{.data = waiter}, job->session, job_copy_request(job), ends_ms, {0}};
    job->demands = &waiter->demands;
    g_queue_push_tail_link(&waiting->queue, &waiter->link);
    g_hash_table_insert(waiting->by_id, waiter->request->id.data, waiter);
    job->session->waiters++;
    waiting->review_due_ms = MIN(waiting->review_due_ms, ends_ms);
    waiting->review_due_ms =
        MIN(waiting->review_due_ms, job->ledger->now.ledger_ms + IDLE_REVIEW_MS);
}

bool waiting_cancel(struct job *job, ProtobufCBinaryData id)
{
    struct waiter *waiter = find_waiter(job, id);
    if (!waiter)
        return true;
    if (!is_callers(job, waiter))
        return false;
    give_up_on(job->service, waiter, "The request was cancelled.");
    remove_waiter(&job->service->waiting, waiter);
    return true;
}

void waiting_forget(struct service *service, struct session *session)
{
    for (GList *link = service->waiting.queue.head, *next; link && session->waiters; link = next) {
        next = link->next;
        struct waiter *waiter = link->data;
        if (waiter->session == session)
            remove_waiter(&service->waiting, waiter);
    }
}

bool waiting_is_stale(const struct service *service)
{
    const struct waiting *waiting = &service->waiting;
    const struct ledger *ledger = service->ledger;
    if (ledger->now.ledger_ms >= waiting->review_due_ms)
        return true;
    if (!waiting->queue.length || ledger->seq == waiting->reviewed_seq)
        return false;
    for (unsigned i = 0; i < ledger->wanted->len; i++) {
        if (((const struct pot *)ledger->wanted->pdata[i])->last_seq > waiting->reviewed_seq)
            return true;
    }
    return waiting->queue.length <= SHORT_QUEUE;
}

static void judge_waiters(struct service *service)
{
    struct waiting *waiting = &service->waiting;
    const struct ledger *ledger = service->ledger;
    int64_t now_ms = ledger->now.ledger_ms, due_ms = now_ms + IDLE_REVIEW_MS;
    bool thorough = waiting->queue.length <= SHORT_QUEUE || now_ms >= waiting->thorough_due_ms;
    if (thorough)
        waiting->thorough_due_ms = now_ms + MAX(SOON_MS, waiting->queue.length / WAITERS_PER_MS);
    else
        due_ms = waiting->thorough_due_ms;
    judge_forget_shortages(service->ledger);
    for (GList *link = waiting->queue.head, *next; link; link = next) {
        next = link->next;
        struct waiter *waiter = link->data;
        bool may_wait = now_ms < waiter->ends_ms;
        bool stays =
            (may_wait && !thorough && demands_must_wait(&waiter->demands, ledger)) ||
            dispatch_again(service, waiter->session, waiter->request, may_wait, &waiter->demands);
        /* Only what changes after the first that stays calls for another review. */
        if (!link->prev)
            waiting->reviewed_seq = ledger->seq;
        if (stays)
            due_ms = MIN(due_ms, waiter->ends_ms);
        else
            remove_waiter(waiting, waiter);
    }
    waiting->review_due_ms = waiting->queue.length ? due_ms : NEVER;
}

void waiting_review(struct service *service)
{
    struct waiting *waiting = &service->waiting;
    /* A grant to one waiter is a change for those ahead of it too. */
    while (waiting_is_stale(service))
        judge_waiters(service);
    if (waiting->queue.length && service->ledger->seq != waiting->reviewed_seq)
        waiting->review_due_ms =
            MIN(waiting->review_due_ms, service->ledger->now.ledger_ms + SOON_MS);
}
