#include "client/gateway/rules/body.h"

#include "client/gateway/rules/census.h"

#include <fnmatch.h>
#include <json-c/json_visit.h>
#include <string.h>

static struct json_object *parse_object(const char *text, size_t bytes, struct problem *problem)
{
    struct json_tokener *tokener = json_tokener_new_ex(BODY_MAX_DEPTH);
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
    struct json_object *body = json_tokener_parse_ex(tokener, text, (int)bytes);
    enum json_tokener_error error = json_tokener_get_error(tokener);
    size_t end = json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);

    if (error == json_tokener_continue)
        error = json_tokener_error_parse_eof;
    else if (error == json_tokener_success && end < bytes)
        error = json_tokener_error_parse_unexpected;
    if (error != json_tokener_success)
        problem_set(problem, STATUS_BAD_REQUEST, "The body is not valid JSON: %s at byte %zu.",
                    json_tokener_error_desc(error), end);
    else if (!json_object_is_type(body, json_type_object))
        problem_set(problem, STATUS_BAD_REQUEST, "The body must be a JSON object.");
    else
        return body;
    json_object_put(body);
    return NULL;
}

static void free_long_text(struct json_object *stand_in, void *text)
{
    (void)stand_in;
    g_free(text);
}

/* A stand-in is to be printed as the text that it stands for. */
static int visit_stand_in(struct json_object *value, int flags, struct json_object *parent,
                          const char *key, size_t *index, void *census)
{
    (void)flags, (void)parent, (void)key, (void)index;
    char *text = json_object_is_type(value, json_type_string)
                     ? census_claim_long_text(census, json_object_get_string(value),
                                              json_object_get_string_len(value))
                     : NULL;
    if (text)
        json_object_set_serializer(value, json_object_userdata_to_json_string, text,
                                   free_long_text);
    return JSON_C_VISIT_RETURN_CONTINUE;
}

static struct json_object *parse(const char *text, size_t bytes, enum census_purpose purpose,
                                 struct problem *problem)
{
    struct census census = census_take(text, bytes, purpose);
    /* With stand-ins, an error is found at another byte than the client's. */
    struct problem misplaced = {0};
    struct json_object *body = NULL;
    if (census.values > BODY_MAX_VALUES || census.containers > BODY_MAX_CONTAINERS)
        problem_set(problem, STATUS_TOO_LARGE,
                    "The body has more than %d values, or more than %d objects and lists.",
                    BODY_MAX_VALUES, BODY_MAX_CONTAINERS);
    else if (census.rewritten)
        body = parse_object(census.rewritten->str, census.rewritten->len,
                            census.long_texts ? &misplaced : problem);
    else
        body = parse_object(bytes ? text : "", bytes, problem);
    if (body && census.long_texts)
        json_c_visit(body, 0, visit_stand_in, &census);
    census_clear(&census);
    if (!misplaced.status)
        return body;
    problem_clear(&misplaced);
    return parse(text, bytes, CENSUS_TO_PARSE, problem);
}

struct json_object *body_parse(const char *text, size_t bytes, struct problem *problem)
{
    /* `curl -d @FILE` sends the byte order mark with which some editors save a file. */
    if (bytes >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0) {
        text += 3;
        bytes -= 3;
    }
    return parse(text, bytes, CENSUS_TO_PARSE_WITH_STAND_INS, problem);
}

size_t body_weight(const char *text, size_t bytes)
{
    enum { VALUE_BYTES = 128, CONTAINER_BYTES = 1024 };
    struct census census = census_take(text, bytes, CENSUS_TO_COUNT);
    return bytes + MIN(census.values, BODY_MAX_VALUES) * VALUE_BYTES +
           MIN(census.containers, BODY_MAX_CONTAINERS) * CONTAINER_BYTES;
}

const char *body_print(struct json_object *body, size_t *bytes)
{
    return json_object_to_json_string_length(
        body, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE, bytes);
}

struct json_object *member(struct json_object *object, const char *key)
{
    return json_object_object_get(object, key);
}

bool member_is_set(struct json_object *object, const char *key)
{
    struct json_object *value = member(object, key);
    if (json_object_is_type(value, json_type_boolean))
        return json_object_get_boolean(value);
    return list_length(value) > 0;
}

const char *text_of(struct json_object *value)
{
    if (!value)
        return NULL;
    if (!json_object_is_type(value, json_type_string))
        return "?";
    const char *text = json_object_get_string(value);
    return strlen(text) == (size_t)json_object_get_string_len(value) ? text : "?";
}

const char *member_text(struct json_object *object, const char *key)
{
    return text_of(member(object, key));
}

bool member_is(struct json_object *object, const char *key, const char *text)
{
    return g_strcmp0(member_text(object, key), text) == 0;
}

bool is_number(struct json_object *value)
{
    return json_object_is_type(value, json_type_int) ||
           json_object_is_type(value, json_type_double);
}

size_t member_text_bytes(struct json_object *object, const char *key)
{
    struct json_object *value = member(object, key);
    const char *long_text =
        json_object_is_type(value, json_type_string) ? json_object_get_userdata(value) : NULL;
    return long_text ? strlen(long_text) - strlen("\"\"")
                     : (size_t)json_object_get_string_len(value);
}

void member_set_count(struct json_object *object, const char *key, uint64_t count)
{
    json_object_object_add(object, key, json_object_new_uint64(count));
}

void member_cap(struct json_object *object, const char *key, uint64_t most)
{
    struct json_object *value = member(object, key);
    if (!json_object_is_type(value, json_type_int) || json_object_get_int64(value) < 0 ||
        json_object_get_uint64(value) > most)
        member_set_count(object, key, most);
}

struct json_object *member_object(struct json_object *object, const char *key)
{
    if (!json_object_is_type(member(object, key), json_type_object))
        json_object_object_add(object, key, json_object_new_object());
    return member(object, key);
}

struct json_object *object_of_texts(const char *key, const char *text, const char *other_key,
                                    const char *other_text)
{
    struct json_object *object = json_object_new_object();
    json_object_object_add(object, key, json_object_new_string(text));
    if (other_key)
        json_object_object_add(object, other_key, json_object_new_string(other_text));
    return object;
}

struct json_object *object_subset(struct json_object *object, const char *const *keys)
{
    struct json_object *subset = json_object_new_object();
    for (; *keys; keys++)
        if (member(object, *keys))
            json_object_object_add(subset, *keys, json_object_get(member(object, *keys)));
    return subset;
}

size_t list_length(struct json_object *list)
{
    return json_object_is_type(list, json_type_array) ? json_object_array_length(list) : !!list;
}

struct json_object *list_item(struct json_object *list, size_t index)
{
    if (index >= list_length(list))
        return NULL;
    return json_object_is_type(list, json_type_array) ? json_object_array_get_idx(list, index)
                                                      : list;
}

bool text_among(const char *text, const char *const *words)
{
    for (; text && *words; words++)
        if (strchr(*words, '*') ? fnmatch(*words, text, 0) == 0 : strcmp(*words, text) == 0)
            return true;
    return false;
}
