/* A replayed ledger saved and loaded, so that the entries before it can go. */
#include "server/service/archive.h"
#include "server/service/replay_state.h"

struct saving {
    struct replay *replay;
    void (*put)(void *context, struct slice value);
    void *context;
};

static void save(const struct saving *saving, const Row__Opening *piece)
{
    ProtobufCBinaryData packed = arena_pack(&saving->replay->arena, piece);
    saving->put(saving->context, (struct slice){packed.data, packed.len});
    arena_reset(&saving->replay->arena);
}

static int oldest_first(const void *a, const void *b)
{
    return ((const struct pot *)a)->id < ((const struct pot *)b)->id ? -1 : 1;
}

static void save_pot(void *pot, void *context)
{
    const struct saving *saving = context;
    struct replay *replay = saving->replay;
    Row__Opening piece = ROW__OPENING__INIT;
    piece.pot = pot_to_row(&replay->arena, replay->ledger->dimensions, pot);
    piece.balance = balance_to_row(&replay->arena, replay->ledger->dimensions, pot);
    save(saving, &piece);
}

static void save_hold(void *id, void *hold, void *context)
{
    (void)id;
    const struct saving *saving = context;
    Row__Opening piece = ROW__OPENING__INIT;
    piece.hold = hold_to_row(&saving->replay->arena, hold);
    save(saving, &piece);
}

void replay_save(struct replay *replay, void (*put)(void *context, struct slice value),
                 void *context)
{
    struct ledger *ledger = replay->ledger;
    struct saving saving = {replay, put, context};
    Row__Opening piece = ROW__OPENING__INIT;
    piece.dimensions = dimensions_to_row(&replay->arena, ledger->dimensions);
    save(&saving, &piece);

    g_autoptr(GList) pots = g_list_sort(g_hash_table_get_values(ledger->pots_by_id), oldest_first);
    g_list_foreach(pots, save_pot, &saving);

    piece.dimensions = NULL;
    piece.head = ARENA_MESSAGE(&replay->arena, row__head);
    piece.head->seq = ledger->seq;
    piece.head->wall_time = ledger->now.wall_ms;
    save(&saving, &piece);
    g_hash_table_foreach(ledger->open_holds, save_hold, &saving);
}

static bool load_pot(struct ledger *ledger, const Row__Pot *row, const Row__Balance *balance)
{
    struct pot *parent = ledger_pot_by_id(ledger, row->parent);
    struct pot *pot = balance && (parent || !row->parent)
                          ? pot_from_rows(ledger->dimensions, row, balance)
                          : NULL;
    if (pot)
        archive_adopt_pot(ledger, pot, parent);
    return pot != NULL;
}

static void activate(void *id, void *pot, void *ledger)
{
    (void)id;
    if (!((struct pot *)pot)->closed_by)
        ledger_activate(ledger, pot);
}

static bool load_piece(struct replay *replay, const Row__Opening *piece)
{
    struct ledger *ledger = replay->ledger;
    for (size_t i = 0; piece->dimensions && i < piece->dimensions->n_names; i++)
        ledger_add_dimension(ledger, piece->dimensions->names[i]);
    if (piece->head) {
        ledger->seq = piece->head->seq;
        g_hash_table_foreach(ledger->pots_by_id, activate, ledger);
    }
    if (piece->pot)
        return load_pot(ledger, piece->pot, piece->balance);
    if (!piece->hold)
        return true;

    struct verdict verdict = {0};
    struct hold *hold =
        archive_read_hold(&(struct archive){.ledger = ledger}, piece->hold, &verdict);
    verdict_clear(&verdict);
    if (hold)
        book_carry_hold(ledger, hold);
    return hold != NULL;
}

bool replay_load(struct replay *replay, struct slice value, GError **error)
{
    const Row__Opening *piece =
        arena_unpack(&replay->arena, &row__opening__descriptor, value.data, value.size);
    bool loaded = piece && load_piece(replay, piece);
    arena_reset(&replay->arena);
    if (!loaded)
        g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                            "The opening balance is damaged.");
    return loaded;
}
