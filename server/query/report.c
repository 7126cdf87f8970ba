/* Answers a report: checks what it asks, and feeds the tally with the digests of its periods. */
#include "proto/names.h"
#include "server/query/journal.h"
#include "server/query/page.h"
#include "server/query/tally.h"

/* Some 140,000 years, which leaves room to subtract. */
#define TIME_MAX_MS (INT64_C(1) << 52)

static bool is_facet(Allot__Facet facet)
{
    return facet >= ALLOT__FACET__FACET_POT && (int)facet < FACET_END;
}

static const char *grouping_check(const Allot__Grouping *grouping)
{
    unsigned seen = 0;
    for (size_t i = 0; i < grouping->n_by; i++) {
        if (!is_facet(grouping->by[i]) || seen >> grouping->by[i] & 1)
            return "A grouping names an unknown facet, or one facet twice.";
        seen |= 1U << grouping->by[i];
    }
    return seen ? NULL : "A grouping needs a facet.";
}

static const char *filter_check(const Allot__Filter *filter)
{
    if (!is_facet(filter->facet) || filter->facet == ALLOT__FACET__FACET_POT)
        return "A filter is on agent, role, provider, model or status.";
    if (filter->facet == ALLOT__FACET__FACET_STATUS) {
        for (size_t i = 0; i < CHARGE_STATUS_COUNT; i++) {
            if (g_str_equal(filter->value, charge_status_names[i]))
                return NULL;
        }
        return "A status is ok, failed, estimated, released, adjusted or refused.";
    }
    return NULL;
}

static const char *report_check(const Allot__ReportQuery *asked)
{
    if (asked->n_groupings > GROUPINGS_MAX || asked->n_filters > FILTERS_MAX)
        return "A report takes at most 8 groupings and 64 filters.";
    if (asked->n_steps_at > STEPS_MAX || MAX(asked->runs, asked->incidents) > LATEST_MAX)
        return "A report gives at most 2,000 steps, 200 runs and 200 incidents.";
    if (asked->has_from_at && asked->has_last_ms)
        return "A period has a start or a length, not both.";
    if (asked->from_at < 0 || asked->to_at < 0 || MAX(asked->from_at, asked->to_at) > TIME_MAX_MS ||
        asked->last_ms > TIME_MAX_MS)
        return "The period is before 1970 or too far off.";
    if ((asked->has_from_at && asked->has_to_at && asked->from_at >= asked->to_at) ||
        (asked->has_last_ms && asked->last_ms == 0))
        return "The period must end after it starts.";

    const char *problem = NULL;
    for (size_t i = 1; i < asked->n_steps_at; i++) {
        if (asked->steps_at[i] <= asked->steps_at[i - 1])
            problem = "The steps must ascend.";
    }
    for (size_t i = 0; i < asked->n_groupings && !problem; i++)
        problem = grouping_check(asked->groupings[i]);
    for (size_t i = 0; i < asked->n_filters && !problem; i++)
        problem = filter_check(asked->filters[i]);
    return problem;
}

/* An open end also takes in entries stamped later than now, by a clock since set back. */
static struct periods choose_periods(const struct query *query, Allot__Report *report)
{
    const Allot__ReportQuery *asked = query->request->report;
    report->has_to_at = true;
    report->to_at = asked->has_to_at ? asked->to_at : query->context.wall_ms;
    report->has_from_at = asked->has_from_at || asked->has_last_ms;
    report->from_at = asked->has_last_ms ? report->to_at - (int64_t)asked->last_ms : asked->from_at;

    struct periods periods = {INT64_MIN, INT64_MIN, asked->has_to_at ? asked->to_at : INT64_MAX};
    if (report->has_from_at)
        periods.before_at = periods.from_at = report->from_at;
    if (report->has_from_at && asked->compare)
        periods.before_at -= MAX(0, report->to_at - report->from_at);
    return periods;
}

static void name_measures(struct query *query, struct dimension_list dimensions,
                          Allot__Report *report)
{
    report->n_measures = MEASURE_FIRST_DIMENSION + dimensions.count;
    report->measures = arena_alloc(&query->arena, report->n_measures * sizeof(char *));
    for (size_t i = 0; i < MEASURE_FIRST_DIMENSION; i++)
        report->measures[i] = (char *)measure_names[i];
    for (size_t i = 0; i < dimensions.count; i++)
        report->measures[MEASURE_FIRST_DIMENSION + i] = (char *)dimensions.names[i];
}

static Allot__Entry *entry_at(struct query *query, uint64_t seq)
{
    struct slice value;
    if (snapshot_get(query->snapshot, TABLE_JOURNAL, NUMBER_KEY(seq), &value) == STORE_FOUND)
        return journal_entry(query, value);
    query_damaged(query);
    return NULL;
}

/* NULL if the block has nothing in the periods. */
static const Row__Digest *load_digest(struct query *query, struct arena *arena,
                                      struct dimension_list dimensions, struct periods periods,
                                      uint64_t block, struct seq_range journal)
{
    const Row__Span *span = query_row(query, arena, &row__span__descriptor, TABLE_SUMS,
                                      NUMBER_PAIR_KEY(block, DIGEST_SPAN));
    if (span && (span->latest_at < periods.before_at || span->earliest_at >= periods.to_at))
        return NULL;
    bool partly_dropped = journal.first > MAX(1, block * BLOCK_ENTRIES);
    const Row__Digest *stored = span && !partly_dropped
                                    ? query_row(query, arena, &row__digest__descriptor, TABLE_SUMS,
                                                NUMBER_PAIR_KEY(block, DIGEST_FACTS))
                                    : NULL;
    return stored ? stored : digest_make(query, arena, dimensions, block_range(block, journal)).row;
}

static void note_history(struct query *query, struct periods periods, struct seq_range journal,
                         struct seq_range life, Allot__Report *report)
{
    uint64_t first = MAX(life.first, journal.first);
    const Allot__Entry *oldest = first <= journal.last ? entry_at(query, first) : NULL;
    report->has_first_at = oldest != NULL;
    report->first_at = oldest ? oldest->at : 0;
    report->has_trimmed = report->trimmed =
        life.first < journal.first && (!oldest || periods.before_at <= oldest->at);
}

/* Latest first. */
static struct page list_incidents(struct query *query, const struct tally *tally)
{
    struct page page = page_new(query, LATEST_MAX);
    for (size_t back = 0; back < query->request->report->incidents; back++) {
        uint64_t seq = tally_incident(tally, back);
        Allot__Entry *entry = seq ? entry_at(query, seq) : NULL;
        if (!entry || !page_add(&page, entry))
            break;
    }
    return page;
}

void answer_report(struct query *query)
{
    const char *problem = report_check(query->request->report);
    if (problem) {
        query_fail(query, ALLOT__STATUS__INVALID, "%s", problem);
        return;
    }
    Allot__Report *report = ARENA_MESSAGE(&query->arena, allot__report);
    report->pot = (char *)query->context.pot;
    struct periods periods = choose_periods(query, report);
    struct dimension_list dimensions = query_dimensions(query);
    name_measures(query, dimensions, report);
    struct seq_range journal = query_journal(query);
    struct seq_range life = query_pot_life(query, (struct seq_range){1, journal.last});
    note_history(query, periods, journal, life, report);

    struct tally *tally = tally_new(query, periods, report->n_measures);
    struct arena arena = sure_arena();
    for (uint64_t block = MAX(life.first, journal.first) / BLOCK_ENTRIES;
         block <= life.last / BLOCK_ENTRIES && query_goes_on(query); block++) {
        const Row__Digest *digest = load_digest(query, &arena, dimensions, periods, block, journal);
        if (digest)
            tally_add(tally, digest, &arena);
        arena_reset(&arena);
    }
    arena_deinit(&arena);
    tally_finish(tally, report);
    struct page incidents = list_incidents(query, tally);
    tally_free(tally);

    if (!query_goes_on(query))
        return;
    query->reply.report = report;
    query->reply.entries = incidents.items;
    query->reply.n_entries = incidents.count;
    query->reply.has_more = query->reply.more = false;
    query->reply.has_cursor = true;
    query->reply.cursor = journal.last;
}
