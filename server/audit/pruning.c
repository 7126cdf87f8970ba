#include "server/audit/pruning.h"

#include "server/audit/history.h"
#include "server/service/stored.h"
#include "server/store/format.h"

/* They bound one LMDB transaction, and one turn of the ledger's thread. */
enum { ROUND_ENTRIES = 250 * 1000, ROUND_HOLDS = 5000 };

struct old_hold {
    uint64_t id, pot;
    char *key;
};

static void clear_old_hold(void *hold)
{
    g_free(((struct old_hold *)hold)->key);
}

struct pruning *pruning_new(int64_t now_at, uint64_t retention_ms, bool may_fold)
{
    struct pruning *pruning = g_new(struct pruning, 1);
    *pruning = (struct pruning){
        .now_at = now_at,
        .retention_ms = retention_ms,
        .may_fold = may_fold,
        .opening = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
        .holds = g_array_new(false, false, sizeof(struct old_hold)),
    };
    g_array_set_clear_func(pruning->holds, clear_old_hold);
    return pruning;
}

void pruning_free(struct pruning *pruning)
{
    if (!pruning)
        return;
    g_ptr_array_unref(pruning->opening);
    g_array_unref(pruning->holds);
    g_free(pruning);
}

/* A scan ends at the first recent thing. It passes over what a wrong clock dated in the future,
 * which would otherwise hold up everything behind it. */
enum age { OLD, RECENT, FUTURE };

static enum age age_of(const struct pruning *pruning, int64_t at, uint64_t kept_ms)
{
    if (at > pruning->now_at + REQUEST_HORIZON_MS)
        return FUTURE;
    return at < pruning->now_at && (uint64_t)(pruning->now_at - at) > kept_ms ? OLD : RECENT;
}

struct planning {
    struct pruning *pruning;
    uint64_t opening_seq;
    struct arena arena;
};

static bool consider_entry(void *context, const Allot__Entry *entry)
{
    struct planning *planning = context;
    struct pruning *pruning = planning->pruning;
    enum age age = age_of(pruning, entry->at, pruning->retention_ms);
    if (age == OLD) {
        pruning->fold_seq = entry->seq;
        pruning->more_entries = entry->seq - planning->opening_seq >= ROUND_ENTRIES;
    }
    return age != RECENT && !pruning->more_entries && !pruning->stop;
}

static void keep_piece(void *opening, struct slice value)
{
    g_ptr_array_add(opening, g_bytes_new(value.data, value.size));
}

static bool plan_fold(struct planning *planning, struct snapshot *snapshot, GError **error)
{
    struct pruning *pruning = planning->pruning;
    if (!history_read(snapshot, planning->opening_seq, consider_entry, planning, error))
        return false;
    if (pruning->fold_seq == 0)
        return true;
    struct replay *replay = history_replay(snapshot, pruning->fold_seq, &pruning->stop, error);
    if (!replay)
        return false;
    replay_save(replay, keep_piece, pruning->opening);
    replay_free(replay);
    return true;
}

/* A settled hold and its key go once its charge has been folded, and no request for it can come
 * again. */
static bool consider_hold(void *context, struct slice key, struct slice value)
{
    (void)key;
    struct planning *planning = context;
    struct pruning *pruning = planning->pruning;
    arena_reset(&planning->arena);
    const Row__Hold *row =
        arena_unpack(&planning->arena, &row__hold__descriptor, value.data, value.size);
    if (!row)
        return false;
    enum age age = age_of(pruning, row->opened_at, MAX(pruning->retention_ms, REQUEST_HORIZON_MS));
    uint64_t folded = MAX(pruning->fold_seq, planning->opening_seq);
    if (age == OLD && row->n_bookings > 0 && row->bookings[0] <= folded) {
        const Row__Particulars *particulars =
            arena_unpack(&planning->arena, &row__particulars__descriptor, row->particulars.data,
                         row->particulars.len);
        struct old_hold hold = {row->id, row->pot, particulars ? g_strdup(particulars->key) : NULL};
        g_array_append_val(pruning->holds, hold);
    }
    pruning->more_holds = pruning->holds->len == ROUND_HOLDS;
    return age != RECENT && !pruning->more_holds && !pruning->stop;
}

bool pruning_plan(struct pruning *pruning, struct snapshot *snapshot, GError **error)
{
    struct planning planning = {.pruning = pruning, .opening_seq = history_opening_seq(snapshot)};
    bool ok = !pruning->may_fold || plan_fold(&planning, snapshot, error);
    if (ok &&
        !snapshot_scan(snapshot, TABLE_HOLDS, (struct slice){0}, SCAN_UP, consider_hold, &planning))
        ok = fail_damaged(error, "a settled hold", "cannot be read");
    arena_deinit(&planning.arena);
    return ok;
}

static void fold(const struct pruning *pruning, struct store *store)
{
    for (guint i = 0; i < pruning->opening->len; i++) {
        gsize bytes;
        const void *piece = g_bytes_get_data(pruning->opening->pdata[i], &bytes);
        struct slice place = NUMBER_PAIR_KEY(pruning->fold_seq, i);
        memcpy(store_put(store, TABLE_OPENING, place, bytes), piece, bytes);
    }
    store_trim(store, TABLE_OPENING, NUMBER_PAIR_KEY(pruning->fold_seq, 0));
    store_trim(store, TABLE_JOURNAL, NUMBER_KEY(pruning->fold_seq + 1));
}

/* A cancelled request frees its key, which another hold may have by now. */
static void forget_key(const struct old_hold *hold, struct store *store, struct arena *arena)
{
    struct stored_key place;
    struct slice key = stored_key(&place, hold->pot, hold->key);
    Row__Key *row;
    if (stored_get(store, arena, TABLE_KEYS, key, &row__key__descriptor, &row) == STORE_FOUND &&
        row->hold == hold->id)
        store_delete(store, TABLE_KEYS, key);
    arena_reset(arena);
}

void pruning_carry_out(const struct pruning *pruning, struct store *store)
{
    if (pruning->fold_seq > 0)
        fold(pruning, store);
    struct arena arena = {0};
    for (guint i = 0; i < pruning->holds->len; i++) {
        const struct old_hold *hold = &g_array_index(pruning->holds, struct old_hold, i);
        store_delete(store, TABLE_HOLDS, NUMBER_KEY(hold->id));
        if (hold->key)
            forget_key(hold, store, &arena);
    }
    arena_deinit(&arena);
}
