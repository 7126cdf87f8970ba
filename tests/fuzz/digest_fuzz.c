/* The two readers that take stored bytes without protobuf-c. A glance must agree with a full
 * unpacking, and a fact's indexes must be in bounds. */
#include "proto/names.h"
#include "server/query/digest.h"
#include "server/query/glance.h"

enum { WORDS = 3 };

static void read_as_facts(const uint8_t *data, size_t size)
{
    Row__Digest digest = {.n_words = WORDS, .facts = {size, (uint8_t *)data}};
    total_t sums[MEASURE_CALLS + 1] = {0};
    struct fact_reader reader = digest_read(&digest, G_N_ELEMENTS(sums));
    while (fact_next(&reader)) {
        sums_add_fact(sums, &reader.fact);
        for (size_t facet = 0; facet < FACET_END; facet++)
            g_assert(reader.fact.words[facet] < WORDS);
    }
}

static bool is_in_a(const char *path)
{
    return path && pot_path_within(path, "a");
}

static void read_as_entry(const uint8_t *data, size_t size, struct arena *arena)
{
    entry_concerns((struct slice){data, size}, UINT64_MAX, "a");
    const Allot__Entry *entry = arena_unpack(arena, &allot__entry__descriptor, data, size);
    const Allot__EntryDetail *detail = entry ? entry->detail : NULL;
    const Allot__Refusal *refusal = detail ? detail->refusal : NULL;
    const Allot__Warning *warning = detail ? detail->warning : NULL;
    if (!entry || (unsigned)entry->type >= 64 || entry->base.n_unknown_fields ||
        (detail && detail->base.n_unknown_fields) || (refusal && refusal->base.n_unknown_fields) ||
        (warning && warning->base.n_unknown_fields))
        return;

    bool concerns = is_in_a(entry->pot) || (refusal && is_in_a(refusal->pot)) ||
                    (warning && is_in_a(warning->pot));
    for (size_t i = 0; i < entry->n_budgets; i++)
        concerns |= is_in_a(entry->budgets[i]);
    uint8_t *packed = arena_alloc(arena, allot__entry__get_packed_size(entry));
    struct slice stored = {packed, allot__entry__pack(entry, packed)};
    g_assert(entry_concerns(stored, UINT64_C(1) << entry->type, "a") == concerns);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = sure_arena();
    read_as_facts(data, size);
    read_as_entry(data, size, &arena);
    arena_deinit(&arena);
    return 0;
}
