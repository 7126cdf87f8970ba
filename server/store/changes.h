/* A run of puts, deletes and trims, encoded as the commit log holds them. */
#pragma once

#include "server/store/store.h"

#include <string.h>

enum { STORE_KEY_MAX_BYTES = 511 }; /* LMDB's bound. */

enum change_kind { CHANGE_PUT = 1, CHANGE_DELETE, CHANGE_TRIM };

struct change {
    enum change_kind kind;
    enum table table;
    struct slice key, value;
};

/* The key and the value follow it, unpadded. */
struct change_header {
    uint8_t kind, table;
    uint16_t key_bytes;
    uint32_t value_bytes;
};

/* Zeroed, it is empty. Growing moves it, so changes are known by their offsets. */
struct changes {
    uint8_t *data;
    size_t size, capacity;
};

/* Returns room for the value. */
void *changes_add(struct changes *changes, enum change_kind kind, enum table table,
                  struct slice key, size_t value_bytes);
void changes_append(struct changes *changes, struct slice encoded);
/* Keeps the memory, unless an unusually large batch made it grow. */
void changes_clear(struct changes *changes);
void changes_deinit(struct changes *changes);
bool changes_are_well_formed(struct slice encoded);

/* Returns the offset of the next change. */
static inline size_t changes_read(const struct changes *changes, size_t offset,
                                  struct change *change)
{
    struct change_header header;
    memcpy(&header, changes->data + offset, sizeof header);
    const uint8_t *key = changes->data + offset + sizeof header;
    *change = (struct change){
        .kind = header.kind,
        .table = header.table,
        .key = {key, header.key_bytes},
        .value = {key + header.key_bytes, header.value_bytes},
    };
    return offset + sizeof header + header.key_bytes + header.value_bytes;
}

/* Orders keys as LMDB does. */
static inline int key_compare(struct slice a, struct slice b)
{
    int order = memcmp(a.data, b.data, MIN(a.size, b.size));
    return order ? order : (a.size > b.size) - (a.size < b.size);
}
