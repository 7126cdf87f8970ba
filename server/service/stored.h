/* Messages in the store's tables, under the keys that tables.h describes. */
#pragma once

#include "proto/arena.h"
#include "proto/bounds.h"
#include "server/store/store.h"

/* An arena whose allocations cannot fail: like GLib, it ends the process instead. */
struct arena sure_arena(void);

/* A number and then a name. */
struct stored_key {
    uint8_t bytes[sizeof(uint64_t) + MAX(POT_NAME_MAX_BYTES, KEY_MAX_BYTES)];
};

/* The slice points into `key`. */
struct slice stored_key(struct stored_key *key, uint64_t number, const char *name);
struct slice stored_text_key(const char *text);

void stored_put(struct store *store, enum table table, struct slice key, const void *message);
void stored_put_by_id(struct store *store, enum table table, uint64_t id, const void *message);

/* A record that does not unpack is damaged. `message` is the address of a pointer. */
enum store_found stored_get(struct store *store, struct arena *arena, enum table table,
                            struct slice key, const ProtobufCMessageDescriptor *descriptor,
                            void *message);
enum store_found stored_get_by_id(struct store *store, struct arena *arena, enum table table,
                                  uint64_t id, const ProtobufCMessageDescriptor *descriptor,
                                  void *message);
