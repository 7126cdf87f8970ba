/* Tokens: "allot_", an id, "_", and a secret of which only a hash is stored.
 *
 * The secret comes from a random salt, which is stored, and the request's nonce, which is not. So a
 * resent request gets the same token, and the store alone gives away none. */
#include "proto/names.h"
#include "server/ledger/book.h"
#include "server/service/handlers.h"

#include <inttypes.h>
#include <string.h>
#include <sys/random.h>

enum { HASH_BYTES = 32, NONCE_MIN_BYTES = 16, TOKENS_CACHED = 8192 };
static const char prefix[] = "allot_";

static void hash_of(const char *secret, uint8_t hash[HASH_BYTES])
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    gsize bytes = HASH_BYTES;
    g_checksum_update(checksum, (const guchar *)secret, -1);
    g_checksum_get_digest(checksum, hash, &bytes);
}

static char *secret_of(struct job *job, const Row__Token *token)
{
    ProtobufCBinaryData nonce = job->request->issue_token->nonce;
    g_autofree char *hex = g_compute_hmac_for_data(G_CHECKSUM_SHA256, token->salt.data,
                                                   token->salt.len, nonce.data, nonce.len);
    return arena_printf(job->arena, "%s%" PRIu64 "_%.48s", prefix, token->id, hex);
}

/* Borrowed until the turn ends. `*token` is NULL if there is none. */
static bool find_token(struct job *job, uint64_t id, Row__Token **token)
{
    GHashTable *cache = job->service->tokens;
    *token = g_hash_table_lookup(cache, GSIZE_TO_POINTER(id));
    if (*token)
        return true;
    struct slice value;
    enum store_found found = store_get(job->service->store, TABLE_TOKENS, NUMBER_KEY(id), &value);
    if (found == STORE_ABSENT)
        return true;
    *token = found == STORE_FOUND ? row__token__unpack(NULL, value.size, value.data) : NULL;
    if (!*token)
        return archive_damaged(&job->verdict, "a token");
    g_hash_table_insert(cache, GSIZE_TO_POINTER(id), *token);
    return true;
}

static void free_token(void *token)
{
    row__token__free_unpacked(token, NULL);
}

GHashTable *tokens_new_cache(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, free_token);
}

void tokens_trim_cache(GHashTable *cache)
{
    if (g_hash_table_size(cache) > TOKENS_CACHED)
        g_hash_table_remove_all(cache);
}

uint64_t tokens_authenticate(struct job *job, const char *secret)
{
    uint64_t id =
        g_str_has_prefix(secret, prefix) ? g_ascii_strtoull(secret + strlen(prefix), NULL, 10) : 0;
    Row__Token *token;
    if (!find_token(job, id, &token))
        return 0;
    uint8_t hash[HASH_BYTES];
    hash_of(secret, hash);
    if (token && token->hash.len == HASH_BYTES && memcmp(token->hash.data, hash, HASH_BYTES) == 0)
        return id;
    verdict_explain(&job->verdict, STATUS_FORBIDDEN, "This is not a token of this ledger.");
    return 0;
}

static bool still_stands(struct job *job, uint64_t id)
{
    while (id) {
        Row__Token *token;
        if (!find_token(job, id, &token))
            return false;
        if (!token || token->revoked)
            return verdict_fail(&job->verdict, STATUS_FORBIDDEN,
                                "This token, or one that issued it, has been revoked.");
        if (token->has_expires && token->expires <= job->ledger->now.ledger_ms)
            return verdict_fail(&job->verdict, STATUS_FORBIDDEN, "This token has expired.");
        id = token->issuer;
    }
    return true;
}

bool tokens_assume(struct job *job, uint64_t id)
{
    Row__Token *token;
    if (!still_stands(job, id) || !find_token(job, id, &token) || !token)
        return false;
    const struct pot *pot = ledger_pot_by_id(job->ledger, token->pot);
    job->caller.token = id;
    job->caller.pot_id = token->pot;
    job->caller.path = token->path;
    job->caller.ends_ms = token->has_expires ? token->expires : NEVER;
    job->caller.gateway_only = token->gateway_only;
    job->caller.pot_closed = !pot || pot->closed_by;
    return true;
}

static void show_new_token(struct job *job, const Row__Token *row)
{
    const struct moment *now = &job->ledger->now;
    Allot__Token *token = ARENA_MESSAGE(job->arena, allot__token);
    token->id = row->id;
    token->pot = row->path;
    token->secret = secret_of(job, row);
    SET_FIELD(token, created_at, row->created_at);
    SET_NONZERO(token, gateway_only, row->gateway_only);
    SET_NONZERO(token, issuer, row->issuer);
    if (row->has_expires)
        SET_FIELD(token, expires_at, now->wall_ms + (row->expires - now->ledger_ms));
    job->reply.tokens = ARENA_ARRAY(job->arena, Allot__Token *, 1);
    job->reply.tokens[job->reply.n_tokens++] = token;
    job->subject = row->id;
}

bool handle_issue_token(struct job *job)
{
    const Allot__IssueToken *request = job->request->issue_token;
    struct pot *pot = job_pot(job, request->pot, RIGHT_MANAGE);
    if (!pot)
        return false;
    if (request->nonce.len < NONCE_MIN_BYTES || (request->has_ttl_ms && !request->ttl_ms))
        return verdict_fail(&job->verdict, STATUS_INVALID,
                            "A token needs a ttl of more than 0, and a nonce of %d bytes.",
                            NONCE_MIN_BYTES);
    uint8_t salt[HASH_BYTES], hash[HASH_BYTES];
    if (getentropy(salt, sizeof salt) != 0)
        return verdict_fail(&job->verdict, STATUS_UNAVAILABLE, "The system gave no random bytes.");

    Row__Token row = ROW__TOKEN__INIT;
    row.id = book_next_id(job->ledger);
    row.pot = pot->id;
    row.path = pot->path;
    row.created_at = job->ledger->now.wall_ms;
    row.salt = (ProtobufCBinaryData){sizeof salt, salt};
    row.hash = (ProtobufCBinaryData){sizeof hash, hash};
    SET_NONZERO(&row, issuer, job->caller.token);
    SET_NONZERO(&row, gateway_only, request->gateway_only);
    int64_t ends_ms =
        request->has_ttl_ms ? time_after(job->ledger->now.ledger_ms, request->ttl_ms) : NEVER;
    if (job->caller.token)
        ends_ms = MIN(ends_ms, job->caller.ends_ms);
    if (ends_ms != NEVER)
        SET_FIELD(&row, expires, ends_ms);

    show_new_token(job, &row);
    hash_of(job->reply.tokens[0]->secret, hash);
    stored_put_by_id(job->service->store, TABLE_TOKENS, row.id, &row);
    book_entry(job->ledger,
               (struct entry){.type = ENTRY_TOKEN_ISSUED, .pot = pot, .subject = row.id});
    return true;
}

bool repeat_issue_token(struct job *job)
{
    Row__Token *token;
    if (!find_token(job, job->subject, &token))
        return false;
    if (!token)
        return archive_damaged(&job->verdict, "a token");
    show_new_token(job, token);
    return true;
}

bool handle_revoke_token(struct job *job)
{
    uint64_t id = job->request->revoke_token->id;
    Row__Token *token;
    if (!authority_allows(&job->caller, RIGHT_READ, NULL, &job->verdict) ||
        !find_token(job, id, &token))
        return false;
    if (!token)
        return verdict_fail(&job->verdict, STATUS_NOT_FOUND, "There is no token %" PRIu64 ".", id);
    if (job->caller.token && (!token->issuer || !pot_path_within(token->path, job->caller.path)))
        return verdict_fail(
            &job->verdict, STATUS_FORBIDDEN,
            "A token can revoke only those that tokens issued for pots below its own.");
    struct pot *pot = job_pot(job, token->path, RIGHT_MANAGE);
    if (!pot)
        return false;
    if (!token->revoked) {
        SET_FIELD(token, revoked, true);
        stored_put_by_id(job->service->store, TABLE_TOKENS, id, token);
        book_entry(job->ledger,
                   (struct entry){.type = ENTRY_TOKEN_REVOKED, .pot = pot, .subject = id});
    }
    return true;
}
