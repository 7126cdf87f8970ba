/* What the parts of the server share. */
#pragma once

#include "proto/arena.h"
#include "server/rpc/listener.h"
#include "server/rpc/peer.h"
#include "server/service/service.h"

/* A client that follows a reply with a request this soon is likely to do so again. */
enum { PROMPT_NS = 1000 * 1000 };

struct server {
    struct service *service;
    struct hooks *hooks;
    int epoll_fd, signal_fd;
    bool signalled;

    struct listener operators, workers;
    int64_t accept_again_ns; /* While accepting is paused; else 0. */
    size_t descriptors;      /* Held for peers. */
    size_t descriptors_max;
    size_t lanes;
    struct shared_bell bell;
    size_t buffered_bytes; /* Over all peers. */

    GQueue all;     /* Longest unanswered first. */
    GQueue ready;   /* May have a request. */
    GQueue touched; /* To be flushed or freed when the turn ends. */
    GQueue watched; /* Their lanes are looked at without a doorbell. */

    struct arena request_arena;
    uint64_t turn;
    unsigned handled_in_turn;
    int64_t now_ns;    /* CLOCK_MONOTONIC, as of the last look for events. */
    GQueue expected;   /* Prompt peers that were answered last turn and have not asked again. */
    int64_t heard_ns;  /* When one of them last did, or else when they were answered. */
    int64_t commit_ns; /* What a commit takes, on average. */
};

static inline void enqueue(GQueue *queue, GList *link, struct peer *peer)
{
    if (link->data)
        return;
    link->data = peer;
    g_queue_push_tail_link(queue, link);
}

static inline void dequeue(GQueue *queue, GList *link)
{
    if (!link->data)
        return;
    g_queue_unlink(queue, link);
    link->data = NULL;
}

/* ---- admission.c: who gets a connection, a lane and memory ---- */

void admission_init(struct server *server);
void admission_accept(struct server *server, struct listener *listener);
/* Takes up accepting again once a pause is over. */
void admission_resume(struct server *server);
bool admission_grant_lane(struct server *server, struct peer *peer);
/* Counts the peer's buffers, and cuts off whoever holds most while all together hold too much. */
void admission_weigh(struct server *server, struct peer *peer);
void admission_dismiss(struct server *server, struct peer *peer);

/* ---- readiness.c: filling `ready`. Those that return a bool say whether it has any peer. ---- */

/* Sleeps until there is something to do. */
void readiness_await(struct server *server);
/* Looks at the watched lanes, with no system call. */
bool readiness_look(struct server *server);
/* Sleeps for the expected peers, until none has come for as long as a commit takes. */
bool readiness_nap(struct server *server);
/* A client that has just been answered is likely to ask again, and can then spare the doorbell. */
void readiness_watch_lane(struct server *server, struct peer *peer);

/* ---- requests.c: from frames to the service and back ---- */

/* Handles what the peer has sent, up to its share of the turn. Returns how many requests. */
unsigned requests_serve(struct server *server, struct peer *peer);
/* The service's outlet, whose context is the peer. */
void requests_reply(void *context, const Allot__Reply *reply);
