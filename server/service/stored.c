#include "server/service/stored.h"

#include <string.h>

static void out_of_memory(void)
{
    g_error("out of memory");
}

struct arena sure_arena(void)
{
    return (struct arena){.on_exhausted = out_of_memory};
}

struct slice stored_key(struct stored_key *key, uint64_t number, const char *name)
{
    size_t name_bytes = strnlen(name, sizeof key->bytes - sizeof number);
    memcpy(mempcpy(key->bytes, NUMBER_KEY(number).data, sizeof number), name, name_bytes);
    return (struct slice){key->bytes, sizeof number + name_bytes};
}

struct slice stored_text_key(const char *text)
{
    return (struct slice){text, strlen(text)};
}

void stored_put(struct store *store, enum table table, struct slice key, const void *message)
{
    size_t bytes = protobuf_c_message_get_packed_size(message);
    protobuf_c_message_pack(message, store_put(store, table, key, bytes));
}

void stored_put_by_id(struct store *store, enum table table, uint64_t id, const void *message)
{
    stored_put(store, table, NUMBER_KEY(id), message);
}

enum store_found stored_get(struct store *store, struct arena *arena, enum table table,
                            struct slice key, const ProtobufCMessageDescriptor *descriptor,
                            void *message)
{
    struct slice value;
    enum store_found found = store_get(store, table, key, &value);
    if (found != STORE_FOUND)
        return found;
    void *unpacked = arena_unpack(arena, descriptor, value.data, value.size);
    memcpy(message, &unpacked, sizeof unpacked);
    return unpacked ? STORE_FOUND : STORE_DAMAGED;
}

enum store_found stored_get_by_id(struct store *store, struct arena *arena, enum table table,
                                  uint64_t id, const ProtobufCMessageDescriptor *descriptor,
                                  void *message)
{
    return stored_get(store, arena, table, NUMBER_KEY(id), descriptor, message);
}
