#include "client/cli/run/ending.h"

#include "client/cli/run/charges.h"
#include "proto/bounds.h"
#include "proto/json.h"
#include "proto/json_values.h"
#include "proto/names.h"
#include "proto/shell.h"
#include "proto/total.h"

#include <glib.h>
#include <string.h>

#define REASON(name) ALLOT__REFUSAL__REASON__##name

void ending_deinit(struct ending *ending)
{
    arena_deinit(&ending->arena);
    *ending = (struct ending){0};
}

void ending_set_refusal(struct ending *ending, const Allot__Refusal *refusal, const char *message)
{
    arena_reset(&ending->arena);
    ending->refusal = NULL;
    ending->message = NULL;
    if (!refusal)
        return;
    ending->refusal = arena_copy(&ending->arena, refusal);
    ending->message = arena_strdup(&ending->arena, message ? message : "");
}

static bool binds_run(const char *binding, const char *pot, const char *worker_pot)
{
    if (!pot_path_within(binding, pot) || pot_path_within(worker_pot, binding))
        return true;
    const char *below = binding + strlen(pot);
    return g_str_has_prefix(below, "/budgets.") && !strchr(below + 1, '/');
}

/* Starting one nested run after another gets no work done, and must not put off the end. */
static bool lifts(const Allot__Entry *entry, const Allot__Refusal *refusal)
{
    if (entry->type == ALLOT__ENTRY__TYPE__RESERVED)
        return is_metered(entry) || g_strcmp0(refusal->dimension, "runs") == 0;
    const Allot__Settings *settings = entry->detail ? entry->detail->settings : NULL;
    return entry->type == ALLOT__ENTRY__TYPE__POT_CREATED && settings &&
           (!refusal->dimension || (settings->kind == ALLOT__KIND__ALLOCATION && settings->n_max));
}

void ending_follow(struct ending *ending, const Allot__Entry *entry, const char *pot,
                   const char *worker_pot)
{
    const Allot__Refusal *refusal = entry->detail ? entry->detail->refusal : NULL;
    if (ending->refusal && lifts(entry, ending->refusal))
        ending_set_refusal(ending, NULL, NULL);
    else if (refusal && binds_run(refusal->pot, pot, worker_pot))
        ending_set_refusal(ending, refusal, entry->detail->text);
}

bool ending_is_terminal(const struct ending *ending)
{
    return ending->refusal && ending->refusal->reason != REASON(SOFT_LIMIT) &&
           ending->refusal->reason != REASON(PAUSED);
}

enum outcome ending_outcome(const struct ending *ending)
{
    if (!ending->refusal)
        return ending->exit_code == 0 ? OUTCOME_SUCCESS : OUTCOME_FAILURE;
    Allot__Refusal__Reason reason = ending->refusal->reason;
    return reason == REASON(LIMIT) || reason == REASON(ALLOCATED) || reason == REASON(DEADLINE)
               ? OUTCOME_BUDGET_EXCEEDED
               : OUTCOME_BLOCKED;
}

int ending_exit_code(const struct ending *ending)
{
    if (!ending->refusal)
        return ending->exit_code;
    switch (ending->refusal->reason) {
    case REASON(SOFT_LIMIT):
        return status_exit_code(ALLOT__STATUS__NEEDS_APPROVAL);
    case REASON(HELD):
    case REASON(QUEUED):
        return status_exit_code(ALLOT__STATUS__BUSY);
    default:
        return status_exit_code(ALLOT__STATUS__EXHAUSTED);
    }
}

static struct json_object *termination_json(const struct ending *ending)
{
    Allot__Reply reply = ALLOT__REPLY__INIT;
    reply.refusal = (Allot__Refusal *)ending->refusal;
    reply.message = (char *)ending->message;
    struct json_object *termination = reply_json(&reply);
    json_object_object_del(termination, "status");
    json_object_object_del(termination, "pot");
    json_put_text(termination, "budget", ending->refusal->pot);
    if (!ending->refusal->config_path)
        json_put(termination, "config_path", NULL);
    return termination;
}

void ending_put_json(const struct ending *ending, struct json_object *object)
{
    static const char *const names[] = {"success", "failure", "blocked", "budget_exceeded"};
    json_put_text(object, "outcome", names[ending_outcome(ending)]);
    if (ending->ran)
        json_put_amount(object, "exit_code", ending->exit_code, UNIT_COUNT);
    json_put_mark(object, "stopped", ending->stopped);
    if (ending->refusal)
        json_put(object, "termination", termination_json(ending));
}

/* Twice the old limit, or more if the refused request needs it. */
static const char *raising_flag(struct arena *arena, const Allot__Refusal *refusal)
{
    if (!refusal->limit || !refusal->has_max)
        return NULL;
    total_t needed = total_value(refusal->used) + MAX(refusal->requested, 1);
    total_t raised = MIN(MAX(2 * (total_t)refusal->max, needed), (total_t)AMOUNT_MAX);
    struct shown value = amount_typed(raised, unit_of(refusal->dimension));

    const char *class = strchr(refusal->limit, '.');
    if (class)
        return arena_printf(arena, "--retry-limit %s=%s", shell_word(arena, class + 1), value.text);
    return arena_printf(arena, "--%s %s",
                        g_strdelimit(arena_strdup(arena, refusal->limit), "_", '-'), value.text);
}

/* What must be done first, if a flag of `allot run` cannot do it. */
static const char *preparation(struct arena *arena, const Allot__Refusal *refusal, const char *pot)
{
    const char *binding = shell_word(arena, refusal->pot), *flag = raising_flag(arena, refusal);
    if (refusal->reason == REASON(PAUSED))
        return arena_printf(arena, "allot resume %s", binding);
    if (refusal->reason == REASON(SOFT_LIMIT))
        return arena_printf(arena, "allot approve %s", binding);
    if (flag && (strcmp(refusal->pot, pot) != 0 || strchr(refusal->limit, '.')))
        return arena_printf(arena, "allot set %s %s", binding, flag);
    return NULL;
}

const char *ending_resume_command(const struct ending *ending, const char *pot, const char *rest,
                                  struct arena *arena)
{
    const Allot__Refusal *refusal = ending->refusal;
    const char *first = refusal ? preparation(arena, refusal, pot) : NULL;
    const char *flag = refusal && !first ? raising_flag(arena, refusal) : NULL;
    return arena_printf(arena, "%s%sallot run --resume %s %s%s%s", first ? first : "",
                        first ? " && " : "", shell_word(arena, pot), flag ? flag : "",
                        flag ? " " : "", rest);
}
