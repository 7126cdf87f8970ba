/* The requests that can be granted money. */
#include "server/ledger/clock.h"
#include "server/ledger/holds.h"
#include "server/service/handlers.h"
#include "server/service/keys.h"
#include "server/service/prices.h"

#include <inttypes.h>

static bool check_ttl(struct job *job, bool given, uint64_t ttl_ms)
{
    return !given || (ttl_ms > 0 && ttl_ms <= AMOUNT_MAX) ||
           verdict_fail(&job->verdict, STATUS_INVALID,
                        "A ttl must be more than 0, and below 2^63 milliseconds.");
}

static bool check_reserve(struct job *job, const Allot__Reserve *reserve)
{
    if (reserve->wait_ms > WAIT_MAX_MS)
        return verdict_fail(&job->verdict, STATUS_INVALID,
                            "A request can wait for at most 24 hours.");
    return check_ttl(job, reserve->has_ttl_ms, reserve->ttl_ms) &&
           (!reserve->retry_class ||
            text_from_wire("A retry class", reserve->retry_class, WORD_MAX_BYTES, &job->verdict));
}

static uint64_t room_beside(const struct reach *reach, unsigned dimension,
                            const struct amounts *amounts)
{
    uint64_t room = judge_affordable(reach, dimension, false);
    return room == NO_LIMIT ? room : room - MIN(room, amounts_get(amounts, dimension));
}

static bool add_worst_case(struct job *job, const struct reach *reach, struct amounts *amounts)
{
    struct headroom headroom = {room_beside(reach, COST, amounts),
                                room_beside(reach, TOKENS, amounts)};
    Allot__Pricing *pricing = ARENA_MESSAGE(job->arena, allot__pricing);
    const char *message = NULL;
    Allot__Status status =
        prices_bound(job->service->prices, job->arena, job->request->reserve->call,
                     run_card_of(reach->pots[0]), headroom, pricing, &message);
    if (status != ALLOT__STATUS__OK &&
        (status != ALLOT__STATUS__UNPRICED || headroom.cost != NO_LIMIT))
        return job_fail_priced(job, status, message);
    job->pricing = pricing;
    return add_priced_call(amounts, pricing) ||
           verdict_fail(&job->verdict, STATUS_INVALID, "The call's worst case is above 2^63 - 1.");
}

static bool takes_more_than(uint32_t percent, const struct claim *claim, unsigned dimension)
{
    uint64_t room = judge_affordable(claim->reach, dimension, false);
    return room != NO_LIMIT &&
           (total_t)amounts_get(claim->amounts, dimension) * 100 > (total_t)room * percent;
}

static bool check_share(struct job *job, const struct claim *claim)
{
    uint32_t percent = job->request->reserve->max_share_percent;
    return !job->request->reserve->has_max_share_percent ||
           !(takes_more_than(percent, claim, COST) || takes_more_than(percent, claim, TOKENS)) ||
           verdict_fail(&job->verdict, STATUS_BUSY,
                        "The hold would take more than %" PRIu32 "%% of what is left.", percent);
}

static struct fingerprint fingerprint_of(struct job *job, const struct amounts *amounts)
{
    const Allot__Reserve *reserve = job->request->reserve;
    Allot__Reserve rest = ALLOT__RESERVE__INIT;
    rest.pot = "";
    rest.retry_class = reserve->retry_class;
    rest.call = reserve->call;
    rest.labels = keys_sorted_labels(job, reserve->labels, reserve->n_labels);
    rest.n_labels = reserve->n_labels;
    return keys_fingerprint(job, amounts, &rest);
}

static void show_grant(struct job *job, const struct hold *hold, const struct reach *reach,
                       const struct warnings *warnings)
{
    job_show_hold(job, hold);
    job_show_warnings(job, warnings);
    uint64_t retries_left =
        hold->retry_class ? judge_retries_left(reach, hold->retry_class) : NO_LIMIT;
    if (retries_left != NO_LIMIT)
        SET_FIELD(&job->reply, retries_left, retries_left);
    if (job->request->operation_case == ALLOT__REQUEST__OPERATION_RESERVE &&
        job->request->reserve->want_headroom)
        job_show_headroom(job, reach);
}

/* A hold that has settled must not read as a grant: it would pay for a second action. */
static bool grant_again(struct job *job, struct hold *hold)
{
    if (hold->state != HOLD_OPEN) {
        verdict_explain(&job->verdict, STATUS_CONFLICT,
                        "This request was granted as hold %" PRIu64 ", which has already %s.",
                        hold->id, hold_fate(hold->state));
        archive_drop_hold(hold);
        return false;
    }
    struct reach reach;
    struct warnings warnings;
    reach_of_hold(&reach, hold);
    incidents_find_warnings(&reach, hold->held[0], &warnings);
    job->pricing = hold_particulars(job->arena, hold)->pricing;
    show_grant(job, hold, &reach, &warnings);
    return true;
}

bool repeat_reserve(struct job *job)
{
    struct hold *hold = archive_find_hold(&job->service->archive, job->subject, &job->verdict);
    return hold && grant_again(job, hold);
}

static bool share(struct job *job, struct hold *hold)
{
    if (hold->state == HOLD_OPEN && !(hold->marks & MARK_SHARED)) {
        hold->marks |= MARK_SHARED;
        archive_save_hold(&job->service->archive, hold, true);
    }
    return grant_again(job, hold);
}

/* Always false. */
static bool refuse_or_queue(struct job *job, const struct claim *claim)
{
    const Allot__Request *request = job->request;
    int64_t now_ms = job->ledger->now.ledger_ms;
    /* From when it was first sent, so that sending it again does not lengthen the wait. */
    int64_t ends_ms =
        MIN(now_ms, request_time_ms(request->id)) + (int64_t)request->reserve->wait_ms;
    bool was_waiting = job->demands != NULL;
    if (job->verdict.status == STATUS_BUSY && job->may_wait &&
        (was_waiting || (ends_ms > now_ms && waiting_has_room(job)))) {
        judge_note_shortage(job->ledger, claim);
        if (!was_waiting)
            waiting_add(job, ends_ms);
        /* With a key, it can come to share a hold without any money becoming free. */
        if (!request->reserve->key)
            demands_of_claim(job->demands, claim);
        job->answered_later = true;
        return false;
    }
    if (!request->reserve->tentative)
        incidents_note_refusal(job->ledger, claim->reach->pots[0], claim->amounts, &job->verdict);
    if (request->reserve->want_headroom)
        job_show_headroom(job, claim->reach);
    return false;
}

static struct hold *open_hold(struct job *job, const struct claim *claim,
                              Row__Particulars *particulars)
{
    const Allot__Reserve *reserve = job->request->reserve;
    struct hold *hold = holds_draft(job->ledger, claim->reach, claim->amounts);
    hold->owner = authority_owner(&job->caller);
    hold->retry_class = g_strdup(reserve->retry_class);
    hold->marks = job->pricing && job->pricing->unpriced ? MARK_UNPRICED : 0;
    particulars->pricing = job->pricing;
    hold_set_particulars(hold, particulars);

    struct warnings warnings;
    holds_open(job->ledger, hold, reserve->has_ttl_ms ? reserve->ttl_ms : HOLD_DEFAULT_TTL_MS,
               claim->reach, &warnings);
    show_grant(job, hold, claim->reach, &warnings);
    return hold;
}

bool handle_reserve(struct job *job)
{
    const Allot__Reserve *reserve = job->request->reserve;
    Row__Particulars particulars = ROW__PARTICULARS__INIT;
    particulars.labels = reserve->labels;
    particulars.n_labels = reserve->n_labels;
    particulars.key = reserve->key;
    struct amounts amounts;
    struct pot *pot = job_pot(job, reserve->pot, RIGHT_SPEND);
    if (!pot || !job_amounts(job, reserve->amounts, reserve->n_amounts, &amounts) ||
        !check_reserve(job, reserve) || !keys_check(job, &particulars))
        return false;
    if (reserve->retry_class && !amounts_get(&amounts, RETRIES))
        amounts_set(&amounts, RETRIES, 1);

    struct fingerprint fingerprint;
    struct hold *hold;
    if (reserve->key) {
        fingerprint = fingerprint_of(job, &amounts);
        if (!keys_find(job, pot, reserve->key, &fingerprint, &hold))
            return false;
        if (hold)
            return share(job, hold);
    }

    struct reach reach;
    reach_of_pot(&reach, job->ledger, pot);
    clock_turn_windows(job->ledger, &reach);
    if (reserve->call && !add_worst_case(job, &reach, &amounts))
        return false;
    struct claim claim = {
        .reach = &reach, .amounts = &amounts, .retry_class = reserve->retry_class};
    if (!judge(&claim, &job->verdict))
        return refuse_or_queue(job, &claim);
    if (!check_share(job, &claim))
        return false;
    hold = open_hold(job, &claim, &particulars);
    if (reserve->key)
        keys_remember(job, hold, reserve->key, &fingerprint);
    return true;
}

static bool extend(struct job *job, struct hold *hold)
{
    const Allot__Extend *request = job->request->extend;
    struct amounts totals;
    struct warnings warnings;
    if (!job_amounts(job, request->amounts, request->n_amounts, &totals) ||
        !check_ttl(job, request->has_ttl_ms, request->ttl_ms))
        return false;
    if (job->caller.pot_closed && !judge_open(hold->pot, &job->verdict))
        return false;
    uint64_t ttl_ms = request->has_ttl_ms || totals.named ? request->ttl_ms : HOLD_DEFAULT_TTL_MS;
    if (!holds_extend(job->ledger, hold, &totals, ttl_ms, &warnings, &job->verdict))
        return false;
    job_show_hold(job, hold);
    job_show_warnings(job, &warnings);
    return true;
}

bool handle_extend(struct job *job)
{
    struct hold *hold = job_hold(job, job->request->extend->hold);
    bool extended = hold && extend(job, hold);
    archive_drop_hold(hold);
    return extended;
}

bool handle_headroom(struct job *job)
{
    struct pot *pot = job_pot(job, job->request->headroom->pot, RIGHT_BALANCE);
    if (!pot)
        return false;
    struct reach reach;
    struct warnings warnings;
    reach_of_pot(&reach, job->ledger, pot);
    clock_turn_windows(job->ledger, &reach);
    incidents_find_warnings(&reach, ~(dimension_set)0, &warnings);
    job_show_headroom(job, &reach);
    job_show_warnings(job, &warnings);
    job_show_pot(job, pot);
    SET_NONZERO(&job->reply, cost_is_capped, reach_limits(&reach, COST));
    return true;
}
