#include "server/rpc/server.h"

#include "proto/clock.h"
#include "server/hooks/hooks.h"
#include "server/rpc/state.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    REQUESTS_PER_TURN = 4096,
    /* With so many, it is better to sync while the other clients run than to sleep for them. */
    ENOUGH_FOR_A_SYNC = 24,
    TIMER_SLACK_NS = 5000, /* The default would be about as long as a nap. */
};

static struct clocks read_clocks(void)
{
    return (struct clocks){.wall_ms = clock_ms(CLOCK_REALTIME),
                           .boot_ms = clock_ms(CLOCK_BOOTTIME)};
}

/* ---- A turn ---- */

static void serve_ready(struct server *server)
{
    while (server->ready.length > 0 && server->handled_in_turn < REQUESTS_PER_TURN) {
        struct peer *peer = server->ready.head->data;
        dequeue(&server->ready, &peer->in_ready);
        unsigned handled = requests_serve(server, peer);
        if (handled == 0)
            continue;
        server->handled_in_turn += handled;
        peer->prompt = server->now_ns - peer->answered_ns < PROMPT_NS + server->commit_ns;
        if (peer->in_expected.data) {
            dequeue(&server->expected, &peer->in_expected);
            server->heard_ns = server->now_ns;
        }
    }
}

/* A sync costs the same for one request as for many, so it pays to wait a moment for the clients
 * that the last turn answered, if they are the kind that comes straight back. */
static void gather(struct server *server)
{
    while (server->expected.length > 0 && server->handled_in_turn < REQUESTS_PER_TURN &&
           service_has_changes(server->service) &&
           (readiness_look(server) ||
            (server->handled_in_turn < ENOUGH_FOR_A_SYNC && readiness_nap(server))))
        serve_ready(server);
}

static void note_answered(struct server *server, struct peer *peer)
{
    peer->answered_ns = server->now_ns;
    dequeue(&server->all, &peer->in_all);
    enqueue(&server->all, &peer->in_all, peer);
    if (peer->prompt && peer->pending == 0)
        enqueue(&server->expected, &peer->in_expected, peer);
}

static void deliver(struct server *server, struct peer *peer)
{
    bool answered = buffer_bytes(&peer->out) > 0;
    if (peer->on_lane && answered)
        readiness_watch_lane(server, peer);
    peer_flush(peer);
    admission_weigh(server, peer);
    if (answered)
        note_answered(server, peer);
    if (peer_has_news(peer))
        enqueue(&server->ready, &peer->in_ready, peer);
}

/* Dismissing a peer can make the service answer others, and those replies need a commit of their
 * own. So every flush comes before the first dismissal. */
static void deliver_all(struct server *server)
{
    GQueue done = G_QUEUE_INIT;
    while (server->touched.length > 0) {
        struct peer *peer = server->touched.head->data;
        dequeue(&server->touched, &peer->in_touched);
        deliver(server, peer);
        if (peer_is_done(peer))
            enqueue(&done, &peer->in_done, peer);
    }
    shared_bell_ring(&server->bell);
    for (GList *link; (link = g_queue_pop_head_link(&done));)
        admission_dismiss(server, link->data);
}

bool server_commit(struct server *server, GError **error)
{
    bool writes = service_has_changes(server->service);
    int64_t started_ns = clock_ns(CLOCK_MONOTONIC);
    if (!service_commit(server->service, error))
        return false;
    server->now_ns = server->heard_ns = clock_ns(CLOCK_MONOTONIC);
    if (writes)
        server->commit_ns += (server->now_ns - started_ns - server->commit_ns) / 8;
    server->turn++;
    server->handled_in_turn = 0;
    while (server->expected.length > 0)
        dequeue(&server->expected, server->expected.head);
    deliver_all(server);
    hooks_committed(server->hooks);
    return true;
}

bool server_run(struct server *server, GError **error)
{
    prctl(PR_SET_TIMERSLACK, TIMER_SLACK_NS);
    for (server->signalled = false; !server->signalled;) {
        readiness_await(server);
        service_tick(server->service, read_clocks());
        serve_ready(server);
        gather(server);
        if (!server_commit(server, error))
            return false;
    }
    return true;
}

bool server_configure(struct server *server, const struct config *config, GError **error)
{
    service_tick(server->service, read_clocks());
    if (!service_configure(server->service, config->apply, config->retention_ms, error))
        return false;
    hooks_configure(server->hooks, config);
    return true;
}

/* ---- Opening and closing ---- */

static void note_entry(void *hooks, const Allot__Entry *entry)
{
    hooks_note(hooks, entry);
}

static bool watch(struct server *server, int fd, void *source, GError **error)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = source};
    if (fd < 0 || epoll_ctl(server->epoll_fd, EPOLL_CTL_ADD, fd, &event) == 0)
        return true;
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "cannot wait for events: %s",
                g_strerror(errno));
    return false;
}

static bool listen_at(struct server *server, struct listener *listener, const char *path,
                      GError **error)
{
    return !path || (listener_open(listener, path, listener == &server->workers, error) &&
                     watch(server, listener->fd, listener, error));
}

struct server *server_open(struct store *store, const struct server_options *options,
                           GError **error)
{
    struct server *server = g_new0(struct server, 1);
    server->turn = 1;
    server->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    server->signal_fd = options->signal_fd;
    server->hooks = hooks_new();
    shared_bell_open(&server->bell); /* Without it, each lane uses its own. */
    admission_init(server);

    /* The workers' goes first: if the two share a new folder, workers must be able to enter it. */
    struct service_outlets outlets = {server->hooks, requests_reply, note_entry};
    if (listen_at(server, &server->workers, options->worker_socket, error) &&
        listen_at(server, &server->operators, options->socket, error))
        server->service = service_open(store, &outlets, read_clocks(), error);
    if (server->service &&
        watch(server, service_wake_fd(server->service), server->service, error) &&
        watch(server, server->signal_fd, &server->signal_fd, error))
        return server;
    server_close(server);
    return NULL;
}

void server_close(struct server *server)
{
    if (!server)
        return;
    listener_close(&server->operators);
    listener_close(&server->workers);
    while (server->all.length > 0)
        admission_dismiss(server, server->all.head->data);
    if (server->service)
        service_close(server->service);
    hooks_free(server->hooks);
    shared_bell_close(&server->bell);
    arena_deinit(&server->request_arena);
    if (server->epoll_fd >= 0)
        close(server->epoll_fd);
    g_free(server);
}
