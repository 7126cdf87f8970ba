/* Long strings stay out of a body's tree, and nobody can tell. */
#include "client/gateway/rules/body.h"
#include "client/gateway/rules/census.h"

#include <criterion/criterion.h>

static struct problem problem;

static struct json_object *parse(const char *text)
{
    problem_clear(&problem);
    return body_parse(text, strlen(text), &problem);
}

/* The format's one %s is a long run of letters. */
static char *with_long(const char *format)
{
    g_autofree char *letters = g_strnfill(2 * LONG_TEXT_BYTES, 'x');
    GString *text = g_string_new(format);
    g_string_replace(text, "%s", letters, 0);
    return g_string_free(text, FALSE);
}

static void expect_same_as_json_c_reads(const char *text)
{
    struct json_object *body = parse(text), *expected = json_tokener_parse(text);
    cr_assert(body && expected, "%s: %s", text, problem.message);
    size_t bytes;
    const char *sent = body_print(body, &bytes);
    struct json_object *received = json_tokener_parse(sent);
    cr_assert(json_object_equal(received, expected), "%s\nwas sent as\n%s", text, sent);
    json_object_put(body);
    json_object_put(expected);
    json_object_put(received);
}

static void add_string(GString *text, GRand *random)
{
    static const char *const pieces[] = {
        "a",    "7",    " ",   ":",   ",",       "{", "'",
        "\\\"", "\\\\", "\\n", "\\/", "\\u00e9", "é", "\\ud83d\\ude00"};
    int near_the_line = LONG_TEXT_BYTES + g_rand_int_range(random, -6, 6);
    int lengths[] = {g_rand_int_range(random, 0, 3), near_the_line, 3 * LONG_TEXT_BYTES};
    size_t end = text->len + 1 + lengths[g_rand_int_range(random, 0, G_N_ELEMENTS(lengths))];
    int kinds = g_rand_int_range(random, 1, G_N_ELEMENTS(pieces) + 1);
    for (g_string_append_c(text, '"'); text->len < end;)
        g_string_append(text, pieces[g_rand_int_range(random, 0, kinds)]);
    g_string_append_c(text, '"');
}

static void add_object(GString *text, GRand *random, int depth)
{
    g_string_append_c(text, '{');
    for (int left = g_rand_int_range(random, 1, 5); left > 0; left--) {
        add_string(text, random);
        g_string_append(text, g_rand_boolean(random) ? ":[" : " \n: [");
        add_string(text, random);
        g_string_append(text, ", -1.5, ");
        if (depth > 0)
            add_object(text, random, depth - 1);
        else
            add_string(text, random);
        g_string_append(text, left > 1 ? "]," : "]}");
    }
}

Test(body, is_sent_with_the_same_meaning_whatever_the_length_of_its_strings)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 500; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        add_object(text, random, 2);
        expect_same_as_json_c_reads(text->str);
    }
}

Test(body, that_is_not_quite_standard_keeps_its_meaning_too)
{
    const char *formats[] = {
        "{\"a\":\"%s\",\"b\":\"%s\n\"}",
        "{\"a\":\"%s\",\"b\":\"%s\\u0000\"}",
        "{'\"%s':1,'\"x':2}",
        "{\"a\":\"%s\",'\"':1,\"b\":\"%s\",'\"%s':2}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autofree char *text = with_long(formats[i]);
        expect_same_as_json_c_reads(text);
    }
}

Test(body, is_sent_as_standard_json_and_shows_a_nul)
{
    g_autofree char *raw_line = with_long("{\"a\":\"%s\n\"}"),
                    *nul = with_long("{\"a\":\"%s\\u0000\"}");
    struct json_object *body = parse(raw_line);
    size_t bytes;
    cr_assert_null(strchr(body_print(body, &bytes), '\n'));
    json_object_put(body);
    body = parse(nul);
    cr_assert_str_eq(member_text(body, "a"), "?");
    json_object_put(body);
}

Test(body, has_no_string_that_passes_for_a_stand_in)
{
    g_autofree char *forged = g_strdup_printf("%*s0", LONG_TEXT_BYTES, "");
    const char *spoilers[] = {"", ",\"c\":\"%s\\u0000\"", ",'c':1"};
    for (size_t i = 0; i < G_N_ELEMENTS(spoilers); i++) {
        g_autofree char *format =
            g_strconcat("{\"b\":\"", forged, "\",\"a\":\"%s\"", spoilers[i], "}", NULL);
        g_autofree char *text = with_long(format);
        expect_same_as_json_c_reads(text);
    }
}

Test(body, shows_the_start_and_the_length_of_a_long_string)
{
    g_autofree char *text = with_long("{\"url\":\"dat\\u0061:image\\/png;%s\"}");
    struct json_object *body = parse(text);
    cr_assert(g_str_has_prefix(member_text(body, "url"), "data:image/png;"));
    cr_assert_gt(strlen(member_text(body, "url")), LONG_TEXT_BYTES);
    cr_assert_eq(member_text_bytes(body, "url"), strlen(text) - strlen("{\"url\":\"\"}"));
    json_object_put(body);
}

Test(body, is_refused_at_the_clients_own_byte_for_a_fault_in_or_after_a_long_string)
{
    const struct {
        const char *format;
        int after_letters;
    } cases[] = {{"{\"a\":\"%s\",}", 2},
                 {"{\"a\":\"%s\\u12\",\"b\":\"\"}", 4},
                 {"{\"a\":\"%s\\x\"}", 1},
                 {"{\"a\":\"%s\xE2\"}", 1},
                 {"{\"a\":\"%s", 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = with_long(cases[i].format);
        g_autofree char *place = g_strdup_printf(
            "at byte %zu.", strlen("{\"a\":\"") + 2 * LONG_TEXT_BYTES + cases[i].after_letters);
        cr_assert_null(parse(text), "%s", cases[i].format);
        cr_expect(strstr(problem.message, place), "%s: %s", cases[i].format, problem.message);
    }
    problem_clear(&problem);
}
