#include "client/gateway/rules/census.h"

#include "proto/bounds.h"

#include <string.h>

enum { KEPT_START_BYTES = 64 };
G_STATIC_ASSERT((int)LONG_TEXT_BYTES > LABEL_VALUE_MAX_BYTES);

struct pass {
    struct census census;
    enum census_purpose purpose;
    const char *text;
    size_t bytes;
    size_t copied; /* To the rewritten text. */
};

/* Returns the rewritten text, which now goes up to `end`. */
static GString *copy_up_to(struct pass *pass, size_t end)
{
    if (!pass->census.rewritten)
        pass->census.rewritten = g_string_new(NULL);
    g_string_append_len(pass->census.rewritten, pass->text + pass->copied, end - pass->copied);
    pass->copied = end;
    return pass->census.rewritten;
}

/* json-c clamps an integer to 64 bits but keeps the text of a real, so a wider one gets "e0".
 * Returns the index of the number's last byte. */
static size_t keep_number(struct pass *pass, size_t start)
{
    const char *text = pass->text;
    size_t end = start + 1;
    bool whole = true;
    for (; end < pass->bytes && text[end] && strchr("0123456789.eE+-", text[end]); end++)
        whole = whole && g_ascii_isdigit(text[end]);

    const char *widest = text[start] == '-' ? "-9223372036854775808" : "18446744073709551615";
    size_t length = end - start, widest_length = strlen(widest);
    if (whole && pass->purpose != CENSUS_TO_COUNT &&
        (length > widest_length ||
         (length == widest_length && memcmp(text + start, widest, length) > 0)))
        g_string_append(copy_up_to(pass, end), "e0");
    return end - 1;
}

/* ---- Strings ---- */

/* The index of the quote that ends the string which opens at `open`, or the text's length. */
static size_t string_end(const struct pass *pass, size_t open)
{
    const char *quote = pass->text + open, *end = pass->text + pass->bytes;
    while ((quote = memchr(quote + 1, '"', end - (quote + 1)))) {
        size_t backslashes = 0;
        while (*(quote - 1 - backslashes) == '\\')
            backslashes++;
        if (backslashes % 2 == 0)
            return quote - pass->text;
    }
    return pass->bytes;
}

static bool is_key(const struct pass *pass, size_t close)
{
    size_t next = close + 1;
    while (next < pass->bytes && g_ascii_isspace(pass->text[next]))
        next++;
    return next < pass->bytes && pass->text[next] == ':';
}

/* The length of the escape, or 0 if it is none or a NUL. The closing quote keeps this in bounds. */
static size_t escape_bytes(const char *at)
{
    static const bool is_short[256] = {
        ['"'] = 1, ['\\'] = 1, ['/'] = 1, ['b'] = 1, ['f'] = 1, ['n'] = 1, ['r'] = 1, ['t'] = 1};
    if (at[1] != 'u')
        return is_short[(unsigned char)at[1]] ? 2 : 0;
    for (int i = 2; i < 6; i++)
        if (!g_ascii_isxdigit(at[i]))
            return 0;
    return memcmp(at + 2, "0000", 4) == 0 ? 0 : 6;
}

/* Whether every reader of JSON takes these bytes between quotes as one string. */
static bool is_standard(const char *start, const char *end)
{
    unsigned char seen = 0;
    for (const char *at = start; at < end;) {
        unsigned char byte = *at;
        seen |= byte;
        if (G_LIKELY(byte >= ' ' && byte != '\\')) {
            at++;
            continue;
        }
        size_t bytes = byte == '\\' ? escape_bytes(at) : 0;
        if (bytes == 0)
            return false;
        at += bytes;
    }
    return seen < 0x80 || g_utf8_validate_len(start, end - start, NULL);
}

/* The stand-in is the string's start, spaces, and then the long text's number. */
static bool set_aside(struct pass *pass, size_t open, size_t close)
{
    const char *start = pass->text + open + 1;
    if (close == pass->bytes || !is_standard(start, pass->text + close))
        return false;
    size_t kept = 0;
    while (kept < KEPT_START_BYTES && g_ascii_isprint(start[kept]))
        kept += start[kept] == '\\' ? escape_bytes(start + kept) : 1;
    GString *rewritten = copy_up_to(pass, open + 1 + kept);
    g_string_set_size(rewritten, rewritten->len + LONG_TEXT_BYTES);
    memset(rewritten->str + rewritten->len - LONG_TEXT_BYTES, ' ', LONG_TEXT_BYTES);
    pass->copied = close;

    if (!pass->census.long_texts)
        pass->census.long_texts = g_ptr_array_new_with_free_func(g_free);
    g_string_append_printf(rewritten, "%u", pass->census.long_texts->len);
    g_ptr_array_add(pass->census.long_texts, g_strndup(start - 1, close + 1 - open));
    return true;
}

char *census_claim_long_text(struct census *census, const char *string, size_t bytes)
{
    const char *space = bytes > LONG_TEXT_BYTES ? memrchr(string, ' ', bytes) : NULL;
    guint64 number;
    if (!census->long_texts || !space ||
        !g_ascii_string_to_unsigned(space + 1, 10, 0, census->long_texts->len - 1, &number, NULL))
        return NULL;
    return g_steal_pointer(&census->long_texts->pdata[number]);
}

/* ---- The pass ---- */

/* False if stand-ins are wanted and cannot be had. Either every long value gets one or none does,
 * so that no string of the client's can pass for one. */
static bool go_through(struct pass *pass)
{
    bool stand_ins = pass->purpose == CENSUS_TO_PARSE_WITH_STAND_INS;
    for (size_t i = 0; i < pass->bytes; i++) {
        char byte = pass->text[i];
        if (byte == '"') {
            size_t open = i;
            i = string_end(pass, open);
            if (stand_ins && i - open - 1 > LONG_TEXT_BYTES && !is_key(pass, i) &&
                !set_aside(pass, open, i))
                return false;
        } else if (byte == '\'' && stand_ins) {
            return false; /* json-c takes a key in single quotes, and would see other strings. */
        } else if (byte == ',') {
            pass->census.values++;
        } else if (byte == '{' || byte == '[') {
            pass->census.containers++;
        } else if (byte == '-' || g_ascii_isdigit(byte)) {
            i = keep_number(pass, i);
        }
    }
    if (pass->census.rewritten)
        copy_up_to(pass, pass->bytes);
    return true;
}

struct census census_take(const char *text, size_t bytes, enum census_purpose purpose)
{
    struct pass pass = {.purpose = purpose, .text = text, .bytes = bytes};
    if (go_through(&pass))
        return pass.census;
    census_clear(&pass.census);
    return census_take(text, bytes, CENSUS_TO_PARSE);
}

void census_clear(struct census *census)
{
    if (census->rewritten)
        g_string_free(census->rewritten, TRUE);
    if (census->long_texts)
        g_ptr_array_unref(census->long_texts);
    *census = (struct census){0};
}
