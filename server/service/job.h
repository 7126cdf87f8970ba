/* What the parts of the service share: its state, and one request on its way to a reply. */
#pragma once

#include "server/ledger/authority.h"
#include "server/ledger/demands.h"
#include "server/ledger/incidents.h"
#include "server/service/archive.h"
#include "server/service/rows.h"
#include "server/service/service.h"

struct session {
    GList link;
    struct service *service;
    void *peer;
    bool trusted, greeted;
    uint64_t token;
    size_t waiters;
};

/* Reserves that wait while they are busy, oldest first. */
struct waiting {
    GQueue queue;
    GHashTable *by_id;
    uint64_t reviewed_seq;
    int64_t review_due_ms;
    int64_t thorough_due_ms; /* Until then, a review of a long queue may pass over waiters. */
};

struct service {
    struct ledger *ledger;
    struct store *store;
    struct archive archive;
    struct prices *prices;
    struct queries *queries;
    struct service_outlets outlets;

    struct arena arena;   /* For one job. */
    struct arena scratch; /* For one row or entry. */
    struct job *job;      /* The one that entries are being made for, if any. */
    int64_t boot_to_ledger_ms;
    enum store_room room;
    int64_t requests_trimmed_ms;

    GHashTable *tokens; /* A cache, by id. */
    struct waiting waiting;
    GQueue reads; /* Queries that start once this turn is on disk. */
    uint64_t replies[ALLOT__STATUS__CONFLICT + 1];
    GQueue sessions;
    struct retention *retention;
};

struct job {
    struct service *service;
    struct ledger *ledger;
    struct arena *arena;
    struct session *session;
    const Allot__Request *request;
    struct caller caller;
    bool may_wait;
    struct demands *demands; /* Of its place in the queue, if it has one. */

    struct verdict verdict;
    Allot__Reply reply;
    bool answered_later;
    uint64_t subject; /* The hold or token that it made or changed. */

    /* For the journal entry of a charge. */
    Allot__Pricing *pricing;
    Allot__CallFacts *facts;
};

/* Handles a request: true for OK, or else false with the verdict set. */
typedef bool handler(struct job *job);

/* The full, valid path that the caller means and has the right to, or NULL. */
const char *job_path(struct job *job, const char *given, enum right right);
/* The same, for a pot that must exist. */
struct pot *job_pot(struct job *job, const char *given, enum right right);
/* The hold, if it is the caller's. Pass it to archive_drop_hold. */
struct hold *job_hold(struct job *job, uint64_t id);
bool job_amounts(struct job *job, Allot__Amount *const *list, size_t count,
                 struct amounts *amounts);
/* Always false. */
bool job_fail_priced(struct job *job, Allot__Status status, const char *message);

void job_show_pot(struct job *job, const struct pot *pot);
void job_show_hold(struct job *job, const struct hold *hold);
void job_show_warnings(struct job *job, const struct warnings *warnings);
void job_show_headroom(struct job *job, const struct reach *reach);
/* Puts the verdict into the reply. `ledger` is the one that its refusal is about. */
void job_explain(struct job *job, const struct ledger *ledger);

/* The card of the nearest run that the pot is part of, or 0. The pot may be NULL. */
uint64_t run_card_of(const struct pot *pot);

/* A copy that outlives the turn. Free it with allot__request__free_unpacked(copy, NULL). */
Allot__Request *job_copy_request(struct job *job);
