/* A stretch of the journal as facts, packed about a tenth as large and much quicker to add up.
 * Nothing is rounded or merged, so a report reads the same from a stored digest as from one that it
 * makes on the spot. Block N is the entries from N * BLOCK_ENTRIES to just before the next block.
 */
#pragma once

#include "digests.pb-c.h"
#include "server/query/facts.h"
#include "server/query/varint.h"

enum { BLOCK_ENTRIES = 4096 };

struct digest {
    Row__Span span; /* Earliest is past latest if there are no facts. */
    Row__Digest *row;
};

/* A digest's rows are under its block's number and one of these. */
enum digest_part { DIGEST_SPAN, DIGEST_FACTS };

/* The part of a block that lies within `range`. */
struct seq_range block_range(uint64_t block, struct seq_range range);

struct digest digest_make(struct query *query, struct arena *arena,
                          struct dimension_list dimensions, struct seq_range range);

struct fact_reader {
    struct reader bytes;
    size_t word_count, measure_count;
    struct fact fact;
};

struct fact_reader digest_read(const Row__Digest *digest, size_t measure_count);

/* Moves to the next fact. It is inline because a report spends most of its time here. Indexes are
 * kept in bounds whatever the bytes are. */
static inline bool fact_next(struct fact_reader *reader)
{
    struct reader bytes = reader->bytes;
    struct fact *fact = &reader->fact;
    if (bytes.next >= bytes.end || reader->word_count == 0)
        return false;
    fact->flags = varint_read(&bytes);
    fact->seq += varint_read(&bytes);
    fact->at = (int64_t)((uint64_t)fact->at + varint_read(&bytes));
    for (size_t facet = ALLOT__FACET__FACET_POT; facet < FACET_END; facet++) {
        uint64_t word = varint_read(&bytes);
        fact->words[facet] = word < reader->word_count ? word : 0;
    }
    uint64_t count = varint_read(&bytes);
    fact->values.count = count = MIN(count, MEASURES_MAX);
    for (size_t i = 0; i < count; i++) {
        uint64_t measure = varint_read(&bytes);
        fact->values.measures[i] = measure < reader->measure_count ? measure : 0;
        fact->values.values[i] = varint_read(&bytes);
    }
    reader->bytes = bytes;
    return true;
}
