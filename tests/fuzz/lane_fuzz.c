/* Both ends of a lane, driven by steps of three bytes: what to do, and a number. Bytes come out as
 * they went in until somebody scribbles, and after that nothing may go out of bounds. */
#include "proto/lane.h"

#include <glib.h>

enum step { WRITE, FLUSH, READ, SCRIBBLE, STEPS };
enum { STEPS_MAX = 64 };

struct end {
    struct lane lane;
    struct buffer in, out;
    uint32_t made, checked;
};

static uint8_t nth_byte(uint32_t n)
{
    return n % 251;
}

static void make_bytes(struct end *end, size_t count)
{
    uint8_t *room = buffer_room(&end->out, count);
    for (size_t i = 0; i < count; i++)
        room[i] = nth_byte(end->made++);
    end->out.end += count;
}

static void take_bytes(struct end *end, bool spoilt)
{
    g_assert(lane_read(&end->lane, &end->in) || spoilt);
    g_assert(buffer_bytes(&end->in) <= LANE_BOX_BYTES);
    for (size_t i = end->in.start; !spoilt && i < end->in.end; i++)
        g_assert(end->in.data[i] == nth_byte(end->checked++));
    buffer_consume(&end->in, buffer_bytes(&end->in));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct lane_memory memory;
    memset(&memory, 0, sizeof memory);
    _Atomic uint32_t *counts[] = {&memory.requests.filled, &memory.replies.filled};
    struct end ends[] = {{.lane = lane_for_client(&memory)}, {.lane = lane_for_daemon(&memory)}};

    bool spoilt = false;
    for (size_t i = 0; i + 3 <= size && i < 3 * STEPS_MAX; i += 3) {
        struct end *end = &ends[data[i] & 1];
        enum step step = (data[i] >> 1) % STEPS;
        uint32_t number = data[i + 1] << 8 | data[i + 2];
        if (step == WRITE)
            make_bytes(end, number);
        if (step == WRITE || step == FLUSH)
            g_assert(lane_write(&end->lane, &end->out) || spoilt);
        if (step == READ)
            take_bytes(end, spoilt);
        if (step == SCRIBBLE)
            *counts[data[i] >> 7] += number - LANE_BOX_BYTES;
        spoilt |= step == SCRIBBLE;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        buffer_deinit(&ends[i].in);
        buffer_deinit(&ends[i].out);
    }
    return 0;
}
