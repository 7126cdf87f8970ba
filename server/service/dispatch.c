/* The one way that a request goes: identify, check that it is new, decide, remember, reply. */
#include "server/ledger/clock.h"
#include "server/service/handlers.h"

enum trait {
    CHANGES = 1, /* It needs an id. */
    WINDS_DOWN =
        2, /* It grants nothing, so it is taken when late and when the disk is nearly full. */
    FOR_TOKENS = 4,  /* A gateway may ask it on a token's behalf. */
    MAY_WRITE = 8,   /* Although it changes nothing, it may start a window. */
    MOVES_TIME = 16, /* It may put a deadline in the past. */
};

struct operation {
    handler *handle;
    handler *repeat; /* NULL for a change that knows a repeat by itself. */
    unsigned traits;
};

static bool repeat_plainly(struct job *job)
{
    (void)job;
    return true;
}

#define OPERATION(name) [ALLOT__REQUEST__OPERATION_##name]
static const struct operation operations[] = {
    OPERATION(RESERVE) = {handle_reserve, repeat_reserve, CHANGES | FOR_TOKENS},
    OPERATION(RECONCILE) = {handle_reconcile, NULL, CHANGES | WINDS_DOWN},
    OPERATION(RELEASE) = {handle_release, NULL, CHANGES | WINDS_DOWN},
    OPERATION(EXTEND) = {handle_extend, repeat_reserve, CHANGES},
    OPERATION(RECORD) = {handle_record, repeat_hold, CHANGES | WINDS_DOWN | FOR_TOKENS},
    OPERATION(ADJUST) = {handle_adjust, repeat_hold, CHANGES},
    OPERATION(CANCEL) = {handle_cancel, NULL, MAY_WRITE | WINDS_DOWN},
    OPERATION(HELLO) = {handle_hello, NULL, 0},
    OPERATION(PING) = {handle_ping, NULL, 0},
    OPERATION(CREATE) = {handle_create, repeat_pot, CHANGES | MOVES_TIME},
    OPERATION(SET) = {handle_set, repeat_pot, CHANGES | MOVES_TIME},
    OPERATION(TRANSITION) = {handle_transition, repeat_pot, CHANGES},
    OPERATION(APPROVE) = {handle_approve, repeat_pot, CHANGES},
    OPERATION(APPLY) = {handle_apply, repeat_pot, CHANGES | MOVES_TIME},
    OPERATION(ISSUE_TOKEN) = {handle_issue_token, repeat_issue_token, CHANGES},
    OPERATION(REVOKE_TOKEN) = {handle_revoke_token, repeat_plainly, CHANGES | WINDS_DOWN},
    OPERATION(NOTE) = {handle_note, repeat_plainly, CHANGES},
    OPERATION(HEADROOM) = {handle_headroom, NULL, FOR_TOKENS | MAY_WRITE | WINDS_DOWN},
    OPERATION(IMPORT_RATES) = {handle_import_rates, repeat_plainly, CHANGES},
    OPERATION(RATES) = {handle_rates, NULL, 0},
    OPERATION(PRICE) = {handle_price, NULL, FOR_TOKENS},
    OPERATION(STATUS) = {handle_query, NULL, 0},
    OPERATION(HOLDS) = {handle_query, NULL, 0},
    OPERATION(LOG) = {handle_query, NULL, 0},
    OPERATION(TOKENS) = {handle_query, NULL, 0},
    OPERATION(REPORT) = {handle_query, NULL, 0},
    OPERATION(METRICS) = {handle_query, NULL, 0},
    OPERATION(VERIFY) = {handle_query, NULL, 0},
    OPERATION(BACKUP) = {handle_query, NULL, 0},
};

static const struct operation *operation_of(const Allot__Request *request)
{
    size_t index = request->operation_case;
    return index < G_N_ELEMENTS(operations) && operations[index].handle ? &operations[index] : NULL;
}

void job_start(struct job *job, struct service *service, struct session *session,
               const Allot__Request *request)
{
    *job = (struct job){.service = service,
                        .ledger = service->ledger,
                        .arena = &service->arena,
                        .session = session,
                        .request = request,
                        .may_wait = true,
                        .reply = ALLOT__REPLY__INIT};
    service->job = job;
}

void job_end(struct job *job)
{
    job->service->job = NULL;
    verdict_clear(&job->verdict);
    arena_reset(job->arena);
    arena_reset(&job->service->scratch);
}

void dispatch_reply(struct service *service, struct session *session, const Allot__Reply *reply)
{
    service->replies[reply->status]++;
    service->outlets.reply(session->peer, reply);
}

static bool identify(struct job *job, const struct operation *operation)
{
    const struct session *session = job->session;
    const Allot__Request *request = job->request;
    if (session->greeted == (operation->handle == handle_hello))
        return verdict_fail(&job->verdict, STATUS_INVALID,
                            "A connection's first request, and only that, is hello.");
    if (!request->on_behalf_of)
        return !session->token || tokens_assume(job, session->token);

    if (session->token || !session->greeted)
        return verdict_fail(&job->verdict, STATUS_FORBIDDEN,
                            "Only an operator can ask on a token's behalf.");
    if (!(operation->traits & FOR_TOKENS))
        return verdict_fail(&job->verdict, STATUS_FORBIDDEN,
                            "This cannot be asked on a token's behalf.");
    uint64_t token = tokens_authenticate(job, request->on_behalf_of);
    job->caller.by_gateway = true;
    return token && tokens_assume(job, token);
}

static bool stops_spending(const Allot__Request *request)
{
    return request->operation_case == ALLOT__REQUEST__OPERATION_TRANSITION &&
           (request->transition->verb == ALLOT__TRANSITION__VERB__CLOSE ||
            request->transition->verb == ALLOT__TRANSITION__VERB__PAUSE);
}

static bool can_run_now(struct job *job, const struct operation *operation)
{
    if (!(operation->traits & (CHANGES | MAY_WRITE)))
        return true;
    bool winds_down = operation->traits & WINDS_DOWN || stops_spending(job->request);
    if (job->service->room == STORE_FULL || (job->service->room == STORE_TIGHT && !winds_down))
        return verdict_fail(&job->verdict, STATUS_UNAVAILABLE, "Nothing is granted. %s",
                            store_trouble(job->service->store));
    if (!winds_down && job->request->has_deadline &&
        job->request->deadline < (uint64_t)job->ledger->now.ledger_ms)
        return verdict_fail(&job->verdict, STATUS_UNAVAILABLE,
                            "The request reached the ledger after its deadline, and was not run.");
    return true;
}

static bool run(struct job *job, const struct operation *operation)
{
    if (!can_run_now(job, operation) || !operation->handle(job))
        return false;
    if (operation->repeat)
        outcomes_remember(job);
    return true;
}

static bool run_once(struct job *job, const struct operation *operation)
{
    if (!(operation->traits & CHANGES))
        return run(job, operation);
    if (!outcomes_check_id(job, job->request->id))
        return false;
    enum outcome outcome = operation->repeat ? outcomes_find(job) : OUTCOME_NEW;
    if (outcome != OUTCOME_NEW)
        return outcome == OUTCOME_DONE && operation->repeat(job);
    return !waiting_take_over(job) && run(job, operation);
}

static void answer(struct job *job, bool ok)
{
    if (!job->answered_later) {
        Allot__Reply *reply = &job->reply;
        reply->has_tag = job->request->has_tag;
        reply->tag = job->request->tag;
        if (ok)
            reply->status = ALLOT__STATUS__OK;
        else if (!reply->message)
            job_explain(job, job->ledger);
        INVARIANT(ok == (reply->status == ALLOT__STATUS__OK));
        dispatch_reply(job->service, job->session, reply);
    }
    job_end(job);
}

static bool decide(struct job *job, const struct operation *operation)
{
    if (!operation)
        return verdict_fail(&job->verdict, STATUS_INVALID, "The request names no operation.");
    return identify(job, operation) && run_once(job, operation);
}

void service_handle(struct service *service, struct session *session, const Allot__Request *request)
{
    const struct operation *operation = operation_of(request);
    struct job job;
    job_start(&job, service, session, request);
    bool ok = decide(&job, operation);
    if (!ok && !job.answered_later && job.verdict.refusal.reason == REASON_QUEUED &&
        waiting_is_stale(service)) {
        /* Those ahead of it may have been satisfied since they were last judged. */
        job_end(&job);
        waiting_review(service);
        job_start(&job, service, session, request);
        ok = decide(&job, operation);
    }
    answer(&job, ok);
    if (ok && operation && operation->traits & MOVES_TIME)
        clock_advance(service->ledger, service->ledger->now);
}

bool dispatch_again(struct service *service, struct session *session, const Allot__Request *request,
                    bool may_wait, struct demands *demands)
{
    const struct operation *operation = operation_of(request);
    struct job job;
    job_start(&job, service, session, request);
    job.may_wait = may_wait;
    job.demands = demands;
    bool ok = identify(&job, operation) && run(&job, operation);
    bool waits = job.answered_later;
    answer(&job, ok);
    return waits;
}
