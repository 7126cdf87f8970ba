/* At most once: what became of each request, by its id, for as long as that id is accepted. */
#include "server/ledger/holds.h"
#include "server/service/handlers.h"
#include "server/service/keys.h"

#include <string.h>

enum { TIME_BYTES = 6, CANCELLED = 0, TRIM_EVERY_MS = 60 * 1000 };

int64_t request_time_ms(ProtobufCBinaryData id)
{
    return (int64_t)(leading_number((struct slice){id.data, id.len}) >> (64 - 8 * TIME_BYTES));
}

bool outcomes_check_id(struct job *job, ProtobufCBinaryData id)
{
    if (id.len != REQUEST_ID_BYTES)
        return verdict_fail(&job->verdict, STATUS_INVALID,
                            "A request that changes anything needs an id of %d bytes.",
                            REQUEST_ID_BYTES);
    int64_t age_ms = job->ledger->now.ledger_ms - request_time_ms(id);
    if (ABS(age_ms) >= REQUEST_HORIZON_MS)
        return verdict_fail(&job->verdict, STATUS_UNAVAILABLE,
                            "The request's id is too far from the ledger's time to tell whether it "
                            "has run, so it was not run now.");
    return true;
}

/* A hold that a gateway opens is the operator's, and so is its request. */
static uint64_t asker_of(const struct job *job)
{
    return job->session->token;
}

/* `*outcome` is NULL if the id is new. */
static bool find(struct job *job, ProtobufCBinaryData id, Row__Outcome **outcome)
{
    *outcome = NULL;
    if (stored_get(job->service->store, job->arena, TABLE_REQUESTS, (struct slice){id.data, id.len},
                   &row__outcome__descriptor, outcome) == STORE_DAMAGED)
        return archive_damaged(&job->verdict, "a request");
    return !*outcome || (*outcome)->token == asker_of(job) ||
           verdict_fail(&job->verdict, STATUS_FORBIDDEN, "That request id is another caller's.");
}

static void remember(struct job *job, ProtobufCBinaryData id, uint32_t operation, uint64_t subject)
{
    Row__Outcome outcome = ROW__OUTCOME__INIT;
    outcome.operation = operation;
    SET_NONZERO(&outcome, token, asker_of(job));
    SET_NONZERO(&outcome, subject, subject);
    stored_put(job->service->store, TABLE_REQUESTS, (struct slice){id.data, id.len}, &outcome);
}

enum outcome outcomes_find(struct job *job)
{
    Row__Outcome *outcome;
    if (!find(job, job->request->id, &outcome))
        return OUTCOME_REFUSED;
    if (!outcome)
        return OUTCOME_NEW;
    job->subject = outcome->subject;
    if (outcome->operation == job->request->operation_case)
        return OUTCOME_DONE;
    if (outcome->operation == CANCELLED)
        verdict_explain(&job->verdict, STATUS_UNAVAILABLE, "The request was cancelled.");
    else
        verdict_explain(&job->verdict, STATUS_CONFLICT,
                        "That request id was used for another operation.");
    return OUTCOME_REFUSED;
}

void outcomes_remember(struct job *job)
{
    remember(job, job->request->id, job->request->operation_case, job->subject);
}

/* Nobody heard of the grant, so nothing was done with it, even if it has expired since. */
static bool undo_grant(struct job *job, uint64_t id)
{
    struct hold *hold = archive_find_hold(&job->service->archive, id, &job->verdict);
    if (!hold)
        return job->verdict.status == STATUS_NOT_FOUND;
    bool unused =
        hold->state == HOLD_OPEN || (hold->state == HOLD_EXPIRED && hold->marks & MARK_ESTIMATED);
    if (unused && !(hold->marks & MARK_SHARED)) {
        struct warnings unheard;
        keys_forget(job, hold);
        holds_settle(job->ledger, hold, (struct settlement){.release = true}, &unheard,
                     &job->verdict);
    }
    archive_drop_hold(hold);
    return true;
}

bool handle_cancel(struct job *job)
{
    ProtobufCBinaryData id = job->request->cancel->id;
    Row__Outcome *outcome;
    if (!authority_allows(&job->caller, RIGHT_SPEND, NULL, &job->verdict) ||
        !outcomes_check_id(job, id) || !find(job, id, &outcome) || !waiting_cancel(job, id))
        return false;
    if (outcome && outcome->operation != ALLOT__REQUEST__OPERATION_RESERVE)
        return true;
    if (outcome && !undo_grant(job, outcome->subject))
        return false;
    remember(job, id, CANCELLED, 0);
    return true;
}

void outcomes_trim(struct service *service)
{
    int64_t now_ms = service->ledger->now.ledger_ms;
    if (now_ms - service->requests_trimmed_ms < TRIM_EVERY_MS || now_ms <= REQUEST_HORIZON_MS)
        return;
    service->requests_trimmed_ms = now_ms;
    uint64_t oldest = (uint64_t)(now_ms - REQUEST_HORIZON_MS) << (64 - 8 * TIME_BYTES);
    store_trim(service->store, TABLE_REQUESTS, NUMBER_KEY(oldest));
}
