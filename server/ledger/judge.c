#include "server/ledger/judge.h"

/* A walk up a reach in one dimension.
 *
 * An amount drawn at the bottom first uses up what the allocations on the way have set aside, and
 * only the rest lowers a pot's `remaining`. That much is the `cover`. */
struct climb {
    const struct reach *reach;
    unsigned dimension;
    total_t cover;
    /* The same once all holds are released and the leased pots off this reach have closed. */
    total_t later_cover;
    total_t kept_firm; /* What the next ancestor's `firm` lacks, as pots on the reach stay open. */
};

/* What one pot has room for. */
struct room {
    total_t now, later;
    total_t cover;
};

static total_t firm_kept_by_budgets(const struct climb *climb, const struct pot *parent)
{
    const struct reach *reach = climb->reach;
    total_t kept = 0;
    for (size_t i = 0; reach->named_count && i < reach->count; i++) {
        const struct meter *meter = pot_read(reach->pots[i], climb->dimension);
        if (reach->named[i] && reach->pots[i]->parent == parent)
            kept += meter->firm - meter->firm_passed_up;
    }
    return kept;
}

/* Call it for each index in turn. False if that pot has no limit. */
static bool climb_to(struct climb *climb, size_t index, struct room *room)
{
    const struct pot *pot = climb->reach->pots[index];
    const struct meter *meter = pot_read(pot, climb->dimension);
    struct climb aside = {0};
    total_t firm = meter->firm;
    if (climb->reach->named[index])
        climb = &aside;
    else
        firm += climb->kept_firm + firm_kept_by_budgets(climb, pot);

    climb->kept_firm = firm - meter->firm_passed_up;
    if (meter->limit == NO_LIMIT)
        return false;

    total_t unspent = (total_t)meter->limit - meter->spent;
    total_t free_now = at_least_zero(meter_remaining(meter));
    total_t free_later = at_least_zero(unspent - firm);
    room->cover = climb->cover;
    room->now = MIN(unspent - meter->held, climb->cover + free_now);
    room->later = MIN(unspent, climb->later_cover + free_later);
    if (pot_sets_aside(pot, meter)) {
        climb->cover += free_now;
        climb->later_cover += free_later;
        climb->kept_firm += free_later;
    }
    return true;
}

uint64_t judge_affordable(const struct reach *reach, unsigned dimension, bool approved)
{
    struct climb climb = {.reach = reach, .dimension = dimension};
    total_t most = NO_LIMIT;
    for (size_t i = 0; i < reach->count; i++) {
        const struct meter *meter = pot_read(reach->pots[i], dimension);
        struct room room;
        if (climb_to(&climb, i, &room))
            most = MIN(most, room.now);
        if (!approved && meter_soft(meter) < AMOUNT_MAX)
            most = MIN(most, meter_soft(meter) - meter->spent - meter->held);
    }
    return (uint64_t)at_least_zero(most);
}

/* The gravest refusal so far. */
struct finding {
    struct verdict *verdict;
    size_t index;
};

static int gravity(enum status status)
{
    return status == STATUS_EXHAUSTED        ? 3
           : status == STATUS_NEEDS_APPROVAL ? 2
                                             : status == STATUS_BUSY;
}

static void find(struct finding *finding, size_t index, enum status status, struct refusal refusal)
{
    int worse = gravity(status) - gravity(finding->verdict->status);
    if (worse > 0 || (worse == 0 && index < finding->index)) {
        finding->index = index;
        verdict_refuse(finding->verdict, status, refusal);
    }
}

static struct refusal over(enum reason reason, struct pot *pot, unsigned dimension, uint64_t amount)
{
    const struct meter *meter = pot_read(pot, dimension);
    struct setting setting = {SETTING_MAX, dimension, meter->limit, NULL};
    if (reason == REASON_SOFT_LIMIT)
        setting = (struct setting){SETTING_SOFT, dimension, meter_soft(meter), NULL};
    return (struct refusal){.reason = reason,
                            .pot = pot,
                            .setting = setting,
                            .used = meter->spent + meter->held,
                            .requested = amount};
}

static void judge_dimension(const struct claim *claim, unsigned dimension, struct finding *finding)
{
    uint64_t amount = claim->amounts->values[dimension];
    struct climb climb = {.reach = claim->reach, .dimension = dimension};
    for (size_t i = 0; i < claim->reach->count; i++) {
        struct pot *pot = claim->reach->pots[i];
        const struct meter *meter = pot_read(pot, dimension);
        if (!claim->approved && meter_soft(meter) < AMOUNT_MAX &&
            meter->spent + meter->held + amount > meter_soft(meter))
            find(finding, i, STATUS_NEEDS_APPROVAL,
                 over(REASON_SOFT_LIMIT, pot, dimension, amount));

        struct room room;
        if (!climb_to(&climb, i, &room))
            continue;
        if (amount <= room.now) {
            if (pot->wanted & ONLY(dimension) && amount > room.cover)
                find(finding, i, STATUS_BUSY, over(REASON_QUEUED, pot, dimension, amount));
        } else if (amount <= room.later) {
            find(finding, i, STATUS_BUSY, over(REASON_HELD, pot, dimension, amount));
        } else {
            enum reason reason =
                meter->spent + amount > meter->limit ? REASON_LIMIT : REASON_ALLOCATED;
            find(finding, i, STATUS_EXHAUSTED, over(reason, pot, dimension, amount));
        }
    }
}

bool judge_open(struct pot *pot, struct verdict *verdict)
{
    if (!pot->closed_by)
        return verdict_ok(verdict);
    struct pot *cause = pot;
    while (cause->closed_by == CLOSED_BY_PARENT && cause->parent)
        cause = cause->parent;
    if (cause->closed_by != CLOSED_BY_DEADLINE || pot_deadline_at(cause) == NEVER)
        return verdict_refuse(verdict, STATUS_EXHAUSTED,
                              (struct refusal){.reason = REASON_CLOSED, .pot = pot});
    struct setting limit = {.type = SETTING_WALL_TIME,
                            .value = pot_setting(cause, SETTING_WALL_TIME)};
    return verdict_refuse(
        verdict, STATUS_EXHAUSTED,
        (struct refusal){.reason = REASON_DEADLINE, .pot = cause, .setting = limit});
}

/* What stops a pot from granting anything at all. */
static bool judge_state(struct pot *pot, const struct amounts *amounts, struct verdict *verdict)
{
    if (pot->closed_by)
        return judge_open(pot, verdict);
    if (pot->paused)
        return verdict_refuse(verdict, STATUS_EXHAUSTED,
                              (struct refusal){.reason = REASON_PAUSED, .pot = pot});
    for (unsigned d = COST; d <= TIME && d < pot->meter_count; d++) {
        const struct meter *meter = &pot->meters[d];
        if (meter->limit != NO_LIMIT && meter->spent > 0 && meter->spent >= meter->limit)
            return verdict_refuse(verdict, STATUS_EXHAUSTED,
                                  over(REASON_LIMIT, pot, d, amounts_get(amounts, d)));
    }
    return true;
}

/* The limit on a class and its use, as the refusal of one more. */
static struct refusal retry_use(struct pot *pot, const char *retry_class)
{
    struct setting limit = {.type = SETTING_RETRY, .name = retry_class};
    const struct setting *listed = settings_find(&pot->settings, limit);
    const struct tally *tally = pot_tally(pot, retry_class);
    limit.value = listed ? listed->value : 0;
    bool spent = !tally || tally->spent >= limit.value;
    return (struct refusal){.reason = spent ? REASON_LIMIT : REASON_HELD,
                            .pot = pot,
                            .setting = limit,
                            .used = tally ? tally->spent + tally->held : 0,
                            .requested = 1};
}

static void judge_retry(const struct claim *claim, struct finding *finding)
{
    for (size_t i = 0; i < claim->reach->count; i++) {
        if (!claim->reach->pots[i]->limits_retries)
            continue;
        struct refusal use = retry_use(claim->reach->pots[i], claim->retry_class);
        if (use.used >= use.setting.value)
            find(finding, i, use.reason == REASON_LIMIT ? STATUS_EXHAUSTED : STATUS_BUSY, use);
    }
}

bool judge(const struct claim *claim, struct verdict *verdict)
{
    const struct reach *reach = claim->reach;
    struct finding finding = {.verdict = verdict};
    verdict_ok(verdict);
    while (finding.index < reach->count &&
           judge_state(reach->pots[finding.index], claim->amounts, verdict))
        finding.index++;
    if (claim->retry_class)
        judge_retry(claim, &finding);
    FOR_EACH_DIMENSION (d, amounts_above_zero(claim->amounts))
        judge_dimension(claim, d, &finding);
    if (verdict->status == STATUS_OK)
        return true;

    struct refusal *refusal = &verdict->refusal;
    bool about_an_amount = refusal->reason != REASON_CLOSED && refusal->reason != REASON_PAUSED &&
                           refusal->reason != REASON_QUEUED &&
                           refusal->setting.type <= SETTING_SOFT;
    if (about_an_amount)
        refusal->affordable = judge_affordable(reach, refusal->setting.dimension, claim->approved);
    refusal->asker = reach->pots[0];
    return false;
}

void judge_headroom(const struct reach *reach, struct amounts *headroom)
{
    struct verdict verdict = {0};
    unsigned dimensions = 0;
    bool stopped = false;
    headroom->named = 0;
    for (size_t i = 0; i < reach->count; i++) {
        stopped |= !judge_state(reach->pots[i], headroom, &verdict);
        dimensions = MAX(dimensions, reach->pots[i]->meter_count);
    }
    for (unsigned d = 0; d < dimensions; d++) {
        uint64_t most = judge_affordable(reach, d, false);
        if (most != NO_LIMIT)
            amounts_set(headroom, d, stopped ? 0 : most);
    }
}

uint64_t judge_retries_left(const struct reach *reach, const char *retry_class)
{
    total_t left = judge_affordable(reach, RETRIES, true);
    for (size_t i = 0; i < reach->count; i++) {
        if (reach->pots[i]->limits_retries) {
            struct refusal use = retry_use(reach->pots[i], retry_class);
            left = MIN(left, at_least_zero(use.setting.value - use.used));
        }
    }
    return (uint64_t)left;
}

void judge_note_shortage(struct ledger *ledger, const struct claim *claim)
{
    FOR_EACH_DIMENSION (d, amounts_above_zero(claim->amounts)) {
        struct climb climb = {.reach = claim->reach, .dimension = d};
        for (size_t i = 0; i < claim->reach->count; i++) {
            struct pot *pot = claim->reach->pots[i];
            struct room room;
            if (!climb_to(&climb, i, &room) || claim->amounts->values[d] <= room.now)
                continue;
            if (!pot->wanted)
                g_ptr_array_add(ledger->wanted, pot);
            pot->wanted |= ONLY(d);
        }
    }
}

void judge_forget_shortages(struct ledger *ledger)
{
    for (unsigned i = 0; i < ledger->wanted->len; i++)
        ((struct pot *)ledger->wanted->pdata[i])->wanted = 0;
    g_ptr_array_set_size(ledger->wanted, 0);
}
