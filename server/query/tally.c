#include "server/query/tally.h"

#include "server/query/breakdown.h"
#include "server/query/runs.h"

#include <string.h>

/* With the steps, runs and incidents, this keeps a reply within a frame. */
enum { BREAKDOWNS_MAX_BYTES = 3 << 20 };

/* What a word means to this report. Bit N, for a facet N: it passes that facet's filters. */
enum { WORD_IN_TREE = 1 << ALLOT__FACET__FACET_POT, WORD_IS_ROOT = 1 << 0 };

struct tally {
    struct report_frame frame;
    const Allot__ReportQuery *asked;
    struct periods periods;
    unsigned filtered; /* Facets, as a mask. */
    uint8_t *meanings; /* By word. */

    /* Each fact goes to one of these, and the steps join the total at the end. */
    total_t *total, *steps;
    size_t step;
    struct breakdown *breakdowns[GROUPINGS_MAX];
    struct runs *runs;
    uint64_t incidents[LATEST_MAX]; /* A ring. */
    size_t incident_count;
};

struct tally *tally_new(struct query *query, struct periods periods, size_t measure_count)
{
    struct tally *tally = g_new0(struct tally, 1);
    struct report_frame *frame = &tally->frame;
    *frame = (struct report_frame){query, sure_arena(), measure_count,
                                   .compares = periods.before_at < periods.from_at};
    tally->asked = query->request->report;
    tally->periods = periods;
    for (size_t i = 0; i < tally->asked->n_filters; i++)
        tally->filtered |= 1U << tally->asked->filters[i]->facet;
    tally->total = sums_new(frame, frame_periods(frame));
    tally->steps = sums_new(frame, tally->asked->n_steps_at);
    for (size_t i = 0; i < tally->asked->n_groupings; i++)
        tally->breakdowns[i] = breakdown_new(frame, tally->asked->groupings[i]);
    tally->runs = runs_new(frame);
    return tally;
}

void tally_free(struct tally *tally)
{
    for (size_t i = 0; i < tally->asked->n_groupings; i++)
        breakdown_free(tally->breakdowns[i]);
    runs_free(tally->runs);
    arena_deinit(&tally->frame.scratch);
    g_free(tally);
}

static uint8_t meaning_of(const struct tally *tally, const char *word)
{
    const struct query *query = tally->frame.query;
    uint8_t meaning = 0;
    if (query_covers(query, word))
        meaning = WORD_IN_TREE | (g_strcmp0(word, query->context.pot) == 0 ? WORD_IS_ROOT : 0);
    for (size_t i = 0; i < tally->asked->n_filters; i++) {
        if (strcmp(word, tally->asked->filters[i]->value) == 0)
            meaning |= 1U << tally->asked->filters[i]->facet;
    }
    return meaning;
}

static bool passes_filters(const struct tally *tally, const struct fact *fact)
{
    for (unsigned left = tally->filtered; left; left &= left - 1) {
        int facet = __builtin_ctz(left);
        if (!(tally->meanings[fact->words[facet]] >> facet & 1))
            return false;
    }
    return true;
}

/* Facts come nearly in order of time, so the step is almost always the last one used. */
static total_t *sums_at(struct tally *tally, int64_t at, enum report_period period)
{
    const int64_t *starts = tally->asked->steps_at;
    size_t count = tally->asked->n_steps_at;
    if (period == PERIOD_BEFORE || count == 0 || at < starts[0])
        return tally->total + period * tally->frame.measure_count;
    while (at < starts[tally->step])
        tally->step--;
    while (tally->step + 1 < count && at >= starts[tally->step + 1])
        tally->step++;
    return tally->steps + tally->step * tally->frame.measure_count;
}

/* A run has no labels of its own. Under filters it counts once something in it passes them. */
static void count_run(struct tally *tally, struct run *run, const struct fact *cause)
{
    run->counted = true;
    struct fact fact = {.values = {1, {MEASURE_RUNS_STARTED}, {1}}};
    memcpy(fact.words, cause->words, sizeof fact.words);
    sums_add_fact(sums_at(tally, run->started_at, run->period), &fact);
    for (size_t i = 0; i < tally->asked->n_groupings; i++) {
        const Allot__Grouping *grouping = tally->asked->groupings[i];
        if (grouping->n_by == 1 && grouping->by[0] == ALLOT__FACET__FACET_POT)
            breakdown_add(tally->breakdowns[i], &fact, run->period);
    }
}

static void add_to_run(struct tally *tally, const struct fact *fact)
{
    struct run *run = runs_find(tally->runs, fact);
    if (!run)
        return;
    if (!run->counted)
        count_run(tally, run, fact);
    run->exhausted |= (fact->flags & FACT_EXHAUSTED) != 0;
    sums_add_fact(run->sums, fact);
}

static void add_fact(struct tally *tally, const struct fact *fact, enum report_period period)
{
    if (fact->flags & FACT_INCIDENT && period == PERIOD_ASKED)
        tally->incidents[tally->incident_count++ % LATEST_MAX] = fact->seq;
    if (fact->values.count == 0)
        return;
    sums_add_fact(sums_at(tally, fact->at, period), fact);
    for (size_t i = 0; i < tally->asked->n_groupings; i++)
        breakdown_add(tally->breakdowns[i], fact, period);
    if (tally->asked->runs || tally->filtered)
        add_to_run(tally, fact);
}

static void take_fact(struct tally *tally, const struct fact *fact)
{
    uint8_t place = tally->meanings[fact->words[ALLOT__FACET__FACET_POT]];
    if (!(place & WORD_IN_TREE))
        return;
    if (fact->flags & FACT_RUN_ENDED)
        runs_end(tally->runs, fact);
    if (fact->at < tally->periods.before_at || fact->at >= tally->periods.to_at)
        return;

    enum report_period period = fact->at < tally->periods.from_at ? PERIOD_BEFORE : PERIOD_ASKED;
    if (fact->flags & FACT_RUN_STARTED) {
        struct run *run = runs_start(tally->runs, fact, period);
        if (!tally->filtered)
            count_run(tally, run, fact);
    } else if (!passes_filters(tally, fact)) {
        return;
    } else if (!(fact->flags & FACT_DRAWN) || place & WORD_IS_ROOT) {
        add_fact(tally, fact, period);
    } else if (fact->values.count) {
        for (size_t i = 0; i < tally->asked->n_groupings; i++)
            breakdown_add_drawn(tally->breakdowns[i], fact, period);
    }
}

void tally_add(struct tally *tally, const Row__Digest *digest, struct arena *arena)
{
    struct report_frame *frame = &tally->frame;
    frame->words = digest->words;
    frame->word_count = digest->n_words;
    frame->digest_arena = arena;
    tally->meanings = frame_word_table(frame, sizeof *tally->meanings);
    uint8_t any = 0;
    for (size_t i = 0; i < digest->n_words; i++)
        any |= tally->meanings[i] = meaning_of(tally, digest->words[i]);
    if (!(any & WORD_IN_TREE))
        return;

    for (size_t i = 0; i < tally->asked->n_groupings; i++)
        breakdown_next_digest(tally->breakdowns[i]);
    runs_next_digest(tally->runs);
    struct fact_reader reader = digest_read(digest, frame->measure_count);
    while (fact_next(&reader))
        take_fact(tally, &reader.fact);
}

void tally_finish(struct tally *tally, Allot__Report *report)
{
    struct report_frame *frame = &tally->frame;
    struct arena *arena = &frame->query->arena;
    report->steps_at = tally->asked->steps_at;
    report->n_steps_at = report->n_steps = tally->asked->n_steps_at;
    report->steps = arena_alloc(arena, report->n_steps * sizeof(Allot__Sums *));
    for (size_t i = 0; i < report->n_steps; i++) {
        const total_t *step = tally->steps + i * frame->measure_count;
        report->steps[i] = sums_message(frame, step);
        sums_add(frame, tally->total, step, 1);
    }
    report->total = group_message(frame, tally->total);

    report->n_breakdowns = tally->asked->n_groupings;
    report->breakdowns = arena_alloc(arena, report->n_breakdowns * sizeof(Allot__Breakdown *));
    for (size_t i = 0; i < report->n_breakdowns; i++)
        report->breakdowns[i] =
            breakdown_finish(tally->breakdowns[i], BREAKDOWNS_MAX_BYTES / report->n_breakdowns);
    runs_finish(tally->runs, tally->asked->runs, report);
}

uint64_t tally_incident(const struct tally *tally, size_t back)
{
    if (back >= MIN(tally->incident_count, LATEST_MAX))
        return 0;
    return tally->incidents[(tally->incident_count - 1 - back) % LATEST_MAX];
}
