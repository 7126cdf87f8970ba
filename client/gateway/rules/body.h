/* A request's JSON. The tree that is judged is the one that is sent on, so that a provider cannot
 * read a duplicate key or a stray NUL in another way than the gateway did. */
#pragma once

#include "client/gateway/rules/problem.h"

#include <stddef.h>
#include <stdint.h>

enum {
    BODY_MAX_BYTES = 32 << 20,
    BODY_MAX_DEPTH = 256,
    /* A tree is far larger than its text, so these bound the memory that a body can take. */
    BODY_MAX_VALUES = 1000000,
    BODY_MAX_CONTAINERS = 200000,
};

/* An object, or NULL with the problem set. */
struct json_object *body_parse(const char *text, size_t bytes, struct problem *problem);
/* About the memory that the text and its tree take, without building that. */
size_t body_weight(const char *text, size_t bytes);
/* Compact, and borrowed from the tree. */
const char *body_print(struct json_object *body, size_t *bytes);

/* The readers take NULL, or a value of any other type, in place of an object. */

/* NULL if the member is absent or null. */
struct json_object *member(struct json_object *object, const char *key);
/* Whether it is there, and neither false nor an empty list. */
bool member_is_set(struct json_object *object, const char *key);
/* NULL if it is absent, and "?" if it is anything but a string without NUL. Of a string that is too
 * long for a name, only the start may be its own. */
const char *member_text(struct json_object *object, const char *key);
const char *text_of(struct json_object *value);
bool member_is(struct json_object *object, const char *key, const char *text);
size_t member_text_bytes(struct json_object *object, const char *key);
/* False for a number in a string, which json-c would read in its own way. */
bool is_number(struct json_object *value);

void member_set_count(struct json_object *object, const char *key, uint64_t count);
/* Sets it, unless it is already a count that is no higher. */
void member_cap(struct json_object *object, const char *key, uint64_t most);
/* The object under `key`, which is made if there is none. */
struct json_object *member_object(struct json_object *object, const char *key);
/* {key: text, other_key: other_text}; `other_key` may be NULL. */
struct json_object *object_of_texts(const char *key, const char *text, const char *other_key,
                                    const char *other_text);
/* A new object with those of the members that `keys` names. The list ends with NULL. */
struct json_object *object_subset(struct json_object *object, const char *const *keys);

/* A value that is not a list counts as a list of one, as some providers take it so. */
size_t list_length(struct json_object *list);
struct json_object *list_item(struct json_object *list, size_t index);

/* Whether the text, which may be NULL, is one of the words in a list that ends with NULL. A word
 * may have `*` for any run of characters. */
bool text_among(const char *text, const char *const *words);
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
