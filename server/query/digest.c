#include "server/query/digest.h"

#include "server/query/glance.h"

#include <string.h>

struct maker {
    struct query *query;
    struct arena *arena;
    struct arena scratch;
    struct dimension_list dimensions;
    uint64_t last_seq;

    GHashTable *indexes; /* Of each word, plus one. */
    GPtrArray *words;
    GByteArray *facts;
    Row__Span span;
    uint64_t previous_seq;
    int64_t previous_at;
};

struct seq_range block_range(uint64_t block, struct seq_range range)
{
    return (struct seq_range){MAX(range.first, block * BLOCK_ENTRIES),
                              MIN(range.last, (block + 1) * BLOCK_ENTRIES - 1)};
}

static size_t word_index(struct maker *maker, const char *word)
{
    size_t known = GPOINTER_TO_SIZE(g_hash_table_lookup(maker->indexes, word));
    if (known)
        return known - 1;
    char *copy = arena_strdup(maker->arena, word);
    g_ptr_array_add(maker->words, copy);
    g_hash_table_insert(maker->indexes, copy, GSIZE_TO_POINTER(maker->words->len));
    return maker->words->len - 1;
}

/* The mirror of fact_next. */
static void write_fact(void *context, const struct fact *fact, const char *const *facets)
{
    struct maker *maker = context;
    uint8_t bytes[(4 + FACET_END + 2 * MEASURES_MAX) * VARINT_MAX_BYTES];
    uint8_t *end = varint_write(bytes, fact->flags);
    end = varint_write(end, fact->seq - maker->previous_seq);
    end = varint_write(end, (uint64_t)fact->at - (uint64_t)maker->previous_at);
    for (size_t facet = ALLOT__FACET__FACET_POT; facet < FACET_END; facet++)
        end = varint_write(end, word_index(maker, facets[facet]));
    end = varint_write(end, fact->values.count);
    for (size_t i = 0; i < fact->values.count; i++) {
        end = varint_write(end, fact->values.measures[i]);
        end = varint_write(end, fact->values.values[i]);
    }
    g_byte_array_append(maker->facts, bytes, end - bytes);

    maker->previous_seq = fact->seq;
    maker->previous_at = fact->at;
    maker->span.earliest_at = MIN(maker->span.earliest_at, fact->at);
    maker->span.latest_at = MAX(maker->span.latest_at, fact->at);
}

static bool visit_entry(void *context, struct slice key, struct slice value)
{
    struct maker *maker = context;
    if (leading_number(key) > maker->last_seq)
        return false;
    if (!entry_concerns(value, fact_entry_types(), NULL))
        return true;
    arena_reset(&maker->scratch);
    const Allot__Entry *entry =
        query_unpack(maker->query, &maker->scratch, &allot__entry__descriptor, value);
    if (entry)
        facts_of_entry(entry, maker->dimensions, write_fact, maker);
    return entry != NULL;
}

static void *keep(struct arena *arena, const void *data, size_t bytes)
{
    return bytes ? memcpy(arena_alloc(arena, bytes), data, bytes) : NULL;
}

struct digest digest_make(struct query *query, struct arena *arena,
                          struct dimension_list dimensions, struct seq_range range)
{
    g_autoptr(GHashTable) indexes = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_autoptr(GByteArray) facts = g_byte_array_new();
    struct maker maker = {query, arena, sure_arena(),           dimensions, range.last, indexes,
                          words, facts, .span = ROW__SPAN__INIT};
    maker.span.earliest_at = INT64_MAX;
    maker.span.latest_at = INT64_MIN;
    query_scan(query, TABLE_JOURNAL, NUMBER_KEY(range.first), SCAN_UP, visit_entry, &maker);
    arena_deinit(&maker.scratch);

    Row__Digest *row = ARENA_MESSAGE(arena, row__digest);
    row->words = keep(arena, words->pdata, words->len * sizeof(char *));
    row->n_words = words->len;
    row->facts = (ProtobufCBinaryData){facts->len, keep(arena, facts->data, facts->len)};
    return (struct digest){maker.span, row};
}

struct fact_reader digest_read(const Row__Digest *digest, size_t measure_count)
{
    const uint8_t *facts = digest->facts.data;
    return (struct fact_reader){.bytes = {facts, facts ? facts + digest->facts.len : NULL},
                                .word_count = digest->n_words,
                                .measure_count = measure_count};
}
