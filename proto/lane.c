#include "proto/lane.h"

#include <string.h>

struct lane lane_for_client(struct lane_memory *memory)
{
    return (struct lane){.memory = memory, .in = &memory->replies, .out = &memory->requests};
}

struct lane lane_for_daemon(struct lane_memory *memory)
{
    return (struct lane){.memory = memory, .in = &memory->requests, .out = &memory->replies};
}

bool lane_read(struct lane *lane, struct buffer *into)
{
    struct lane_box *box = lane->in;
    uint32_t filled = box->filled;
    if (filled == lane->taken)
        return true;
    size_t bytes = filled - lane->taken;
    uint8_t *room =
        filled > lane->taken && filled <= LANE_BOX_BYTES ? buffer_room(into, bytes) : NULL;
    if (!room)
        return false;

    memcpy(room, box->data + lane->taken, bytes);
    into->end += bytes;
    bool emptied = atomic_compare_exchange_strong(&box->filled, &(uint32_t){filled}, 0);
    lane->taken = emptied ? 0 : filled;
    if (filled == LANE_BOX_BYTES)
        lane->owes_wake = true; /* The writer may be waiting for room. */
    return true;
}

/* False if the box is no longer filled that far. */
static bool add_at(struct lane *lane, uint32_t filled, struct buffer *from)
{
    size_t room = LANE_BOX_BYTES - filled;
    size_t bytes = buffer_bytes(from) < room ? buffer_bytes(from) : room;
    if (bytes == 0)
        return true;
    memcpy(lane->out->data + filled, from->data + from->start, bytes);
    if (!atomic_compare_exchange_strong(&lane->out->filled, &filled, filled + bytes))
        return false;
    buffer_consume(from, bytes);
    lane->owes_wake = true;
    return true;
}

/* The reader may empty the box meanwhile, but has no reason to touch an empty one. */
bool lane_write(struct lane *lane, struct buffer *from)
{
    uint32_t filled = lane->out->filled;
    return filled <= LANE_BOX_BYTES &&
           (add_at(lane, filled, from) || (lane->out->filled == 0 && add_at(lane, 0, from)));
}
