/* One quick pass over a body's text, before json-c builds its tree. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* json-c reads and prints a string at some 5 ms a megabyte, and a prompt is nearly all strings that
 * no rule reads. So the tree can have a stand-in for each string value with more bytes than this.
 * A stand-in starts as its string does, and is itself too long for any name. */
enum { LONG_TEXT_BYTES = 320 };

enum census_purpose {
    CENSUS_TO_COUNT,
    CENSUS_TO_PARSE,
    CENSUS_TO_PARSE_WITH_STAND_INS,
};

struct census {
    size_t values, containers;
    GString *rewritten;    /* What json-c is to read, or NULL if that is the text itself. */
    GPtrArray *long_texts; /* As they were written, quotes and all. NULL without stand-ins. */
};

/* It uses no stand-ins in a text that is anything but standard JSON where they are concerned. */
struct census census_take(const char *text, size_t bytes, enum census_purpose purpose);
/* The long text that a string of the tree stands in for, once, for g_free; or else NULL. */
char *census_claim_long_text(struct census *census, const char *string, size_t bytes);
void census_clear(struct census *census);
