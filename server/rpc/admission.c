/* Bounds on what clients can make the daemon hold: descriptors, lanes and buffered bytes. */
#include "server/rpc/state.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    DESCRIPTORS_MAX = 32768,
    DESCRIPTORS_KEPT = 128, /* For the store, queries and hooks. */
    OPERATOR_SHARE = 16,    /* One part in so many is closed to the worker socket. */
    LANES_MAX = 1024,
    BUFFERED_MAX_BYTES = 256 << 20,
    ACCEPTS_AT_ONCE = 64,
    EVICTION_CANDIDATES = 256,
    IDLE_NS = 250 * 1000 * 1000,
    PAUSE_NS = 50 * 1000 * 1000,
};

void admission_init(struct server *server)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    size_t usable = limit.rlim_cur - MIN(DESCRIPTORS_KEPT, limit.rlim_cur / 2);
    server->descriptors_max = MIN(usable, DESCRIPTORS_MAX);
}

/* ---- Connections ---- */

/* An idle client loses nothing: it connects again when it next has a request. */
static void evict_one_idle(struct server *server, const struct listener *for_whom)
{
    GList *link = server->all.head;
    for (int i = 0; link && i < EVICTION_CANDIDATES; i++, link = link->next) {
        struct peer *peer = link->data;
        if (server->now_ns - peer->answered_ns < IDLE_NS)
            return;
        if (peer->pending == 0 && !peer->in_touched.data &&
            (peer->for_workers || !for_whom->for_workers)) {
            peer_cut_off(peer);
            enqueue(&server->touched, &peer->in_touched, peer);
            return;
        }
    }
}

static void turn_away(int fd)
{
    Allot__Reply reply = ALLOT__REPLY__INIT;
    reply.status = ALLOT__STATUS__UNAVAILABLE;
    reply.message = "The ledger has no room for another connection.";
    struct buffer out = {0};
    if (frame_append(&out, &reply.base, (ProtobufCBinaryData){0}))
        send(fd, out.data, out.end, MSG_NOSIGNAL);
    buffer_deinit(&out);
    close(fd);
}

static bool is_own_user(int fd)
{
    struct ucred client;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &client, &(socklen_t){sizeof client}) == 0 &&
           client.uid == geteuid();
}

static void admit(struct server *server, const struct listener *listener, int fd)
{
    size_t kept = listener->for_workers ? server->descriptors_max / OPERATOR_SHARE : 0;
    if (server->descriptors + kept >= server->descriptors_max) {
        evict_one_idle(server, listener); /* Makes room for its next try. */
        turn_away(fd);
        return;
    }
    struct peer *peer = peer_new(fd, server->epoll_fd);
    if (!peer)
        return;
    peer->server = server;
    peer->for_workers = listener->for_workers;
    peer->trusted = !listener->for_workers && is_own_user(fd);
    peer->answered_ns = server->now_ns;
    peer->session = service_connect(server->service, peer, peer->trusted);
    enqueue(&server->all, &peer->in_all, peer);
    server->descriptors++;
}

static void set_accepting(struct server *server, bool accepting)
{
    struct listener *listeners[] = {&server->operators, &server->workers};
    for (size_t i = 0; i < G_N_ELEMENTS(listeners); i++) {
        struct epoll_event event = {.events = accepting ? EPOLLIN : 0, .data.ptr = listeners[i]};
        if (listeners[i]->path)
            epoll_ctl(server->epoll_fd, EPOLL_CTL_MOD, listeners[i]->fd, &event);
    }
    server->accept_again_ns = accepting ? 0 : server->now_ns + PAUSE_NS;
}

void admission_accept(struct server *server, struct listener *listener)
{
    for (int i = 0; i < ACCEPTS_AT_ONCE; i++) {
        int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (fd < 0) {
            /* Out of descriptors or memory, the listener stays readable and the loop would spin. */
            if (errno != EAGAIN && errno != ECONNABORTED)
                set_accepting(server, false);
            return;
        }
        admit(server, listener, fd);
    }
}

void admission_resume(struct server *server)
{
    if (server->accept_again_ns && server->now_ns >= server->accept_again_ns)
        set_accepting(server, true);
}

void admission_dismiss(struct server *server, struct peer *peer)
{
    service_disconnect(server->service, peer->session);
    dequeue(&server->all, &peer->in_all);
    dequeue(&server->ready, &peer->in_ready);
    dequeue(&server->touched, &peer->in_touched);
    dequeue(&server->watched, &peer->in_watched);
    dequeue(&server->expected, &peer->in_expected);
    bool has_lane = peer->host.lane.memory != NULL;
    server->lanes -= has_lane;
    server->descriptors -= 1 + has_lane;
    server->buffered_bytes -= peer->counted_bytes;
    peer_free(peer);
}

/* ---- Lanes and memory ---- */

/* A lane is a luxury, so it never takes descriptors that connections might need. */
bool admission_grant_lane(struct server *server, struct peer *peer)
{
    if (server->lanes >= MIN(LANES_MAX, server->descriptors_max / 8) ||
        server->descriptors >= server->descriptors_max / 2 ||
        !peer_offer_lane(peer, peer->trusted && server->bell.word ? &server->bell : NULL))
        return false;
    server->lanes++;
    server->descriptors++;
    return true;
}

static void recount(struct server *server, struct peer *peer)
{
    server->buffered_bytes -= peer->counted_bytes;
    peer->counted_bytes = peer->in.capacity + peer->out.capacity;
    server->buffered_bytes += peer->counted_bytes;
}

/* An operator's bytes count for less, so that workers cannot crowd out a large request of one. */
static size_t blame(const struct peer *peer)
{
    return peer->trusted ? peer->counted_bytes / 128 : peer->counted_bytes;
}

void admission_weigh(struct server *server, struct peer *peer)
{
    recount(server, peer);
    while (server->buffered_bytes > BUFFERED_MAX_BYTES) {
        struct peer *worst = peer;
        for (GList *link = server->all.head; link; link = link->next)
            worst = blame(link->data) > blame(worst) ? link->data : worst;
        peer_cut_off(worst);
        recount(server, worst);
        enqueue(&server->touched, &worst->in_touched, worst);
    }
}
