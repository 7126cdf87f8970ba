/* The daemon's end of lanes: making one, handing it over, and waking its client. */
#pragma once

#include "proto/lane.h"

/* One futex for many clients, so that one call wakes a whole batch. Whoever can wait on a futex can
 * delay its other waiters, so only operators share it. They can write it too: its value means
 * nothing, and the kernel is much slower to find a futex on a read-only page. */
struct shared_bell {
    int fd;
    _Atomic uint32_t *word;
    uint32_t due_bits;
    unsigned users[32]; /* Of each bit. */
};

bool shared_bell_open(struct shared_bell *bell);
void shared_bell_close(struct shared_bell *bell);
/* Wakes the clients that lane_host_wake has named since the last time. */
void shared_bell_ring(struct shared_bell *bell);

/* A zeroed one has no lane. */
struct lane_host {
    struct lane lane;
    int memory_fd; /* Until it is handed over. */
    int doorbell_fd;
    struct shared_bell *shared_bell;
    unsigned bit;
};

/* `shared_bell` is NULL for a client that gets a futex of its own. */
bool lane_host_open(struct lane_host *host, struct shared_bell *shared_bell);
void lane_host_close(struct lane_host *host);
/* Sends all of `welcome` over the socket, with the lane's descriptors. */
bool lane_host_hand_over(struct lane_host *host, int socket_fd, struct buffer *welcome);
/* If the client has news and is asleep. */
void lane_host_wake(struct lane_host *host, int socket_fd);
