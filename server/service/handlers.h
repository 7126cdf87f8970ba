/* One handler for each operation, by the file that has it. A `repeat_` handler answers a request
 * that has already taken effect, with `job->subject` as it was then. */
#pragma once

#include "server/service/job.h"

/* greeting.c */
handler handle_hello, handle_ping;

/* reserving.c */
handler handle_reserve, repeat_reserve, handle_extend, handle_headroom;

/* settling.c */
handler handle_reconcile, handle_release, handle_record, handle_adjust, repeat_hold;

/* managing.c */
handler handle_create, handle_set, handle_transition, handle_approve, handle_note, repeat_pot;
/* The settings as a patch, with its budgets loaded and within the caller's rights. The caller
 * clears `patch->changes`, after a failure too. */
bool job_patch(struct job *job, const char *const *dimensions, const char *path,
               const Allot__Settings *settings, struct patch *patch);

/* applying.c */
handler handle_apply;
bool apply_file(struct job *job, const Allot__Apply *apply);

/* rating.c */
handler handle_import_rates, handle_rates, handle_price;
/* Adds its cost, its tokens and one call. False if a sum would pass AMOUNT_MAX. */
bool add_priced_call(struct amounts *amounts, const Allot__Pricing *pricing);
struct card_change;
void journal_card(struct job *job, struct pot *run, const struct card_change *change);
/* Prices a usage on the current card, as job->pricing. */
Allot__Status job_price(struct job *job, const Allot__Price *price, const struct pot *pot,
                        const char **message);

/* tokens.c */
handler handle_issue_token, repeat_issue_token, handle_revoke_token;
GHashTable *tokens_new_cache(void);
/* Between turns only. */
void tokens_trim_cache(GHashTable *cache);
/* The id of the token with this text, or 0. */
uint64_t tokens_authenticate(struct job *job, const char *secret);
/* Makes the token the job's caller, if it and its issuers still stand. */
bool tokens_assume(struct job *job, uint64_t id);

/* outcomes.c */
handler handle_cancel;
enum outcome { OUTCOME_NEW, OUTCOME_DONE, OUTCOME_REFUSED };
/* Whether the request has an id that can be run under. */
bool outcomes_check_id(struct job *job, ProtobufCBinaryData id);
enum outcome outcomes_find(struct job *job);
void outcomes_remember(struct job *job);
void outcomes_trim(struct service *service);
int64_t request_time_ms(ProtobufCBinaryData id);

/* reading.c */
handler handle_query;
void reading_start(struct service *service);
void reading_forget(struct service *service, struct session *session);

/* waiting.c */
void waiting_init(struct waiting *waiting);
void waiting_deinit(struct waiting *waiting);
/* If an earlier copy of the request is waiting, the job takes its place and is answered later. */
bool waiting_take_over(struct job *job);
bool waiting_has_room(const struct job *job);
/* Sets `job->demands`. */
void waiting_add(struct job *job, int64_t ends_ms);
/* Ends the wait of a request, if there is one. False if it is another caller's. */
bool waiting_cancel(struct job *job, ProtobufCBinaryData id);
void waiting_forget(struct service *service, struct session *session);
/* Whether the ledger has changed where a waiter is short. */
bool waiting_is_stale(const struct service *service);
/* Judges the waiters again, if that is due. */
void waiting_review(struct service *service);

/* dispatch.c */
void job_start(struct job *job, struct service *service, struct session *session,
               const Allot__Request *request);
void job_end(struct job *job);
/* Judges a waiting request again. True if it still waits, and then for what. */
bool dispatch_again(struct service *service, struct session *session, const Allot__Request *request,
                    bool may_wait, struct demands *demands);
void dispatch_reply(struct service *service, struct session *session, const Allot__Reply *reply);
