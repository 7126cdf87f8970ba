/* A restore, and the account of what it forgets. */
#include "server/audit/audit.h"

#include "proto/amount.h"
#include "server/audit/history.h"
#include "server/service/stored.h"
#include "server/store/backup.h"
#include "server/store/format.h"

#include <inttypes.h>

enum { POTS_NAMED = 20 };

struct loss {
    uint64_t entries, restrictions;
    total_t cost;
    GTree *cost_by_pot;
};

static total_t cost_in(Allot__Amount *const *amounts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (unit_of(amounts[i]->dimension) == UNIT_MONEY)
            return amounts[i]->value;
    return 0;
}

static bool count_loss(void *context, const Allot__Entry *entry)
{
    struct loss *loss = context;
    loss->entries++;
    loss->restrictions += entry->type == ALLOT__ENTRY__TYPE__LIMITS_CHANGED ||
                          entry->type == ALLOT__ENTRY__TYPE__POT_CLOSED ||
                          entry->type == ALLOT__ENTRY__TYPE__POT_PAUSED ||
                          entry->type == ALLOT__ENTRY__TYPE__TOKEN_REVOKED;
    total_t cost =
        cost_in(entry->amounts, entry->n_amounts) - cost_in(entry->previous, entry->n_previous);
    if (entry->type < ALLOT__ENTRY__TYPE__RECONCILED ||
        entry->type > ALLOT__ENTRY__TYPE__ADJUSTED || !entry->pot || cost == 0)
        return true;

    total_t *sum = g_tree_lookup(loss->cost_by_pot, entry->pot);
    if (!sum)
        g_tree_insert(loss->cost_by_pot, g_strdup(entry->pot), sum = g_new0(total_t, 1));
    *sum += cost;
    loss->cost += cost;
    return true;
}

static bool entries_differ(struct snapshot *a, struct snapshot *b, uint64_t seq)
{
    struct slice key = NUMBER_KEY(seq), first, second;
    return snapshot_get(a, TABLE_JOURNAL, key, &first) == STORE_FOUND &&
           snapshot_get(b, TABLE_JOURNAL, key, &second) == STORE_FOUND &&
           (first.size != second.size || memcmp(first.data, second.data, first.size) != 0);
}

/* After an earlier restore, the two may have parted before either ends. */
static uint64_t last_shared_seq(struct snapshot *former, struct snapshot *backup)
{
    uint64_t seq = MIN(history_head(former).seq, history_head(backup).seq);
    while (seq > 0 && entries_differ(former, backup, seq))
        seq--;
    return seq;
}

#define NOTE(...) g_ptr_array_add(notes, g_strdup_printf(__VA_ARGS__))

static void note_costs(const struct loss *loss, GPtrArray *notes)
{
    int named = 0, pots = g_tree_nnodes(loss->cost_by_pot);
    for (GTreeNode *node = g_tree_node_first(loss->cost_by_pot); node && named < POTS_NAMED;
         node = g_tree_node_next(node), named++)
        NOTE("  %s in %s", amount_show(*(total_t *)g_tree_node_value(node), UNIT_MONEY).text,
             (const char *)g_tree_node_key(node));
    if (pots > named)
        NOTE("  and the rest in %d more pots", pots - named);
    if (pots > 0)
        NOTE("That money can be spent again until `allot record POT --cost X` puts it back.");
}

static int compare_paths(const void *a, const void *b, void *unused)
{
    (void)unused;
    return strcmp(a, b);
}

static void note_loss(struct snapshot *former, struct snapshot *backup, bool complete,
                      GPtrArray *notes)
{
    struct loss loss = {.cost_by_pot = g_tree_new_full(compare_paths, NULL, g_free, g_free)};
    uint64_t shared = last_shared_seq(former, backup);
    complete = history_read(former, shared, count_loss, &loss, NULL) && complete &&
               shared + loss.entries == history_head(former).seq;
    if (complete && loss.entries == 0)
        NOTE("Nothing is forgotten: the ledger had no later entry.");
    else
        NOTE("Forgotten: %s%" PRIu64 " later %s, with %s of spend.",
             complete ? "" : "whatever could no longer be read, and ", loss.entries,
             loss.entries == 1 ? "entry" : "entries", amount_show(loss.cost, UNIT_MONEY).text);
    note_costs(&loss, notes);
    if (loss.restrictions > 0)
        NOTE("Changed limits, closed or paused pots and revoked tokens are as they were before: "
             "%" PRIu64 " such changes are undone.",
             loss.restrictions);
    g_tree_unref(loss.cost_by_pot);
}

/* Fails only if the folder is in use. */
static bool note_what_is_forgotten(struct snapshot *backup, const char *folder, GPtrArray *notes,
                                   GError **error)
{
    g_autoptr(GError) trouble = NULL;
    struct snapshot *former = snapshot_open_folder(folder, &trouble);
    if (g_error_matches(trouble, STORE_ERROR, STORE_ERROR_LOCKED)) {
        g_propagate_error(error, g_steal_pointer(&trouble));
        return false;
    }
    g_autofree char *database = g_build_filename(folder, DATABASE_NAME, NULL);
    if (!former)
        former = snapshot_open_file(database, NULL);

    if (!former)
        NOTE("Whatever happened after that is forgotten, spend included.");
    else if (!snapshots_share_ledger(former, backup))
        NOTE("The folder held another ledger, all of which is replaced.");
    else
        note_loss(former, backup, !trouble, notes);
    snapshot_close(former);
    return true;
}

static bool restore(const struct audit *audit, struct snapshot *backup, const char *folder)
{
    GError *error = NULL;
    struct restored restored;
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    if (!note_what_is_forgotten(backup, folder, notes, &error) ||
        !snapshot_restore(backup, folder, &restored, &error))
        return audit_fail(audit, error);

    NOTE("The ledger is in %s. Holds and tokens made after the backup no longer work.", folder);
    if (restored.kept_in)
        NOTE("The former files are kept in %s.", restored.kept_in);
    g_free(restored.kept_in);
    Allot__Audit *facts = audit->reply->audit;
    facts->notes = audit_keep_texts(audit, notes, &facts->n_notes);
    return true;
}

bool audit_restore(const struct audit *audit, const char *path, const char *folder)
{
    GError *error = NULL;
    struct snapshot *backup = snapshot_open_file(path, &error);
    if (!backup)
        return audit_fail(audit, error);
    bool ok = audit_verify(audit, backup) && restore(audit, backup, folder);
    snapshot_close(backup);
    return ok;
}
