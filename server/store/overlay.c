#include "server/store/overlay.h"

static void layer_free(struct layer *layer)
{
    if (!layer)
        return;
    changes_deinit(&layer->changes);
    change_index_deinit(&layer->index);
    g_free(layer);
}

static void start_layer(struct overlay *overlay)
{
    struct layer *layer =
        overlay->spare ? g_steal_pointer(&overlay->spare) : g_new0(struct layer, 1);
    changes_clear(&layer->changes);
    change_index_clear(&layer->index);
    memset(layer->top_rank, 0, sizeof layer->top_rank);
    memset(layer->indexed, 0, sizeof layer->indexed);
    layer->older = overlay->newest;
    overlay->newest = layer;
}

void overlay_init(struct overlay *overlay)
{
    *overlay = (struct overlay){0};
    start_layer(overlay);
}

void overlay_deinit(struct overlay *overlay)
{
    for (struct layer *layer = overlay->newest, *older; layer; layer = older) {
        older = layer->older;
        layer_free(layer);
    }
    layer_free(overlay->spare);
}

void *overlay_add(struct overlay *overlay, enum change_kind kind, enum table table,
                  struct slice key, size_t value_bytes)
{
    struct layer *layer = overlay->newest;
    size_t offset = layer->changes.size;
    uint64_t rank = leading_number(key);
    void *value = changes_add(&layer->changes, kind, table, key, value_bytes);
    layer->top_rank[table] = MAX(layer->top_rank[table], rank);
    if (layer->indexed[table] && kind != CHANGE_TRIM)
        change_index_add(&layer->index, &layer->changes, offset);
    return value;
}

/* Most tables are written far more often than they are read, so each is indexed on first need. */
static bool layer_find(struct layer *layer, enum table table, struct slice key,
                       struct change *change)
{
    for (size_t offset = 0, next; !layer->indexed[table] && offset < layer->changes.size;
         offset = next) {
        next = changes_read(&layer->changes, offset, change);
        if (change->table == table && change->kind != CHANGE_TRIM)
            change_index_add(&layer->index, &layer->changes, offset);
    }
    layer->indexed[table] = true;
    return change_index_find(&layer->index, &layer->changes, table, key, change);
}

/* New request ids rank above all that are stored, so the usual miss reads one layer or none. */
enum overlay_answer overlay_get(struct overlay *overlay, enum table table, struct slice key,
                                struct slice *value)
{
    uint64_t rank = leading_number(key);
    for (struct layer *layer = overlay->newest; layer; layer = layer->older) {
        struct change change;
        if (rank <= layer->top_rank[table] && layer_find(layer, table, key, &change)) {
            if (change.kind == CHANGE_DELETE)
                return OVERLAY_ABSENT;
            *value = change.value;
            return OVERLAY_PUT;
        }
    }
    return rank > overlay->stored_top_rank[table] ? OVERLAY_ABSENT : OVERLAY_ASK_DATABASE;
}

struct slice overlay_batch(const struct overlay *overlay)
{
    const struct changes *changes = &overlay->newest->changes;
    if (changes->size == overlay->batch_offset)
        return (struct slice){0};
    return (struct slice){changes->data + overlay->batch_offset,
                          changes->size - overlay->batch_offset};
}

static void drop_applied_layers(struct overlay *overlay, uint64_t applied)
{
    struct layer **link = &overlay->newest->older;
    while (*link && (*link)->last_batch > applied)
        link = &(*link)->older;
    while (*link) {
        struct layer *layer = *link;
        *link = layer->older;
        for (int i = 0; i < TABLE_COUNT; i++)
            overlay->stored_top_rank[i] = MAX(overlay->stored_top_rank[i], layer->top_rank[i]);
        layer_free(overlay->spare);
        overlay->spare = layer;
    }
}

void overlay_seal(struct overlay *overlay, uint64_t number, uint64_t applied, size_t layer_bytes)
{
    overlay->newest->last_batch = number;
    drop_applied_layers(overlay, applied);
    if (overlay->newest->changes.size >= layer_bytes)
        start_layer(overlay);
    overlay->batch_offset = overlay->newest->changes.size;
}
