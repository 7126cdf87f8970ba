#include "server/rpc/peer.h"

#include "proto/bounds.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_LEAST_BYTES = 1024,
    READ_MOST_BYTES = 32 << 10,
    CLOGGED_BYTES = 256 << 10,
    /* Replies to requests that it made before it clogged can still come. */
    UNDELIVERED_MAX_BYTES = 8 * FRAME_MAX_BYTES,
};

static bool watch(struct peer *peer, int operation)
{
    struct epoll_event event = {
        .events = EPOLLIN | EPOLLRDHUP | EPOLLET | (peer->awaits_room ? EPOLLOUT : 0),
        .data.ptr = peer,
    };
    return epoll_ctl(peer->epoll_fd, operation, peer->fd, &event) == 0;
}

struct peer *peer_new(int fd, int epoll_fd)
{
    struct peer *peer = g_new0(struct peer, 1);
    peer->fd = fd;
    peer->epoll_fd = epoll_fd;
    if (watch(peer, EPOLL_CTL_ADD))
        return peer;
    peer_free(peer);
    return NULL;
}

/* Closing is not enough to end a registration while another process has the descriptor: a client
 * has its doorbell, and a hook that is starting has everything. */
void peer_free(struct peer *peer)
{
    if (peer->host.lane.memory)
        epoll_ctl(peer->epoll_fd, EPOLL_CTL_DEL, peer->host.doorbell_fd, NULL);
    epoll_ctl(peer->epoll_fd, EPOLL_CTL_DEL, peer->fd, NULL);
    lane_host_close(&peer->host);
    close(peer->fd);
    buffer_deinit(&peer->in);
    buffer_deinit(&peer->out);
    g_free(peer);
}

static void go_deaf(struct peer *peer)
{
    peer->deaf = true;
    buffer_deinit(&peer->out);
}

void peer_end_input(struct peer *peer)
{
    peer->input_ended = true;
    buffer_deinit(&peer->in);
}

void peer_cut_off(struct peer *peer)
{
    peer_end_input(peer);
    go_deaf(peer);
}

void peer_note_events(struct peer *peer, uint32_t events)
{
    peer->readable = true;
    if (events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR))
        peer->ending = true;
    if (events & (EPOLLHUP | EPOLLERR) || (peer->ending && peer->on_lane))
        go_deaf(peer);
}

/* ---- In ---- */

static void read_socket(struct peer *peer)
{
    size_t wanted = CLAMP(peer->in.capacity / 2, READ_LEAST_BYTES, READ_MOST_BYTES);
    uint8_t *room = buffer_room(&peer->in, wanted);
    ssize_t got = room ? recv(peer->fd, room, wanted, 0) : 0;
    if (got == 0 || (got < 0 && errno != EAGAIN)) {
        peer_end_input(peer);
        return;
    }
    peer->in.end += MAX(got, 0);
    peer->readable = got == (ssize_t)wanted || (got > 0 && peer->ending);
}

/* What a client left in its lane before it went still counts: it may be a cancel. */
static void read_lane(struct peer *peer)
{
    if (peer->ending && !lane_can_read(&peer->host.lane))
        peer_end_input(peer);
    else if (!lane_read(&peer->host.lane, &peer->in))
        peer_cut_off(peer);
}

static bool can_read(const struct peer *peer)
{
    if (peer->on_lane)
        return !peer->input_ended && (peer->ending || lane_can_read(&peer->host.lane));
    return !peer->input_ended && peer->readable && !peer->host.lane.memory;
}

size_t peer_frame_max_bytes(const struct peer *peer)
{
    return peer->trusted && peer->greeted ? FRAME_MAX_BYTES : FRAME_UNTRUSTED_MAX_BYTES;
}

enum frame_state peer_next_frame(struct peer *peer, ProtobufCBinaryData *body)
{
    for (;;) {
        enum frame_state state = frame_peek(&peer->in, peer_frame_max_bytes(peer), body);
        if (state != FRAME_PARTIAL || !can_read(peer))
            return state;
        if (peer->on_lane)
            read_lane(peer);
        else
            read_socket(peer);
    }
}

bool peer_is_clogged(const struct peer *peer)
{
    return buffer_bytes(&peer->out) > CLOGGED_BYTES;
}

static bool has_input(const struct peer *peer)
{
    ProtobufCBinaryData body;
    return !peer_is_clogged(peer) &&
           (can_read(peer) ||
            frame_peek(&peer->in, peer_frame_max_bytes(peer), &body) != FRAME_PARTIAL);
}

bool peer_has_news(const struct peer *peer)
{
    return has_input(peer) ||
           (peer->on_lane && buffer_bytes(&peer->out) > 0 && lane_can_write(&peer->host.lane));
}

/* ---- Out ---- */

/* The doorbell is never read, as the client could have made reading block. */
bool peer_offer_lane(struct peer *peer, struct shared_bell *shared_bell)
{
    if (!lane_host_open(&peer->host, shared_bell))
        return false;
    struct epoll_event event = {.events = EPOLLIN | EPOLLET, .data.ptr = peer};
    if (epoll_ctl(peer->epoll_fd, EPOLL_CTL_ADD, peer->host.doorbell_fd, &event) == 0)
        return true;
    lane_host_close(&peer->host);
    return false;
}

void peer_queue(struct peer *peer, const Allot__Reply *reply)
{
    if (peer->deaf)
        return;
    if (buffer_bytes(&peer->out) > UNDELIVERED_MAX_BYTES ||
        !frame_append(&peer->out, &reply->base, (ProtobufCBinaryData){0}))
        peer_cut_off(peer);
}

static void flush_socket(struct peer *peer)
{
    struct buffer *out = &peer->out;
    if (buffer_bytes(out) > 0) {
        ssize_t sent = send(peer->fd, out->data + out->start, buffer_bytes(out), MSG_NOSIGNAL);
        if (sent >= 0)
            buffer_consume(out, sent);
        else if (errno != EAGAIN)
            go_deaf(peer);
    }
    if (peer->awaits_room != (buffer_bytes(out) > 0)) {
        peer->awaits_room = !peer->awaits_room;
        watch(peer, EPOLL_CTL_MOD);
    }
}

void peer_flush(struct peer *peer)
{
    if (peer->on_lane) {
        if (!lane_write(&peer->host.lane, &peer->out))
            peer_cut_off(peer);
        lane_host_wake(&peer->host, peer->fd);
    } else if (peer->host.lane.memory) {
        peer->on_lane = !peer->deaf && lane_host_hand_over(&peer->host, peer->fd, &peer->out);
        if (!peer->on_lane)
            peer_cut_off(peer);
    } else {
        flush_socket(peer);
    }
}

bool peer_is_done(const struct peer *peer)
{
    return peer->input_ended &&
           (peer->deaf || (peer->pending == 0 && buffer_bytes(&peer->out) == 0));
}
