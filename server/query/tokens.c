/* The tokens of a subtree, without anything that would help to forge one. */
#include "server/query/page.h"

struct listing {
    struct page page;
    struct arena scratch;
};

/* A token ends with any issuer up its chain. */
static bool is_revoked(struct listing *listing, const Row__Token *row)
{
    while (row && !row->revoked && row->issuer)
        row = query_row(listing->page.query, &listing->scratch, &row__token__descriptor,
                        TABLE_TOKENS, NUMBER_KEY(row->issuer));
    return !row || row->revoked;
}

static Allot__Token *describe(struct listing *listing, const Row__Token *row)
{
    struct query *query = listing->page.query;
    Allot__Token *token = ARENA_MESSAGE(&query->arena, allot__token);
    token->id = row->id;
    token->pot = arena_strdup(&query->arena, row->path);
    token->has_gateway_only = token->gateway_only = row->gateway_only;
    token->has_revoked = token->revoked = is_revoked(listing, row);
    token->has_created_at = true;
    token->created_at = row->created_at;
    token->has_expires_at = row->has_expires;
    if (row->has_expires &&
        __builtin_add_overflow(row->expires, query->context.wall_ms - query->context.ledger_ms,
                               &token->expires_at))
        token->expires_at = INT64_MAX;
    token->has_issuer = row->issuer != 0;
    token->issuer = row->issuer;
    return token;
}

static bool visit_token(void *context, struct slice key, struct slice value)
{
    struct listing *listing = context;
    struct query *query = listing->page.query;
    if (leading_number(key) == query->request->tokens->after)
        return true;
    arena_reset(&listing->scratch);
    const Row__Token *row = query_unpack(query, &listing->scratch, &row__token__descriptor, value);
    if (row && query_covers(query, row->path) && !page_add(&listing->page, describe(listing, row)))
        return false;
    return query_goes_on(query);
}

void answer_tokens(struct query *query)
{
    struct listing listing = {page_new(query, PAGE_MAX_ITEMS), sure_arena()};
    query_scan(query, TABLE_TOKENS, NUMBER_KEY(query->request->tokens->after), SCAN_UP, visit_token,
               &listing);
    arena_deinit(&listing.scratch);
    if (!query_goes_on(query))
        return;
    query->reply.tokens = listing.page.items;
    query->reply.n_tokens = listing.page.count;
}
