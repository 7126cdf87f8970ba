/* The calls for an event loop. A job is a request from its sending until its result is received. */
#include "client/lib/allot.h"
#include "client/lib/request.h"
#include "client/lib/result.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

struct job {
    uint64_t ticket;
    uint64_t channel_ticket; /* 0 once it is finished. */
    struct allot_queue *queue;
    struct allot_memory *memory;
    const Allot__Reply *reply;
    TAILQ_ENTRY(job) finished;
};

struct allot_queue {
    struct channel *channel;
    char *current_pot;
    uint64_t last_ticket;
    void *jobs; /* A search tree, by ticket. */
    TAILQ_HEAD(, job) finished;
};

static int by_ticket(const void *left, const void *right)
{
    const struct job *a = left, *b = right;
    return (a->ticket > b->ticket) - (a->ticket < b->ticket);
}

static void job_free(void *item)
{
    struct job *job = item;
    memory_end(job->memory);
    free(job);
}

static void job_remove(struct allot_queue *queue, struct job *job)
{
    if (!job->channel_ticket)
        TAILQ_REMOVE(&queue->finished, job, finished);
    tdelete(job, &queue->jobs, by_ticket);
    job_free(job);
}

static void job_finish(struct job *job, const Allot__Reply *reply)
{
    job->reply = reply;
    job->channel_ticket = 0;
    TAILQ_INSERT_TAIL(&job->queue->finished, job, finished);
}

static void ignore_reply(void *context, const Allot__Reply *reply)
{
    (void)context;
    (void)reply;
}

static void take_back(struct allot_queue *queue, struct allot_memory *memory,
                      const Allot__Reply *reply)
{
    if (!reply || !reply->hold || reply->hold->state != ALLOT__HOLD__STATE__OPEN)
        return;
    Allot__Cancel cancel = ALLOT__CANCEL__INIT;
    cancel.id = (ProtobufCBinaryData){sizeof memory->request_id, memory->request_id};
    Allot__Request request = ALLOT__REQUEST__INIT;
    request.operation_case = ALLOT__REQUEST__OPERATION_CANCEL;
    request.cancel = &cancel;
    channel_send(queue->channel, &request, ignore_reply, NULL);
}

static void keep_reply(void *context, const Allot__Reply *reply)
{
    struct job *job = context;
    struct arena *arena = memory_arena(job->memory);
    memcpy(job->memory->request_id, channel_answered_id(job->queue->channel), REQUEST_ID_BYTES);
    job_finish(job, arena_copy(arena, reply));
    if (!job->reply)
        take_back(job->queue, job->memory, reply);
}

struct allot_queue *allot_queue_open(const struct allot_options *options)
{
    struct link_options link = options_link(options);
    struct allot_queue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return NULL;
    TAILQ_INIT(&queue->finished);
    if ((queue->current_pot = options_current_pot(options)) &&
        (queue->channel = channel_new(&link)))
        return queue;
    allot_queue_close(queue);
    return NULL;
}

void allot_queue_close(struct allot_queue *queue)
{
    if (!queue)
        return;
    if (queue->channel)
        channel_free(queue->channel);
    tdestroy(queue->jobs, job_free);
    free(queue->current_pot);
    free(queue);
}

static struct job *job_add(struct allot_queue *queue)
{
    struct job *job = malloc(sizeof *job);
    if (!job)
        return NULL;
    *job = (struct job){.ticket = ++queue->last_ticket, .queue = queue};
    if ((job->memory = memory_begin(NULL)) && tsearch(job, &queue->jobs, by_ticket))
        return job;
    job_free(job);
    return NULL;
}

uint64_t allot_queue_send(struct allot_queue *queue, const struct allot_request *request)
{
    struct job *job = queue ? job_add(queue) : NULL;
    if (!job)
        return 0;
    const Allot__Reply *refusal = NULL;
    Allot__Request *message =
        request_build(request, queue->current_pot, memory_arena(job->memory), &refusal);
    if (message)
        job->channel_ticket = channel_send(queue->channel, message, keep_reply, job);
    if (!job->channel_ticket)
        job_finish(job, refusal);
    return job->ticket;
}

void allot_queue_cancel(struct allot_queue *queue, uint64_t ticket)
{
    struct job **found =
        queue ? tfind(&(struct job){.ticket = ticket}, &queue->jobs, by_ticket) : NULL;
    if (!found)
        return;
    struct job *job = *found;
    if (job->channel_ticket)
        channel_cancel(queue->channel, job->channel_ticket);
    else
        take_back(queue, job->memory, job->reply);
    job_remove(queue, job);
}

void allot_queue_discard(struct allot_queue *queue, const struct allot_result *result)
{
    if (queue && result && result->memory)
        take_back(queue, result->memory, result->reply);
}

int allot_queue_fd(const struct allot_queue *queue)
{
    return queue ? channel_fd(queue->channel) : -1;
}

uint64_t allot_queue_receive(struct allot_queue *queue, struct allot_result *result)
{
    if (!queue || !result)
        return 0;
    if (TAILQ_EMPTY(&queue->finished))
        channel_run(queue->channel);
    struct job *job = TAILQ_FIRST(&queue->finished);
    if (!job)
        return 0;
    uint64_t ticket = job->ticket;
    result_set(result, job->memory, job->reply);
    job_remove(queue, job);
    return ticket;
}
