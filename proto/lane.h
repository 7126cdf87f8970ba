/* A lane: memory that the daemon shares with one client, with a box of bytes each way. Either side
 * may scribble on all of it, so each checks the counts that it finds, and copies bytes out before
 * it reads them.
 *
 * No wake-up is lost, because every access is sequentially consistent and each side first says that
 * it will sleep and then looks once more, while the other first publishes and then looks at that.
 */
#pragma once

#include "proto/frame.h"

#include <stdalign.h>
#include <stdatomic.h>

enum { LANE_BOX_BYTES = 32 << 10, LANE_LINES_BYTES = 128 };

/* What comes with a Welcome that grants a lane, in this order. Only operators get the last. */
enum { LANE_FD_MEMORY, LANE_FD_DOORBELL, LANE_FD_SHARED_BELL, LANE_FDS };

enum lane_sleep {
    LANE_AWAKE,
    LANE_ON_BELL,   /* Wake it through the futex. */
    LANE_ON_SOCKET, /* Wake it with a byte on the socket. */
};

/* The writer adds at the end, and the reader empties it. Unlike a ring's, its first cache lines
 * then carry all the traffic. */
struct lane_box {
    _Atomic uint32_t filled; /* Only the writer raises it, and only the reader clears it. */
    uint8_t data[LANE_BOX_BYTES];
};

/* Each word shares a cache line with the box that it is used with. */
struct lane_memory {
    alignas(LANE_LINES_BYTES) _Atomic uint32_t watched; /* The daemon needs no doorbell. */
    struct lane_box requests;

    alignas(LANE_LINES_BYTES) _Atomic uint32_t sleep; /* The client's enum lane_sleep. */
    _Atomic uint32_t bell; /* The futex, for a client without the shared one. */
    uint32_t bell_bits;    /* The futex bit set that wakes this client. */
    struct lane_box replies;
};

/* One side's view. */
struct lane {
    struct lane_memory *memory; /* NULL: there is no lane. */
    struct lane_box *in, *out;
    uint32_t taken; /* From `in`, which had gained more before it could be emptied. */
    bool owes_wake; /* The other side has news. Whoever wakes it clears this. */
};

struct lane lane_for_client(struct lane_memory *memory);
struct lane lane_for_daemon(struct lane_memory *memory);

/* These move what they can, and return false if the lane is spoilt or memory runs out. */
bool lane_read(struct lane *lane, struct buffer *into);
bool lane_write(struct lane *lane, struct buffer *from);

static inline bool lane_can_read(const struct lane *lane)
{
    return lane->in->filled != lane->taken;
}

static inline bool lane_can_write(const struct lane *lane)
{
    return lane->out->filled != LANE_BOX_BYTES;
}
