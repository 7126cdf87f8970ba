#include "client/lib/exchange/connection.h"

#include "proto/clock.h"
#include "proto/paths.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    READ_BYTES = 32 << 10,
    /* After this a sleeper moves from the futex to the socket, which also shows a dead daemon. */
    BELL_WAIT_MS = 20,
};

/* ---- Opening and closing ---- */

void connection_init(struct connection *connection, int epoll_fd)
{
    *connection = (struct connection){.fd = -1, .epoll_fd = epoll_fd, .offered = {-1, -1, -1}};
}

/* Forgets the number first, so that a child forked meanwhile cannot close another's. */
static void close_fd(int *fd)
{
    int old = *fd;
    *fd = -1;
    if (old >= 0)
        close(old);
}

static void close_fds(struct connection *connection)
{
    close_fd(&connection->fd);
    for (int i = 0; i < LANE_FDS; i++)
        close_fd(&connection->offered[i]);
}

void connection_disown(struct connection *connection)
{
    close_fds(connection);
    connection->lane.memory = NULL; /* The child never had these mappings. */
    connection->shared_bell = NULL;
}

static int watch(struct connection *connection, int operation)
{
    struct epoll_event event = {.events = EPOLLIN | (connection->awaits_room ? EPOLLOUT : 0)};
    if (connection->epoll_fd < 0 || connection->fd < 0)
        return 0;
    return epoll_ctl(connection->epoll_fd, operation, connection->fd, &event) == 0 ? 0 : errno;
}

void connection_close(struct connection *connection)
{
    watch(connection, EPOLL_CTL_DEL);
    close_fds(connection);
    if (connection->lane.memory)
        munmap(connection->lane.memory, sizeof *connection->lane.memory);
    if (connection->shared_bell)
        munmap((void *)connection->shared_bell, sizeof *connection->shared_bell);
    buffer_deinit(&connection->in);
    buffer_deinit(&connection->out);
    connection_init(connection, connection->epoll_fd);
}

/* In a folder such as /tmp anyone could have bound the path, to collect tokens or fake grants. */
static int check_listener(int fd, struct sockaddr_un address)
{
    struct ucred peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0)
        return errno;
    if (peer.uid == geteuid() || peer.uid == 0)
        return 0;
    struct stat folder;
    if (stat(dirname(address.sun_path), &folder) != 0)
        return errno;
    return folder.st_mode & S_IWOTH ? EPERM : 0;
}

int connection_open(struct connection *connection, const char *path)
{
    struct sockaddr_un address;
    if (!paths_socket_address(path, &address))
        return path[0] ? ENAMETOOLONG : EDESTADDRREQ;
    connection->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connection->fd < 0)
        return errno;
    if (connect(connection->fd, (struct sockaddr *)&address, sizeof address) != 0)
        return errno;
    int error = check_listener(connection->fd, address);
    return error ? error : watch(connection, EPOLL_CTL_ADD);
}

/* ---- The lane ---- */

/* Memory of another size is laid out for another version. */
static void *map_offered(int *fd, size_t bytes)
{
    struct stat status;
    void *memory = MAP_FAILED;
    if (fstat(*fd, &status) == 0 && (size_t)status.st_size == bytes)
        memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
    close_fd(fd);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, bytes, MADV_DONTFORK);
    return memory;
}

int connection_take_lane(struct connection *connection)
{
    int *offered = connection->offered;
    if (offered[LANE_FD_DOORBELL] < 0)
        return EMFILE;
    if (offered[LANE_FD_SHARED_BELL] >= 0) {
        connection->shared_bell =
            map_offered(&offered[LANE_FD_SHARED_BELL], sizeof *connection->shared_bell);
        if (!connection->shared_bell)
            return ENOMEM;
    }
    struct lane_memory *memory = map_offered(&offered[LANE_FD_MEMORY], sizeof *memory);
    if (!memory)
        return ENOMEM;
    connection->lane = lane_for_client(memory);
    return 0;
}

static void ring_if_owed(struct connection *connection)
{
    struct lane *lane = &connection->lane;
    if (lane->owes_wake && !lane->memory->watched)
        eventfd_write(connection->offered[LANE_FD_DOORBELL], 1);
    lane->owes_wake = false;
}

static bool lane_has_news(const struct connection *connection)
{
    return lane_can_read(&connection->lane) ||
           (buffer_bytes(&connection->out) > 0 && lane_can_write(&connection->lane));
}

/* Returns whether there is news. */
static bool wait_on_bell(struct connection *connection, int64_t timeout_ms)
{
    struct lane_memory *memory = connection->lane.memory;
    _Atomic uint32_t *bell = connection->shared_bell ? connection->shared_bell : &memory->bell;
    int64_t until_ns = clock_ns(CLOCK_MONOTONIC) + timeout_ms * 1000000;
    struct timespec until = timespec_of_ns(until_ns);
    memory->sleep = LANE_ON_BELL;
    for (bool first = true;; first = false) {
        uint32_t rung = *bell;
        if (lane_has_news(connection))
            return true;
        /* The kernel looks at the time only if the bell has kept its value. */
        if (!first && clock_ns(CLOCK_MONOTONIC) >= until_ns)
            return false;
        if (syscall(SYS_futex, bell, FUTEX_WAIT_BITSET, rung, &until, NULL, memory->bell_bits) &&
            errno != EAGAIN)
            return false;
    }
}

static void wait_on_socket(struct connection *connection, int64_t timeout_ms)
{
    struct pollfd socket = {connection->fd, POLLIN | (connection->awaits_room ? POLLOUT : 0), 0};
    poll(&socket, 1, timeout_ms < INT_MAX ? (int)timeout_ms : INT_MAX);
}

static void wait_on_lane(struct connection *connection, int64_t timeout_ms)
{
    struct lane_memory *memory = connection->lane.memory;
    int64_t bell_ms = timeout_ms < BELL_WAIT_MS ? timeout_ms : BELL_WAIT_MS;
    if (!wait_on_bell(connection, bell_ms)) {
        memory->sleep = LANE_ON_SOCKET;
        if (!lane_has_news(connection))
            wait_on_socket(connection, timeout_ms - bell_ms);
        char knocks[64];
        ssize_t got = recv(connection->fd, knocks, sizeof knocks, 0);
        connection->hung_up = got == 0 || (got < 0 && errno != EAGAIN);
    }
    memory->sleep = LANE_AWAKE;
}

/* ---- Moving bytes ---- */

void connection_wait(struct connection *connection, int64_t timeout_ms)
{
    if (timeout_ms <= 0)
        return;
    if (connection->lane.memory)
        wait_on_lane(connection, timeout_ms);
    else
        wait_on_socket(connection, timeout_ms);
}

int connection_send(struct connection *connection)
{
    struct buffer *out = &connection->out;
    if (buffer_bytes(out) == 0)
        return 0;
    if (connection->lane.memory) {
        bool whole = lane_write(&connection->lane, out);
        ring_if_owed(connection);
        return whole ? 0 : EPROTO;
    }

    /* A daemon that has hung up may have said why, so it is for receiving to find the end. */
    ssize_t sent = send(connection->fd, out->data + out->start, buffer_bytes(out), MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN && errno != EPIPE)
        return errno;
    if (sent > 0)
        buffer_consume(out, sent);
    if (connection->awaits_room == (buffer_bytes(out) > 0))
        return 0;
    connection->awaits_room = !connection->awaits_room;
    return watch(connection, EPOLL_CTL_MOD);
}

static void keep_offered(struct connection *connection, struct msghdr *message)
{
    struct cmsghdr *control = CMSG_FIRSTHDR(message);
    if (!control || control->cmsg_level != SOL_SOCKET || control->cmsg_type != SCM_RIGHTS)
        return;
    size_t count = (control->cmsg_len - CMSG_LEN(0)) / sizeof(int);
    for (size_t i = 0; i < count; i++) {
        int fd;
        memcpy(&fd, CMSG_DATA(control) + i * sizeof fd, sizeof fd);
        /* A part of the set, when descriptors have run out, is of no use. */
        if (i < LANE_FDS && connection->offered[i] < 0 && !(message->msg_flags & MSG_CTRUNC))
            connection->offered[i] = fd;
        else
            close(fd);
    }
}

int connection_receive(struct connection *connection)
{
    if (connection->lane.memory) {
        if (connection->hung_up && !lane_can_read(&connection->lane))
            return ECONNRESET;
        bool whole = lane_read(&connection->lane, &connection->in);
        ring_if_owed(connection);
        return whole ? 0 : EPROTO;
    }

    struct iovec room = {buffer_room(&connection->in, READ_BYTES), READ_BYTES};
    if (!room.iov_base)
        return ENOMEM;
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof connection->offered)];
    struct msghdr message = {.msg_iov = &room,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    ssize_t got = recvmsg(connection->fd, &message, MSG_CMSG_CLOEXEC);
    if (got < 0)
        return errno == EAGAIN ? 0 : errno;
    keep_offered(connection, &message);
    connection->in.end += got;
    return got > 0 ? 0 : ECONNRESET;
}
