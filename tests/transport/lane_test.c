/* The two ends of a lane, in one process. */
#include "proto/lane.h"

#include <criterion/criterion.h>
#include <glib.h>

enum { STREAM_BYTES = 8 << 20 };

static struct lane_memory memory;

static void add_counted(struct buffer *out, size_t *made, size_t bytes)
{
    uint8_t *room = buffer_room(out, bytes);
    for (size_t i = 0; i < bytes; i++)
        room[i] = (*made)++ % 251;
    out->end += bytes;
}

static bool take_counted(struct buffer *in, size_t *taken)
{
    bool right = true;
    for (size_t i = in->start; i < in->end; i++)
        right &= in->data[i] == (*taken)++ % 251;
    buffer_consume(in, buffer_bytes(in));
    return right;
}

/* A cancel must get in behind a request that a frozen daemon has not read. */
Test(lane, takes_more_while_it_is_unread_and_tells_a_writer_when_there_is_room_again)
{
    struct lane client = lane_for_client(&memory), daemon = lane_for_daemon(&memory);
    struct buffer out = {0}, in = {0};
    size_t made = 0, taken = 0;
    add_counted(&out, &made, 70);
    cr_assert(lane_write(&client, &out));
    add_counted(&out, &made, LANE_BOX_BYTES);
    cr_assert(lane_write(&client, &out));
    cr_assert_eq(buffer_bytes(&out), 70);
    cr_assert_not(lane_can_write(&client));

    cr_assert(lane_read(&daemon, &in) && take_counted(&in, &taken));
    cr_assert_eq(taken, LANE_BOX_BYTES);
    cr_assert(daemon.owes_wake && lane_can_write(&client) && !lane_can_read(&daemon));
    cr_assert(lane_write(&client, &out) && lane_read(&daemon, &in) && take_counted(&in, &taken));
    cr_assert_eq(taken, made);
    buffer_deinit(&out);
    buffer_deinit(&in);
}

Test(lane, owes_a_wake_up_for_every_full_box_that_is_emptied_and_for_no_other)
{
    struct lane client = lane_for_client(&memory), daemon = lane_for_daemon(&memory);
    struct buffer out = {0}, in = {0};
    size_t made = 0, taken = 0;
    add_counted(&out, &made, 3 * LANE_BOX_BYTES - 1);
    for (int box = 1; box <= 3; box++) {
        client.owes_wake = false;
        cr_assert(lane_write(&daemon, &out) && lane_read(&client, &in) &&
                  take_counted(&in, &taken));
        cr_assert_eq(client.owes_wake, box < 3);
    }
    buffer_deinit(&out);
    buffer_deinit(&in);
}

static void *write_stream(void *unused)
{
    (void)unused;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct lane client = lane_for_client(&memory);
    struct buffer out = {0};
    for (size_t made = 0; made < STREAM_BYTES || buffer_bytes(&out) > 0;) {
        size_t bytes = g_rand_int_range(random, 1, 100);
        add_counted(&out, &made, MIN(bytes, STREAM_BYTES - made));
        if (!lane_write(&client, &out))
            cr_assert_fail("spoilt at byte %zu", made);
        if (!lane_can_write(&client))
            g_thread_yield();
    }
    buffer_deinit(&out);
    return NULL;
}

Test(lane, keeps_every_byte_in_order_when_it_is_written_and_emptied_at_once)
{
    GThread *writer = g_thread_new("writer", write_stream, NULL);
    struct lane daemon = lane_for_daemon(&memory);
    struct buffer in = {0};
    for (size_t taken = 0; taken < STREAM_BYTES;) {
        if (!lane_read(&daemon, &in) || !take_counted(&in, &taken))
            cr_assert_fail("wrong before byte %zu", taken);
        if (!lane_can_read(&daemon))
            g_thread_yield();
    }
    g_thread_join(writer);
    cr_assert_not(lane_can_read(&daemon));
    buffer_deinit(&in);
}
