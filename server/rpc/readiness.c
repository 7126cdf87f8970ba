/* Finding the peers that have something to say, and sleeping until there are some. */
#include "server/rpc/state.h"

#include "proto/clock.h"

#include <poll.h>
#include <sys/epoll.h>

enum {
    EVENTS_AT_ONCE = 256,
    NAP_MAX_NS = 250 * 1000,
    /* The wall clock can be set, and the machine can sleep, without epoll's timer noticing. */
    SLEEP_MAX_MS = 10 * 1000,
};

static void take_event(struct server *server, const struct epoll_event *event)
{
    void *source = event->data.ptr;
    if (source == &server->operators || source == &server->workers) {
        admission_accept(server, source);
    } else if (source == &server->signal_fd) {
        server->signalled = true;
    } else if (source != server->service) {
        struct peer *peer = source;
        peer_note_events(peer, event->events);
        enqueue(&server->ready, &peer->in_ready, peer);
    }
}

static void take_events(struct server *server, int timeout_ms)
{
    struct epoll_event events[EVENTS_AT_ONCE];
    int count = epoll_wait(server->epoll_fd, events, EVENTS_AT_ONCE, timeout_ms);
    server->now_ns = clock_ns(CLOCK_MONOTONIC);
    for (int i = 0; i < count; i++)
        take_event(server, &events[i]);
}

/* ---- Lanes ---- */

void readiness_watch_lane(struct server *server, struct peer *peer)
{
    if (!peer->in_watched.data)
        peer->host.lane.memory->watched = true;
    enqueue(&server->watched, &peer->in_watched, peer);
}

static void look_at_lane(struct server *server, struct peer *peer)
{
    if (!peer->in_touched.data && peer_has_news(peer))
        enqueue(&server->ready, &peer->in_ready, peer);
}

/* The client is told to ring, and after that its lane gets a last look. */
static void unwatch_lane(struct server *server, struct peer *peer)
{
    peer->host.lane.memory->watched = false;
    dequeue(&server->watched, &peer->in_watched);
    look_at_lane(server, peer);
}

static bool unwatch_all_lanes(struct server *server)
{
    while (server->watched.length > 0)
        unwatch_lane(server, server->watched.head->data);
    return server->ready.length > 0;
}

bool readiness_look(struct server *server)
{
    server->now_ns = clock_ns(CLOCK_MONOTONIC);
    for (GList *link = server->watched.head, *next; link; link = next) {
        next = link->next;
        struct peer *peer = link->data;
        if (server->now_ns - peer->answered_ns > PROMPT_NS)
            unwatch_lane(server, peer);
        else
            look_at_lane(server, peer);
    }
    return server->ready.length > 0;
}

/* ---- Sleeping ---- */

/* Of the watched lanes only one is told to ring: the last to be answered, which is likely the last
 * to come back. If all did, the daemon would be woken for each request. */
bool readiness_nap(struct server *server)
{
    struct peer *last = server->expected.tail->data;
    if (last->in_watched.data)
        unwatch_lane(server, last);
    if (server->ready.length > 0)
        return true;
    int64_t left_ns = server->heard_ns + MIN(server->commit_ns, NAP_MAX_NS) - server->now_ns;
    struct timespec left = timespec_of_ns(left_ns);
    struct pollfd events = {.fd = server->epoll_fd, .events = POLLIN};
    if (left_ns > 0 && ppoll(&events, 1, &left, NULL) > 0)
        take_events(server, 0);
    return readiness_look(server);
}

/* If there is none, every client will ring. */
static bool find_work(struct server *server)
{
    if (readiness_look(server) || server->touched.length > 0)
        return true;
    bool crowd_is_coming = server->expected.length > 1 && server->watched.length > 1;
    if (crowd_is_coming && (readiness_nap(server) || server->touched.length > 0))
        return true;
    return unwatch_all_lanes(server);
}

void readiness_await(struct server *server)
{
    int64_t idle_ms = find_work(server) ? 0 : service_idle_ms(server->service);
    if (server->accept_again_ns) {
        int64_t pause_ms = MAX(server->accept_again_ns - server->now_ns, 0) / 1000000 + 1;
        idle_ms = idle_ms < 0 ? pause_ms : MIN(idle_ms, pause_ms);
    }
    take_events(server, (int)MIN(idle_ms, SLEEP_MAX_MS));
    admission_resume(server);
}
