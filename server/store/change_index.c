#include "server/store/change_index.h"

#include <stdlib.h>
#include <xxhash.h>

enum { FIRST_SLOTS = 256 };

struct index_slot {
    uint64_t hash; /* 0 in a free slot. */
    size_t offset;
};

static uint64_t key_hash(enum table table, struct slice key)
{
    /* Callers choose some keys, and must not be able to make them collide. */
    static gsize seed;
    if (g_once_init_enter(&seed))
        g_once_init_leave(&seed, g_random_int() | 1);
    return XXH3_64bits_withSeed(key.data, key.size, seed + table) | 1ULL << 63;
}

/* The key's slot, or the free one where it belongs. */
static struct index_slot *probe(const struct change_index *index, const struct changes *changes,
                                enum table table, struct slice key, uint64_t hash)
{
    for (size_t at = hash;; at++) {
        struct index_slot *slot = &index->slots[at & (index->capacity - 1)];
        if (slot->hash == 0)
            return slot;
        if (slot->hash == hash) {
            struct change change;
            changes_read(changes, slot->offset, &change);
            if (change.table == table && key_compare(change.key, key) == 0)
                return slot;
        }
    }
}

static void grow(struct change_index *index)
{
    size_t capacity = MAX(FIRST_SLOTS, 2 * index->capacity);
    struct index_slot *slots = g_new0(struct index_slot, capacity);
    for (size_t i = 0; i < index->capacity; i++) {
        if (index->slots[i].hash == 0)
            continue;
        size_t at = index->slots[i].hash;
        while (slots[at & (capacity - 1)].hash != 0)
            at++;
        slots[at & (capacity - 1)] = index->slots[i];
    }
    g_free(index->slots);
    index->slots = slots;
    index->capacity = capacity;
}

bool change_index_add(struct change_index *index, const struct changes *changes, size_t offset)
{
    if (2 * index->count >= index->capacity)
        grow(index);
    struct change change;
    changes_read(changes, offset, &change);
    uint64_t hash = key_hash(change.table, change.key);
    struct index_slot *slot = probe(index, changes, change.table, change.key, hash);
    bool is_new = slot->hash == 0;
    index->count += is_new;
    *slot = (struct index_slot){hash, offset};
    return is_new;
}

bool change_index_find(const struct change_index *index, const struct changes *changes,
                       enum table table, struct slice key, struct change *change)
{
    if (index->count == 0)
        return false;
    const struct index_slot *slot = probe(index, changes, table, key, key_hash(table, key));
    if (slot->hash != 0)
        changes_read(changes, slot->offset, change);
    return slot->hash != 0;
}

void change_index_clear(struct change_index *index)
{
    if (index->count > 0)
        memset(index->slots, 0, index->capacity * sizeof *index->slots);
    index->count = 0;
}

void change_index_deinit(struct change_index *index)
{
    g_free(index->slots);
    *index = (struct change_index){0};
}

static int compare_sorted(const void *first, const void *second, void *changes)
{
    const struct sorted_change *a = first, *b = second;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    struct change left, right;
    changes_read(changes, a->offset, &left);
    changes_read(changes, b->offset, &right);
    return key_compare(left.key, right.key);
}

static bool ascends(const struct sorted_table *table, const struct changes *changes)
{
    for (size_t i = 1; i < table->count; i++)
        if (compare_sorted(&table->items[i - 1], &table->items[i], (void *)changes) >= 0)
            return false;
    return true;
}

static void keep_latest(struct sorted_table *table, const struct changes *changes,
                        struct change_index *seen)
{
    size_t first_kept = table->count;
    for (size_t i = table->count; i-- > 0;)
        if (change_index_add(seen, changes, table->items[i].offset))
            table->items[--first_kept] = table->items[i];
    table->count -= first_kept;
    memmove(table->items, table->items + first_kept, table->count * sizeof *table->items);
    change_index_clear(seen);
}

static void collect(struct sorted_table *table, struct sorted_change item)
{
    if (table->count == table->capacity) {
        table->capacity = MAX(FIRST_SLOTS, 2 * table->capacity);
        table->items = g_renew(struct sorted_change, table->items, table->capacity);
    }
    table->items[table->count++] = item;
}

size_t changes_sort(const struct changes *changes, size_t offset, bool stop_at_trim,
                    struct sorted_changes *sorted)
{
    for (int i = 0; i < TABLE_COUNT; i++)
        sorted->tables[i].count = 0;
    while (offset < changes->size) {
        struct change change;
        size_t next = changes_read(changes, offset, &change);
        if (change.kind != CHANGE_TRIM)
            collect(&sorted->tables[change.table],
                    (struct sorted_change){leading_number(change.key), offset});
        else if (stop_at_trim)
            break;
        offset = next;
    }
    for (int i = 0; i < TABLE_COUNT; i++) {
        struct sorted_table *table = &sorted->tables[i];
        if (ascends(table, changes))
            continue;
        keep_latest(table, changes, &sorted->seen);
        qsort_r(table->items, table->count, sizeof *table->items, compare_sorted, (void *)changes);
    }
    return offset;
}

void sorted_changes_deinit(struct sorted_changes *sorted)
{
    for (int i = 0; i < TABLE_COUNT; i++)
        g_free(sorted->tables[i].items);
    change_index_deinit(&sorted->seen);
}
