#include "proto/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_BLOCK_BYTES = 4000, LARGEST_BLOCK_BYTES = 1 << 20, ALIGNMENT = alignof(max_align_t) };

struct arena_block {
    struct arena_block *older;
    size_t bytes;
    alignas(max_align_t) char data[];
};

static void *exhausted(struct arena *arena)
{
    if (arena->on_exhausted)
        arena->on_exhausted();
    return NULL;
}

static void *alloc_in_new_block(struct arena *arena, size_t bytes)
{
    size_t block_bytes = arena->total_bytes ? arena->total_bytes : FIRST_BLOCK_BYTES;
    if (block_bytes > LARGEST_BLOCK_BYTES)
        block_bytes = LARGEST_BLOCK_BYTES;
    if (block_bytes < bytes)
        block_bytes = bytes;
    if (arena->max_bytes && arena->total_bytes + bytes > arena->max_bytes)
        return exhausted(arena);

    struct arena_block *block = malloc(sizeof *block + block_bytes);
    if (!block)
        return exhausted(arena);
    block->older = arena->blocks;
    block->bytes = block_bytes;
    arena->blocks = block;
    arena->total_bytes += block_bytes;
    arena->next = block->data + bytes;
    arena->left_bytes = block_bytes - bytes;
    return block->data;
}

void *arena_alloc(struct arena *arena, size_t bytes)
{
    if (bytes > SIZE_MAX / 4)
        return exhausted(arena);
    bytes = bytes ? (bytes + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1) : ALIGNMENT;
    if (bytes > arena->left_bytes)
        return alloc_in_new_block(arena, bytes);
    void *memory = arena->next;
    arena->next += bytes;
    arena->left_bytes -= bytes;
    return memory;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    size_t bytes = strlen(text) + 1;
    char *copy = arena_alloc(arena, bytes);
    return copy ? memcpy(copy, text, bytes) : NULL;
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0)
        return exhausted(arena);
    char *copy = arena_strdup(arena, text);
    free(text);
    return copy;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

void *arena_message(struct arena *arena, const ProtobufCMessageDescriptor *descriptor)
{
    void *message = arena_alloc(arena, descriptor->sizeof_message);
    if (message)
        protobuf_c_message_init(descriptor, message);
    return message;
}

static void *allocate(void *arena, size_t bytes)
{
    return arena_alloc(arena, bytes);
}

static void keep(void *arena, void *memory)
{
    (void)arena;
    (void)memory;
}

void *arena_unpack(struct arena *arena, const ProtobufCMessageDescriptor *descriptor,
                   const void *data, size_t bytes)
{
    ProtobufCAllocator allocator = {.alloc = allocate, .free = keep, .allocator_data = arena};
    return protobuf_c_message_unpack(descriptor, &allocator, bytes, data);
}

ProtobufCBinaryData arena_pack(struct arena *arena, const void *message)
{
    uint8_t *bytes = arena_alloc(arena, protobuf_c_message_get_packed_size(message));
    return (ProtobufCBinaryData){bytes ? protobuf_c_message_pack(message, bytes) : 0, bytes};
}

void *arena_copy(struct arena *arena, const void *message)
{
    const ProtobufCMessageDescriptor *descriptor = ((const ProtobufCMessage *)message)->descriptor;
    ProtobufCBinaryData packed = arena_pack(arena, message);
    return packed.data ? arena_unpack(arena, descriptor, packed.data, packed.len) : NULL;
}

void arena_reset(struct arena *arena)
{
    struct arena_block *block = arena->blocks;
    while (block && (block->older || block->bytes != FIRST_BLOCK_BYTES)) {
        struct arena_block *older = block->older;
        free(block);
        block = older;
    }
    arena->blocks = block;
    arena->next = block ? block->data : NULL;
    arena->left_bytes = block ? block->bytes : 0;
    arena->total_bytes = arena->left_bytes;
}

void arena_deinit(struct arena *arena)
{
    arena_reset(arena);
    free(arena->blocks);
    *arena = (struct arena){.max_bytes = arena->max_bytes, .on_exhausted = arena->on_exhausted};
}
