#include "server/audit/history.h"

#include "server/service/stored.h"
#include "server/store/format.h"

#include <inttypes.h>

static bool fail_unreadable(GError **error, const char *what, uint64_t seq)
{
    g_set_error(error, STORE_ERROR, STORE_ERROR_DAMAGED, "%s entry %" PRIu64 " is damaged.", what,
                seq);
    return false;
}

struct reading {
    entry_visit *visit;
    void *context;
    struct arena arena;
    uint64_t seq;
    bool garbled;
};

static bool read_entry(void *context, struct slice key, struct slice value)
{
    struct reading *reading = context;
    arena_reset(&reading->arena);
    const Allot__Entry *entry =
        arena_unpack(&reading->arena, &allot__entry__descriptor, value.data, value.size);
    reading->garbled = !entry || entry->seq != leading_number(key);
    if (reading->garbled)
        return false;
    reading->seq = entry->seq;
    return reading->visit(reading->context, entry);
}

bool history_read(struct snapshot *snapshot, uint64_t seq, entry_visit *visit, void *context,
                  GError **error)
{
    struct reading reading = {visit, context, .seq = seq};
    bool sound =
        snapshot_scan(snapshot, TABLE_JOURNAL, NUMBER_KEY(seq + 1), SCAN_UP, read_entry, &reading);
    arena_deinit(&reading.arena);
    return (sound && !reading.garbled) || fail_unreadable(error, "The journal after", reading.seq);
}

static bool take_seq(void *seq, struct slice key, struct slice value)
{
    (void)value;
    *(uint64_t *)seq = leading_number(key);
    return false;
}

/* An older opening balance may linger until its trim is applied, so the last key decides. */
uint64_t history_opening_seq(struct snapshot *snapshot)
{
    uint64_t seq = 0;
    snapshot_scan(snapshot, TABLE_OPENING, (struct slice){0}, SCAN_DOWN, take_seq, &seq);
    return seq;
}

struct replaying {
    struct replay *replay;
    uint64_t until;
    const atomic_bool *stop;
    GError *error;
};

static bool load_piece(void *context, struct slice key, struct slice value)
{
    (void)key;
    struct replaying *replaying = context;
    return replay_load(replaying->replay, value, &replaying->error);
}

static bool play_entry(void *context, const Allot__Entry *entry)
{
    struct replaying *replaying = context;
    if (replaying->stop && *replaying->stop)
        return fail_stopped(&replaying->error);
    return entry->seq <= replaying->until &&
           replay_entry(replaying->replay, entry, &replaying->error);
}

struct replay *history_replay(struct snapshot *snapshot, uint64_t until, const atomic_bool *stop,
                              GError **error)
{
    struct replaying replaying = {replay_new(), until, stop, NULL};
    uint64_t seq = history_opening_seq(snapshot);
    if (!snapshot_scan(snapshot, TABLE_OPENING, NUMBER_PAIR_KEY(seq, 0), SCAN_UP, load_piece,
                       &replaying))
        fail_unreadable(&replaying.error, "The opening balance at", seq);
    if (!replaying.error)
        history_read(snapshot, seq, play_entry, &replaying, &replaying.error);
    if (!replaying.error)
        return replaying.replay;
    g_propagate_error(error, replaying.error);
    replay_free(replaying.replay);
    return NULL;
}

Row__Head history_head(struct snapshot *snapshot)
{
    struct slice value;
    Row__Head head = {0}, *stored = NULL;
    if (snapshot_get(snapshot, TABLE_META, stored_text_key("head"), &value) == STORE_FOUND)
        stored = row__head__unpack(NULL, value.size, value.data);
    if (stored) {
        head = *stored;
        row__head__free_unpacked(stored, NULL);
    }
    return head;
}
