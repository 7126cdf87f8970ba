#include "server/query/journal.h"

#include "server/query/glance.h"
#include "server/query/page.h"

#include <inttypes.h>

/* Keeps one watcher that is far behind from holding up the others. */
enum { LOOK_MAX_ENTRIES = 200000 };

struct search {
    struct page page;
    uint64_t types;
    struct seq_range range;
    uint64_t newest_left;
};

Allot__Entry *journal_entry(struct query *query, struct slice value)
{
    Allot__Entry *entry = query_unpack(query, &query->arena, &allot__entry__descriptor, value);
    if (entry && !query->context.is_operator && entry->detail && entry->detail->refusal)
        entry->detail->refusal->remedy = NULL;
    return entry;
}

/* Moves the start of the range up to the oldest of the newest matches. */
static bool count_back(void *context, struct slice key, struct slice value)
{
    struct search *search = context;
    struct query *query = search->page.query;
    uint64_t seq = leading_number(key);
    if (seq < search->range.first)
        return false;
    if (entry_concerns(value, search->types, query->context.pot) && --search->newest_left == 0)
        search->range.first = seq;
    return search->newest_left && query_goes_on(query);
}

/* Moves the end of the range down if the page fills. */
static bool collect(void *context, struct slice key, struct slice value)
{
    struct search *search = context;
    struct query *query = search->page.query;
    uint64_t seq = leading_number(key);
    if (seq > search->range.last)
        return false;
    if (!entry_concerns(value, search->types, query->context.pot))
        return query_goes_on(query);

    Allot__Entry *entry = journal_entry(query, value);
    if (entry && page_add(&search->page, entry))
        return true;
    search->range.last = seq - 1;
    return false;
}

/* A reader who resumes must hear of it if entries that were meant for them are gone. */
static bool can_resume(struct query *query, uint64_t after, struct seq_range journal,
                       struct seq_range life)
{
    if (after > journal.last) {
        query_fail(query, ALLOT__STATUS__NOT_FOUND,
                   "The journal ends at entry %" PRIu64 ", before %" PRIu64
                   ". This is another ledger, or one restored from a backup.",
                   journal.last, after);
        query->reply.cursor = journal.last;
    } else if (after && MAX(after + 1, life.first) < MIN(journal.first, life.last + 1)) {
        query_fail(query, ALLOT__STATUS__NOT_FOUND,
                   "Entries %" PRIu64 " to %" PRIu64 " are past the journal's retention and have "
                   "been dropped. Go on after %" PRIu64 ".",
                   after + 1, journal.first - 1, journal.first - 1);
        query->reply.cursor = journal.first - 1;
    } else {
        return true;
    }
    query->reply.has_cursor = true;
    return false;
}

static void read_page(struct query *query, uint64_t after, bool newest, uint64_t max_entries)
{
    const Allot__ListEntries *list = query->request->log;
    struct seq_range journal = query_journal(query);
    struct seq_range life = query_pot_life(query, (struct seq_range){1, journal.last});
    if (!query_goes_on(query) || !can_resume(query, newest ? 0 : after, journal, life))
        return;

    uint64_t limit =
        list->has_limit && (list->limit || list->newest) ? list->limit : PAGE_MAX_ITEMS;
    struct search search = {
        page_new(query, limit),
        list->types ? list->types : UINT64_MAX,
        {MAX(MAX(life.first, journal.first), MIN(after, journal.last) + 1), life.last},
        limit};
    struct seq_range *range = &search.range;
    if (limit && range->first <= range->last) {
        if (newest)
            query_scan(query, TABLE_JOURNAL, NUMBER_KEY(range->last), SCAN_DOWN, count_back,
                       &search);
        if (range->last - range->first > max_entries)
            range->last = range->first + max_entries;
        query_scan(query, TABLE_JOURNAL, NUMBER_KEY(range->first), SCAN_UP, collect, &search);
    }
    if (!query_goes_on(query))
        return;
    query->reply.entries = search.page.items;
    query->reply.n_entries = search.page.count;
    query->reply.has_more = query->reply.more = range->last < life.last;
    query->reply.has_cursor = true;
    query->reply.cursor = query->reply.more ? range->last : journal.last;
}

void answer_log(struct query *query)
{
    read_page(query, query->request->log->after, query->request->log->newest, UINT64_MAX);
}

void journal_look(struct query *query)
{
    const Allot__ListEntries *list = query->request->log;
    if (query->reply.has_cursor)
        read_page(query, query->reply.cursor, false, LOOK_MAX_ENTRIES);
    else
        read_page(query, list->after, list->newest, LOOK_MAX_ENTRIES);
}
