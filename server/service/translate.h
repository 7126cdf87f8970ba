/* Amounts and settings between the protocol's form and the ledger's. `dimensions` names each index
 * and ends with NULL. Messages live in the arena, and borrow names. */
#pragma once

#include "allot.pb-c.h"
#include "proto/arena.h"
#include "proto/fields.h"
#include "server/ledger/verdict.h"

#define ARENA_ARRAY(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))

/* Like SET_FIELD, but leaves the field out if the value is 0. */
#define SET_NONZERO(message, field, value)                                                         \
    ((message)->field = (value), (message)->has_##field = (message)->field != 0)

bool amounts_from_wire(const char *const *dimensions, Allot__Amount *const *list, size_t count,
                       struct amounts *amounts, struct verdict *verdict);
Allot__Amount **amounts_to_wire(struct arena *arena, const char *const *dimensions,
                                const struct amounts *amounts, size_t *count);

/* The message may be NULL. The caller clears `patch->changes`, after a failure too. */
bool patch_from_wire(const char *const *dimensions, const Allot__Settings *message,
                     struct patch *patch, struct verdict *verdict);
/* For settings that the ledger wrote itself. */
bool settings_from_wire(const char *const *dimensions, const Allot__Settings *message,
                        struct settings *settings);
Allot__Settings *settings_to_wire(struct arena *arena, const char *const *dimensions,
                                  const struct settings *settings, enum pot_kind kind);

/* Fails as INVALID unless plain_text_check passes. `what` starts the sentence: "A key". */
bool text_from_wire(const char *what, const char *text, size_t max_bytes, struct verdict *verdict);
