#include "server/service/translate.h"

#include "proto/names.h"
#include "server/ledger/ledger.h"

#include <string.h>

bool text_from_wire(const char *what, const char *text, size_t max_bytes, struct verdict *verdict)
{
    if (strlen(text) > max_bytes)
        return verdict_fail(verdict, STATUS_INVALID, "%s can be at most %zu bytes long.", what,
                            max_bytes);
    const char *problem = plain_text_check(text, max_bytes);
    return !problem || verdict_fail(verdict, STATUS_INVALID, "%s %s.", what, problem);
}

static bool find_dimension(const char *const *dimensions, const char *name, unsigned *dimension,
                           struct verdict *verdict)
{
    int index = dimension_index(dimensions, name);
    if (index >= 0) {
        *dimension = index;
        return true;
    }
    if (!text_from_wire("A dimension's name", name, WORD_MAX_BYTES, verdict))
        return false;
    const char *nearest = nearest_name(name, dimensions, g_strv_length((char **)dimensions));
    if (nearest)
        return verdict_fail(verdict, STATUS_INVALID,
                            "There is no dimension \"%s\". Did you mean %s?", name, nearest);
    return verdict_fail(verdict, STATUS_INVALID,
                        "There is no dimension \"%s\". Your own go under dimensions: in the "
                        "daemon's configuration.",
                        name);
}

static bool in_range(const char *name, uint64_t value, struct verdict *verdict)
{
    return value <= AMOUNT_MAX ||
           verdict_fail(verdict, STATUS_INVALID, "The value for %s is negative, or above 2^63 - 1.",
                        name);
}

bool amounts_from_wire(const char *const *dimensions, Allot__Amount *const *list, size_t count,
                       struct amounts *amounts, struct verdict *verdict)
{
    amounts->named = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned d = 0;
        if (!find_dimension(dimensions, list[i]->dimension, &d, verdict) ||
            !in_range(dimensions[d], list[i]->value, verdict))
            return false;
        if (amounts->named & ONLY(d))
            return verdict_fail(verdict, STATUS_INVALID, "%s is given twice.", dimensions[d]);
        amounts_set(amounts, d, list[i]->value);
    }
    return true;
}

Allot__Amount **amounts_to_wire(struct arena *arena, const char *const *dimensions,
                                const struct amounts *amounts, size_t *count)
{
    *count = 0;
    if (!amounts->named)
        return NULL;
    size_t named = __builtin_popcountll(amounts->named);
    Allot__Amount **list = ARENA_ARRAY(arena, Allot__Amount *, named);
    Allot__Amount *items = ARENA_ARRAY(arena, Allot__Amount, named);
    FOR_EACH_DIMENSION (d, amounts->named) {
        *items = (Allot__Amount)ALLOT__AMOUNT__INIT;
        items->dimension = (char *)dimensions[d];
        items->value = amounts->values[d];
        list[(*count)++] = items++;
    }
    return list;
}

/* The names by which a request removes settings. */
static const char *const removable[] = {
    [SETTING_WALL_TIME] = "max_wall_time", [SETTING_CHILDREN] = "max_children",
    [SETTING_DEPTH] = "max_depth",         [SETTING_TTL] = "ttl",
    [SETTING_PERIOD] = "period",           [SETTING_TIMEZONE] = "timezone",
    [SETTING_RETRY] = "retry_limits",      [SETTING_BUDGET] = "budgets",
};

static bool read_unset(const char *name, struct patch *patch, struct verdict *verdict)
{
    for (unsigned type = SETTING_WALL_TIME; type <= SETTING_BUDGET; type++) {
        if (strcmp(name, removable[type]) == 0) {
            patch->cleared |= 1U << type;
            return true;
        }
    }
    return text_from_wire("A setting's name", name, WORD_MAX_BYTES, verdict) &&
           verdict_fail(verdict, STATUS_INVALID, "There is no setting \"%s\" to remove.", name);
}

static bool read_limits(const char *const *dimensions, enum setting_type type,
                        Allot__Limit *const *limits, size_t count, struct patch *patch,
                        struct verdict *verdict)
{
    for (size_t i = 0; i < count; i++) {
        const Allot__Limit *limit = limits[i];
        struct setting setting = {.type = type,
                                  .value = limit->has_value ? limit->value : NO_LIMIT};
        if (type == SETTING_RETRY)
            setting.name = limit->name;
        bool known = type == SETTING_RETRY
                         ? text_from_wire("A retry class", limit->name, WORD_MAX_BYTES, verdict)
                         : find_dimension(dimensions, limit->name, &setting.dimension, verdict);
        if (!known || !in_range(limit->name, limit->value, verdict))
            return false;
        if (settings_find(&patch->changes, setting))
            return verdict_fail(verdict, STATUS_INVALID, "A limit on %s is given twice.",
                                limit->name);
        settings_put(&patch->changes, setting);
    }
    return true;
}

static bool read_number(enum setting_type type, bool given, uint64_t value, struct patch *patch,
                        struct verdict *verdict)
{
    if (given)
        settings_put(&patch->changes, (struct setting){.type = type, .value = value});
    return !given || in_range(removable[type], value, verdict);
}

static bool read_names(const Allot__Settings *message, struct patch *patch, struct verdict *verdict)
{
    if (message->timezone) {
        if (!text_from_wire("A time zone", message->timezone, WORD_MAX_BYTES, verdict))
            return false;
        settings_put(&patch->changes,
                     (struct setting){.type = SETTING_TIMEZONE, .name = message->timezone});
    }
    for (size_t i = 0; i < message->n_budgets; i++) {
        patch->cleared |= 1U << SETTING_BUDGET;
        settings_put(&patch->changes,
                     (struct setting){.type = SETTING_BUDGET, .name = message->budgets[i]});
    }
    for (size_t i = 0; i < message->n_unset; i++) {
        if (!read_unset(message->unset[i], patch, verdict))
            return false;
    }
    return true;
}

bool patch_from_wire(const char *const *dimensions, const Allot__Settings *message,
                     struct patch *patch, struct verdict *verdict)
{
    *patch = (struct patch){0};
    if (!message)
        return true;
    if (message->n_budgets > POT_BUDGETS_MAX || message->n_retry_limits > RETRY_CLASSES_MAX)
        return verdict_fail(verdict, STATUS_INVALID,
                            "A pot can have at most %d budgets and %d retry classes.",
                            POT_BUDGETS_MAX, RETRY_CLASSES_MAX);
    if (message->has_kind && message->kind != ALLOT__KIND__CAP &&
        message->kind != ALLOT__KIND__ALLOCATION)
        return verdict_fail(verdict, STATUS_INVALID, "A pot is an allocation or a cap.");
    if (message->has_kind)
        patch->kind = message->kind == ALLOT__KIND__CAP ? KIND_CAP : KIND_ALLOCATION;
    if (message->has_period &&
        (message->period < ALLOT__PERIOD__HOUR || message->period > ALLOT__PERIOD__MONTH))
        return verdict_fail(verdict, STATUS_INVALID,
                            "A period is an hour, a day, a week or a month.");

    return read_limits(dimensions, SETTING_MAX, message->max, message->n_max, patch, verdict) &&
           read_limits(dimensions, SETTING_SOFT, message->soft, message->n_soft, patch, verdict) &&
           read_limits(dimensions, SETTING_TARGET, message->target, message->n_target, patch,
                       verdict) &&
           read_limits(dimensions, SETTING_RETRY, message->retry_limits, message->n_retry_limits,
                       patch, verdict) &&
           read_number(SETTING_WALL_TIME, message->has_max_wall_time_ms, message->max_wall_time_ms,
                       patch, verdict) &&
           read_number(SETTING_CHILDREN, message->has_max_children, message->max_children, patch,
                       verdict) &&
           read_number(SETTING_DEPTH, message->has_max_depth, message->max_depth, patch, verdict) &&
           read_number(SETTING_TTL, message->has_ttl_ms, message->ttl_ms, patch, verdict) &&
           read_number(SETTING_PERIOD, message->has_period, message->period, patch, verdict) &&
           read_names(message, patch, verdict);
}

bool settings_from_wire(const char *const *dimensions, const Allot__Settings *message,
                        struct settings *settings)
{
    struct patch patch;
    struct verdict verdict = {0};
    bool read = patch_from_wire(dimensions, message, &patch, &verdict);
    verdict_clear(&verdict);
    settings_clear(settings);
    *settings = patch.changes;
    return read;
}

static Allot__Limit **write_limits(struct arena *arena, const char *const *dimensions,
                                   const struct settings *settings, enum setting_type type,
                                   size_t *count)
{
    Allot__Limit **list = ARENA_ARRAY(arena, Allot__Limit *, settings->count);
    FOR_EACH_SETTING (item, settings) {
        if (item->type != type)
            continue;
        Allot__Limit *limit = ARENA_MESSAGE(arena, allot__limit);
        limit->name =
            item->name ? arena_strdup(arena, item->name) : (char *)dimensions[item->dimension];
        SET_FIELD(limit, value, item->value);
        list[(*count)++] = limit;
    }
    return list;
}

static void write_single(struct arena *arena, const struct setting *item, Allot__Settings *message)
{
    switch (item->type) {
    case SETTING_WALL_TIME:
        SET_FIELD(message, max_wall_time_ms, item->value);
        break;
    case SETTING_CHILDREN:
        SET_FIELD(message, max_children, item->value);
        break;
    case SETTING_DEPTH:
        SET_FIELD(message, max_depth, item->value);
        break;
    case SETTING_TTL:
        SET_FIELD(message, ttl_ms, item->value);
        break;
    case SETTING_PERIOD:
        SET_FIELD(message, period, (Allot__Period)item->value);
        break;
    case SETTING_TIMEZONE:
        message->timezone = arena_strdup(arena, item->name);
        break;
    case SETTING_BUDGET:
        message->budgets[message->n_budgets++] = arena_strdup(arena, item->name);
        break;
    default:
        break;
    }
}

Allot__Settings *settings_to_wire(struct arena *arena, const char *const *dimensions,
                                  const struct settings *settings, enum pot_kind kind)
{
    Allot__Settings *message = ARENA_MESSAGE(arena, allot__settings);
    if (kind)
        SET_FIELD(message, kind, kind == KIND_CAP ? ALLOT__KIND__CAP : ALLOT__KIND__ALLOCATION);
    message->max = write_limits(arena, dimensions, settings, SETTING_MAX, &message->n_max);
    message->soft = write_limits(arena, dimensions, settings, SETTING_SOFT, &message->n_soft);
    message->target = write_limits(arena, dimensions, settings, SETTING_TARGET, &message->n_target);
    message->retry_limits =
        write_limits(arena, dimensions, settings, SETTING_RETRY, &message->n_retry_limits);
    message->budgets = ARENA_ARRAY(arena, char *, settings->count);
    FOR_EACH_SETTING (item, settings)
        write_single(arena, item, message);
    return message;
}
