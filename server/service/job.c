#include "server/service/job.h"

#include "proto/names.h"
#include "server/ledger/judge.h"
#include "server/service/describe.h"
#include "server/service/explain.h"

#include <string.h>

const char *job_path(struct job *job, const char *given, enum right right)
{
    const char *path = pot_path_resolve(job->arena, job->caller.path, given);
    const char *problem = ledger_pot(job->ledger, path) ? NULL : pot_path_check(path);
    if (problem) {
        verdict_explain(&job->verdict, STATUS_INVALID, "The pot's path %s.", problem);
        return NULL;
    }
    return authority_allows(&job->caller, right, path, &job->verdict) ? path : NULL;
}

struct pot *job_pot(struct job *job, const char *given, enum right right)
{
    const char *path = job_path(job, given, right);
    struct pot *pot;
    if (!path || !archive_find_pot(&job->service->archive, path, &pot, &job->verdict))
        return NULL;
    if (!pot)
        verdict_explain(&job->verdict, STATUS_NOT_FOUND, "There is no pot %s.", path);
    return pot;
}

struct hold *job_hold(struct job *job, uint64_t id)
{
    if (!authority_allows(&job->caller, RIGHT_SPEND, NULL, &job->verdict))
        return NULL;
    struct hold *hold = archive_find_hold(&job->service->archive, id, &job->verdict);
    if (!hold || authority_over_hold(&job->caller, hold, &job->verdict))
        return hold;
    archive_drop_hold(hold);
    return NULL;
}

bool job_amounts(struct job *job, Allot__Amount *const *list, size_t count, struct amounts *amounts)
{
    return amounts_from_wire(job->ledger->dimensions, list, count, amounts, &job->verdict);
}

bool job_fail_priced(struct job *job, Allot__Status status, const char *message)
{
    return verdict_fail(&job->verdict, (enum status)status, "%s", message);
}

void job_show_pot(struct job *job, const struct pot *pot)
{
    const struct ledger *ledger = job->ledger;
    job->reply.pots = ARENA_ARRAY(job->arena, Allot__Pot *, 1);
    job->reply.pots[0] = describe_pot(job->arena, ledger->dimensions, pot, ledger->now.wall_ms,
                                      ledger->now.ledger_ms);
    job->reply.n_pots = 1;
}

void job_show_hold(struct job *job, const struct hold *hold)
{
    const struct ledger *ledger = job->ledger;
    job->subject = hold->id;
    job->reply.hold = describe_hold(job->arena, ledger->dimensions, hold, ledger->now.wall_ms,
                                    ledger->now.ledger_ms);
    job->reply.hold->pricing = job->pricing;
}

void job_show_warnings(struct job *job, const struct warnings *warnings)
{
    job->reply.warnings = ARENA_ARRAY(job->arena, Allot__Warning *, warnings->count);
    job->reply.n_warnings = warnings->count;
    for (size_t i = 0; i < warnings->count; i++)
        job->reply.warnings[i] = explain_warning(job->arena, job->ledger, warnings->items[i].pot,
                                                 warnings->items[i].dimension);
}

void job_show_headroom(struct job *job, const struct reach *reach)
{
    struct amounts headroom;
    judge_headroom(reach, &headroom);
    job->reply.headroom =
        amounts_to_wire(job->arena, job->ledger->dimensions, &headroom, &job->reply.n_headroom);
}

void job_explain(struct job *job, const struct ledger *ledger)
{
    Allot__Reply *reply = &job->reply;
    reply->status = (Allot__Status)job->verdict.status;
    if (job->verdict.problem) {
        reply->message = arena_strdup(job->arena, job->verdict.problem);
        return;
    }
    reply->refusal = explain_refusal(job->arena, ledger, &job->verdict.refusal, &reply->message);
    if (job->caller.token)
        reply->refusal->remedy = NULL;
}

uint64_t run_card_of(const struct pot *pot)
{
    while (pot && !pot->run_card)
        pot = pot->parent;
    return pot ? pot->run_card : 0;
}

Allot__Request *job_copy_request(struct job *job)
{
    ProtobufCBinaryData packed = arena_pack(job->arena, job->request);
    Allot__Request *copy = allot__request__unpack(NULL, packed.len, packed.data);
    INVARIANT(copy);
    return copy;
}
