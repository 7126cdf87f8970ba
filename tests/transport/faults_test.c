/* Clients that misbehave harm only themselves. */
#include "tests/transport/helpers.h"

#include "proto/bounds.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct daemon *the_daemon;

static void start_with(int max_descriptors)
{
    the_daemon = daemon_start(
        &(struct daemon_options){.worker_socket = true, .max_descriptors = max_descriptors});
    create_pot("p", 10);
}

static void finish(void)
{
    assert_serves("p");
    cr_assert_eq(balance_of("p").remaining, 10);
    daemon_free(the_daemon);
}

static bool pings(struct raw *raw)
{
    raw_send(raw, &ping_request()->base);
    Allot__Reply *reply = raw_reply(raw);
    return reply && reply->status == ALLOT__STATUS__OK;
}

static void allow_descriptors(rlim_t count)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    if (limit.rlim_max < count)
        cr_skip_test("the hard limit on descriptors is too low");
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

/* ---- Frames ---- */

#define MALFORMED(bytes, says)                                                                     \
    {                                                                                              \
        "\x08\x07" bytes, sizeof(bytes) + 1, says                                                  \
    }

Test(frames, each_malformed_request_is_named_and_the_connection_goes_on)
{
    static const struct {
        const char *bytes;
        size_t count;
        const char *says;
    } cases[] = {
        MALFORMED("\xf8\x07\x01", "field 127 of Request is not known"),
        MALFORMED("\x2a\x06\x0a\x01p\xf8\x07\x01", "field 127 of Reserve is not known"),
        MALFORMED("\x2a\x03\x0a\x01\xff", "Reserve.pot is not UTF-8"),
        MALFORMED("\x2a\x05\x0a\x03p\0q", "holds a NUL"),
        MALFORMED("\x2a\x06\x0a\x01p\x0a\x01q", "Reserve.pot is given twice"),
        MALFORMED("\x2a\x03\x0a\x01p\x6a\x00", "Request.ping is given beside another"),
        MALFORMED("\x2a\x00", "Reserve.pot is missing"),
        MALFORMED("\x2a\x05\x0a\x01p\x48\x02", "neither true nor false"),
        MALFORMED("\x2a\x02\x08\x01", "Reserve.pot has the wrong wire type"),
        MALFORMED("\x2a\x7f\x0a", "Request.reserve is cut short"),
        MALFORMED("\x82\x01\x05\x0a\x01p\x10\x63", "Transition.verb has a value"),
        MALFORMED("\x62\x06\x08\x81\x80\x80\x80\x10", "Hello.version does not fit"),
        MALFORMED("\x18\xff\xff\xff\xff\xff\xff\xff\xff\xff\x7f", "Request.deadline is cut short"),
        MALFORMED("", ""),
    };
    start_with(0);
    struct raw raw = raw_greet(the_daemon->socket, NULL, false);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        raw_send_body(&raw, cases[i].bytes, cases[i].count);
        Allot__Reply *reply = raw_reply(&raw);
        cr_assert(reply && reply->tag == 7 && reply->status == ALLOT__STATUS__INVALID, "case %zu",
                  i);
        cr_assert(strstr(reply->message, cases[i].says), "case %zu: %s", i, reply->message);
    }
    cr_assert(pings(&raw));
    raw_close(&raw);
    finish();
}

Test(frames, only_an_operator_may_send_a_large_one_and_nobody_an_oversized_one)
{
    start_with(0);
    g_autofree char *token = token_for("p");
    struct raw clients[] = {
        raw_greet(the_daemon->socket, NULL, false),
        raw_greet(the_daemon->socket, token, false),
        raw_greet(the_daemon->worker_socket, token, false),
        raw_connect(the_daemon->socket),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(clients); i++) {
        uint32_t header = GUINT32_TO_LE((i == 0 ? FRAME_MAX_BYTES : FRAME_UNTRUSTED_MAX_BYTES) + 1);
        raw_write(&clients[i], &header, sizeof header);
        Allot__Reply *reply = raw_reply(&clients[i]);
        cr_assert(reply && reply->status == ALLOT__STATUS__INVALID &&
                  strstr(reply->message, "too large"));
        cr_assert_null(raw_reply(&clients[i]));
        raw_close(&clients[i]);
    }
    finish();
}

Test(frames, may_come_a_byte_at_a_time_and_are_answered_after_a_half_close)
{
    start_with(0);
    struct raw raw = raw_connect(the_daemon->socket);
    struct buffer bytes = {0};
    frame_append(&bytes, &hello_request(NULL, false)->base, (ProtobufCBinaryData){0});
    frame_append(&bytes, &ping_request()->base, (ProtobufCBinaryData){0});
    for (size_t i = 0; i < bytes.end; i++) {
        raw_write(&raw, bytes.data + i, 1);
        g_usleep(500);
    }
    shutdown(raw.fd, SHUT_WR);
    cr_assert_str_eq(raw_reply(&raw)->welcome->worker_socket, the_daemon->worker_socket);
    cr_assert_eq(raw_reply(&raw)->status, ALLOT__STATUS__OK);
    cr_assert_null(raw_reply(&raw));
    buffer_deinit(&bytes);
    raw_close(&raw);
    finish();
}

/* ---- Connections ---- */

Test(connections, more_than_4096_are_all_served)
{
    enum { COUNT = 4200 };
    allow_descriptors(COUNT + 500);
    start_with(0);
    g_autofree struct raw *clients = g_new(struct raw, COUNT);
    for (int i = 0; i < COUNT; i++)
        clients[i] = raw_greet(the_daemon->socket, NULL, false);
    for (int i = 0; i < COUNT; i++)
        raw_send(&clients[i], &ping_request()->base);
    assert_serves("p");
    int served = 0;
    for (int i = 0; i < COUNT; i++) {
        served += raw_reply(&clients[i])->status == ALLOT__STATUS__OK;
        raw_close(&clients[i]);
    }
    cr_assert_eq(served, COUNT);
    finish();
}

Test(connections, idle_ones_give_way_when_descriptors_run_out)
{
    enum { COUNT = 200 };
    start_with(80);
    g_autofree char *token = token_for("p");
    struct raw first_operator = raw_greet(the_daemon->socket, NULL, false), idlers[COUNT];
    for (int i = 0; i < COUNT; i++)
        idlers[i] = raw_connect(the_daemon->worker_socket);
    struct allot *worker = allot_open(
        &(struct allot_options){the_daemon->worker_socket, token, .timeout_ms = PATIENT_MS});
    cr_assert_eq(reserve(worker, "p", 11, 0, NULL), ALLOT_EXHAUSTED);
    cr_assert(pings(&first_operator));
    finish();

    allot_close(worker);
    raw_close(&first_operator);
    for (int i = 0; i < COUNT; i++)
        raw_close(&idlers[i]);
}

Test(connections, wait_while_the_daemon_cannot_accept_and_are_served_afterwards)
{
    start_with(0);
    struct raw early = raw_greet(the_daemon->socket, NULL, false);
    struct rlimit usual;
    cr_assert(prlimit(the_daemon->pid, RLIMIT_NOFILE, NULL, &usual) == 0);
    cr_assert(prlimit(the_daemon->pid, RLIMIT_NOFILE, &(struct rlimit){3, usual.rlim_max}, NULL) ==
              0);
    struct raw late = raw_connect(the_daemon->socket);
    raw_send(&late, &hello_request(NULL, false)->base);
    cr_assert(pings(&early) && pings(&early));
    cr_assert_eq(poll(&(struct pollfd){late.fd, POLLIN, 0}, 1, 0), 0);

    cr_assert(prlimit(the_daemon->pid, RLIMIT_NOFILE, &usual, NULL) == 0);
    cr_assert_eq(raw_reply(&late)->status, ALLOT__STATUS__OK);
    raw_close(&early);
    raw_close(&late);
    finish();
}

/* Returns how many whole pings it got in before the daemon stopped taking them. */
static size_t flood(struct raw *raw, size_t most_bytes)
{
    struct buffer burst = {0};
    for (int i = 0; i < 1000; i++)
        frame_append(&burst, &ping_request()->base, (ProtobufCBinaryData){0});
    size_t bytes = 0;
    while (bytes < most_bytes && poll(&(struct pollfd){raw->fd, POLLOUT, 0}, 1, 300) == 1) {
        ssize_t sent = send(raw->fd, burst.data + bytes % burst.end, burst.end - bytes % burst.end,
                            MSG_DONTWAIT | MSG_NOSIGNAL);
        cr_assert(sent > 0);
        bytes += sent;
    }
    cr_assert(bytes < most_bytes, "the daemon never pushed back");
    size_t count = bytes / (burst.end / 1000);
    buffer_deinit(&burst);
    return count;
}

Test(connections, a_flooder_that_never_reads_is_held_back_and_loses_nothing)
{
    start_with(0);
    struct raw flooder = raw_greet(the_daemon->socket, NULL, false);
    struct raw staller = raw_greet(the_daemon->socket, NULL, false);
    raw_write(&staller, "\x10\0\0\0\x08", 5);
    size_t count = flood(&flooder, 4 << 20);
    assert_serves("p");

    size_t answered = 0;
    for (; answered < count && raw_reply(&flooder); answered++)
        arena_reset(&flooder.arena);
    cr_assert_eq(answered, count);
    raw_close(&flooder);
    raw_close(&staller);
    finish();
}

Test(connections, half_sent_frames_cannot_fill_the_daemons_memory)
{
    enum { COUNT = 1500, SENT_BYTES = FRAME_UNTRUSTED_MAX_BYTES - 1 };
    allow_descriptors(COUNT + 500);
    start_with(0);
    g_autofree uint8_t *most = g_malloc0(SENT_BYTES);
    g_autofree struct pollfd *ends = g_new(struct pollfd, COUNT);
    for (int i = 0; i < COUNT; i++) {
        struct raw raw = raw_connect(the_daemon->worker_socket);
        raw_write(&raw, &(uint32_t){GUINT32_TO_LE(SENT_BYTES + 1)}, FRAME_HEADER_BYTES);
        raw_write(&raw, most, SENT_BYTES);
        ends[i] = (struct pollfd){raw.fd, POLLIN, 0};
    }
    /* 256 MiB is room for 1,024 of them at the very most. */
    EVENTUALLY(poll(ends, COUNT, 0) >= COUNT - 1024);
    finish();
    for (int i = 0; i < COUNT; i++)
        close(ends[i].fd);
}

Test(connections, another_user_is_no_operator_even_if_the_socket_is_opened_up)
{
    if (geteuid() != 0)
        cr_skip_test("it takes root to act as another user");
    start_with(0);
    cr_assert(chmod(the_daemon->folder, 0755) == 0 && chmod(the_daemon->socket, 0666) == 0);
    struct allot *client = client_with_timeout(PATIENT_MS);
    cr_assert(seteuid(65534) == 0);
    enum allot_status status = reserve(client, "p", 1, 0, NULL);
    cr_assert(seteuid(0) == 0);
    cr_assert_eq(status, ALLOT_FORBIDDEN);
    allot_close(client);
    finish();
}

/* ---- Lanes ---- */

static struct lane_memory *map_lane(const struct raw *raw)
{
    void *memory = mmap(NULL, sizeof(struct lane_memory), PROT_READ | PROT_WRITE, MAP_SHARED,
                        raw->fds[LANE_FD_MEMORY], 0);
    cr_assert(memory != MAP_FAILED);
    return memory;
}

Test(lanes, cannot_be_resized_and_the_shared_bell_is_for_operators)
{
    start_with(0);
    g_autofree char *token = token_for("p");
    struct raw operators = raw_greet(the_daemon->socket, NULL, true);
    struct raw tokens = raw_greet(the_daemon->socket, token, true);
    cr_assert(ftruncate(tokens.fds[LANE_FD_MEMORY], 0) != 0 && errno == EPERM);
    cr_assert_eq(tokens.fds[LANE_FD_SHARED_BELL], -1);
    cr_assert(ftruncate(operators.fds[LANE_FD_SHARED_BELL], 0) != 0 && errno == EPERM);
    raw_close(&operators);
    raw_close(&tokens);
    finish();
}

Test(lanes, an_impossible_count_ends_the_connection)
{
    start_with(0);
    struct raw raw = raw_greet(the_daemon->socket, NULL, true);
    struct lane_memory *memory = map_lane(&raw);
    memory->requests.filled = LANE_BOX_BYTES + 1;
    eventfd_write(raw.fds[LANE_FD_DOORBELL], 1);
    cr_assert_null(raw_reply(&raw));
    eventfd_write(raw.fds[LANE_FD_DOORBELL], 1); /* It must no longer lead to the freed peer. */
    raw_close(&raw);
    finish();
}

/* Both are answered in one turn, often enough, and then are expected back together. */
static void ping_together(struct raw raws[2], struct lane lanes[2])
{
    struct buffer bytes = {0};
    for (int i = 0; i < 2; i++) {
        frame_append(&bytes, &ping_request()->base, (ProtobufCBinaryData){0});
        cr_assert(lane_write(&lanes[i], &bytes));
    }
    for (int i = 0; i < 2; i++)
        eventfd_write(raws[i].fds[LANE_FD_DOORBELL], 1);
    while (!lane_can_read(&lanes[0]) || !lane_can_read(&lanes[1]))
        g_thread_yield();
    cr_assert(lane_read(&lanes[0], &bytes) && lane_read(&lanes[1], &bytes));
    buffer_deinit(&bytes);
}

Test(lanes, are_all_told_to_ring_once_the_daemon_stops_waiting_for_a_crowd)
{
    start_with(0);
    struct raw raws[2];
    struct lane lanes[2];
    for (int i = 0; i < 2; i++) {
        raws[i] = raw_greet(the_daemon->socket, NULL, true);
        lanes[i] = lane_for_client(map_lane(&raws[i]));
    }
    for (int round = 0; round < 50; round++) {
        ping_together(raws, lanes);
        ping_together(raws, lanes);
        EVENTUALLY(!lanes[0].memory->watched && !lanes[1].memory->watched);
    }
    for (int i = 0; i < 2; i++) {
        munmap(lanes[i].memory, sizeof *lanes[i].memory);
        raw_close(&raws[i]);
    }
    finish();
}

static pid_t start_scribbling(int bell_fd)
{
    volatile uint32_t *bell =
        mmap(NULL, sizeof *bell, PROT_READ | PROT_WRITE, MAP_SHARED, bell_fd, 0);
    cr_assert(bell != MAP_FAILED);
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (;;)
            *bell += 7;
    }
    munmap((void *)bell, sizeof *bell);
    return pid;
}

Test(lanes, scribbling_on_the_shared_bell_loses_no_reply_and_no_time_out)
{
    start_with(0);
    setenv("ALLOT_LANE", "always", 1);
    struct allot *patient = connected_client(PATIENT_MS), *hasty = connected_client(2000);
    struct raw raw = raw_greet(the_daemon->socket, NULL, true);
    pid_t scribbler = start_scribbling(raw.fds[LANE_FD_SHARED_BELL]);
    for (int i = 0; i < 100; i++) {
        uint64_t hold;
        cr_assert_eq(reserve(patient, "p", 10, 0, &hold), ALLOT_OK);
        cr_assert_eq(settle(patient, ALLOT_RELEASE, hold), ALLOT_OK);
    }
    daemon_freeze(the_daemon);
    cr_assert_eq(reserve(hasty, "p", 1, 0, NULL), ALLOT_UNAVAILABLE);
    daemon_thaw(the_daemon);
    kill(scribbler, SIGKILL);
    waitpid(scribbler, NULL, 0);
    allot_close(patient);
    allot_close(hasty);
    raw_close(&raw);
    finish();
}

Test(lanes, scribbling_while_the_daemon_reads_harms_nobody_else)
{
    start_with(0);
    g_autofree char *token = token_for("p");
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    setenv("ALLOT_LANE", "always", 1);
    struct allot *neighbour = connected_client(PATIENT_MS);
    for (int round = 0; round < 40; round++) {
        struct raw raw = raw_greet(the_daemon->worker_socket, token, true);
        fcntl(raw.fds[LANE_FD_DOORBELL], F_SETFL, 0); /* A read of it would now block. */
        struct lane_memory *memory = map_lane(&raw);
        struct lane lane = lane_for_client(memory);
        struct buffer out = {0};
        for (int i = 0; i < 300; i++) {
            frame_append(&out, &reserve_request("p", 1, 0)->base, (ProtobufCBinaryData){0});
            lane_write(&lane, &out);
            eventfd_write(raw.fds[LANE_FD_DOORBELL], 1);
            volatile uint8_t *from = round % 3 == 2 ? (void *)&memory->sleep : (void *)memory;
            int reach = round % 3 == 0 ? (int)sizeof *memory : 100;
            from[g_rand_int_range(random, 0, reach)] = g_rand_int(random);
        }
        cr_assert_eq(reserve(neighbour, "p", 11, 0, NULL), ALLOT_EXHAUSTED);
        buffer_deinit(&out);
        munmap(memory, sizeof *memory);
        raw_close(&raw);
    }
    allot_close(neighbour);
    finish();
}
