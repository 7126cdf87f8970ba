/* One client's connection: frames in, frames out, over its socket or its lane. Nothing here blocks,
 * and nothing leaves the process except in peer_flush. */
#pragma once

#include "allot.pb-c.h"
#include "server/rpc/lanes.h"

#include <glib.h>

struct peer {
    int fd;
    int epoll_fd;
    struct buffer in, out;
    struct lane_host host;
    bool on_lane; /* The lane has been handed over. */

    bool readable;    /* The socket may hold more. Its events are edge-triggered. */
    bool ending;      /* It has shut its end, so a short read is not the last. */
    bool input_ended; /* Nothing more will be read. */
    bool deaf;        /* Nothing more can be delivered. */
    bool awaits_room;

    bool trusted; /* The daemon's own user on the operator's socket, with no token. */
    bool for_workers;
    bool greeted;
    bool wants_lane;
    struct session *session;
    size_t pending; /* Requests that await their replies. */

    /* For the server's bookkeeping. A link's `data` is set while it is in its queue. */
    struct server *server;
    GList in_all, in_ready, in_touched, in_watched, in_expected, in_done;
    size_t counted_bytes;
    uint64_t turn;
    unsigned handled_in_turn;
    int64_t answered_ns;
    bool prompt; /* It followed its last reply with a request at once. */
};

/* Takes the descriptor, and registers it with the peer as its event's pointer. NULL on failure. */
struct peer *peer_new(int fd, int epoll_fd);
void peer_free(struct peer *peer);

void peer_note_events(struct peer *peer, uint32_t events);
/* The next whole frame, for frame_consume on `in`. It reads only if none is buffered. */
enum frame_state peer_next_frame(struct peer *peer, ProtobufCBinaryData *body);
size_t peer_frame_max_bytes(const struct peer *peer);
/* Too much is undelivered to take another request. */
bool peer_is_clogged(const struct peer *peer);
/* There may be a request to take, or room in its lane for replies that wait. */
bool peer_has_news(const struct peer *peer);

/* Makes a lane, which the next flush hands over. */
bool peer_offer_lane(struct peer *peer, struct shared_bell *shared_bell);
void peer_queue(struct peer *peer, const Allot__Reply *reply);
void peer_flush(struct peer *peer);

/* Drops its input and reads no more. What is queued is still delivered. */
void peer_end_input(struct peer *peer);
/* Drops its output too. */
void peer_cut_off(struct peer *peer);
/* Nothing is left to do but to free it. */
bool peer_is_done(const struct peer *peer);
