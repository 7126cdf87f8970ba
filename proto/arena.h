/* Memory that is freed all at once, for messages and their text. A zeroed arena is ready to use. */
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <stdarg.h>
#include <stddef.h>

struct arena {
    struct arena_block *blocks;
    char *next;
    size_t left_bytes;
    size_t total_bytes;
    size_t max_bytes;           /* 0: no bound. */
    void (*on_exhausted)(void); /* For programs that would rather stop than check for NULL. */
};

/* These return NULL past `max_bytes` or when memory runs out. Memory is not zeroed. */
void *arena_alloc(struct arena *arena, size_t bytes);
char *arena_strdup(struct arena *arena, const char *text);
char *arena_printf(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
/* An initialised message; ARENA_MESSAGE(arena, allot__hold) is an Allot__Hold. */
void *arena_message(struct arena *arena, const ProtobufCMessageDescriptor *descriptor);
#define ARENA_MESSAGE(arena, name) arena_message(arena, &name##__descriptor)
/* Also NULL if the bytes are not such a message. */
void *arena_unpack(struct arena *arena, const ProtobufCMessageDescriptor *descriptor,
                   const void *data, size_t bytes);
/* The message's bytes, whose `data` is NULL in the same cases. */
ProtobufCBinaryData arena_pack(struct arena *arena, const void *message);
/* The message and all that it points to. */
void *arena_copy(struct arena *arena, const void *message);

/* Frees the contents, and keeps one small block for the next use. */
void arena_reset(struct arena *arena);
void arena_deinit(struct arena *arena);
