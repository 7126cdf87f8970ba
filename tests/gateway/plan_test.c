/* Bodies are written here with ' for ". */
#include "client/gateway/rules/dialect.h"
#include "tests/gateway/fixture.h"

#include <criterion/criterion.h>

#define CHAT "/openai/chat/completions"
#define RESPONSES "/openai/responses"
#define MESSAGES "/anthropic/v1/messages"
#define GEMINI "/gemini/v1beta/models/m:generateContent"
/* These have an allowance and `wrap_up`. */
#define CHAT_PLUS "/o/chat/completions"
#define RESPONSES_PLUS "/o/responses"
#define MESSAGES_PLUS "/a/v1/messages"
#define GEMINI_PLUS "/g/v1beta/models/m:generateContent"
#define SAYING(content) "{'model':'m','messages':[{'role':'user','content':[" content "]}]}"

static struct route route;
static struct plan plan;
static struct problem problem;
static struct header headers[2];

static void clear(void)
{
    plan_clear(&plan);
    route_clear(&route);
    problem_clear(&problem);
}

TestSuite(plan, .fini = clear);

static bool make(const char *target, const char *body)
{
    clear();
    g_autofree char *json = g_strdelimit(g_strdup(body), "'", '"');
    cr_assert(route_find(&route, fixture_config(), "POST", target, &problem));
    return plan_make(&plan, &route, headers, json, strlen(json), &problem);
}

static const Allot__ModelCall *call_of(const char *target, const char *body)
{
    cr_assert(make(target, body), "%s: %s", body, problem.message);
    return &plan.call;
}

static void expect_refusal(const char *target, const char *body, int status, const char *naming)
{
    cr_assert_not(make(target, body), "%.200s passed", body);
    cr_expect((int)problem.status == status && strstr(problem.message, naming), "%.200s: %d %s",
              body, problem.status, problem.message);
}

static void expect_body(const char *expected)
{
    size_t bytes = 0;
    g_autofree char *sent = g_strdelimit(g_strdup(body_print(plan.body, &bytes)), "\"", '\'');
    cr_expect_str_eq(sent, expected, "sent %s\n not %s", sent, expected);
}

/* Under a grant of 4,000 output tokens and 6 uses of tools. */
static void expect_confined(const char *target, const char *body, const char *expected)
{
    Allot__Pricing grant = ALLOT__PRICING__INIT;
    grant.has_max_output_tokens = grant.output_lowered = true;
    grant.max_output_tokens = 4000;
    grant.max_tool_calls = 6;
    call_of(target, body);
    plan_confine(&plan, &grant);
    expect_body(expected);
}

Test(plan, text_is_bounded_by_its_bytes_and_the_hidden_prompts)
{
    const char *body = SAYING("{'type':'text','text':'日本語'}");
    uint64_t plain = call_of(MESSAGES, body)->input_tokens;
    cr_expect(plain >= strlen(body) + 1024 && plain < strlen(body) + 1500);
    cr_expect_gt(
        call_of(MESSAGES, "{'model':'m','tools':[{'type':'memory_20250818'}]}")->input_tokens,
        1577);
    cr_expect_gt(call_of(MESSAGES, "{'model':'m','tools':[{'type':'browser_toolset_20260801'}]}")
                     ->input_tokens,
                 6700 + 804);
}

Test(plan, an_image_counts_as_its_limit_in_place_of_its_bytes)
{
    g_autofree char *data = g_strnfill(100000, 'A');
    g_autofree char *image = g_strdup_printf("{'type':'image','source':{'data':'%s'}}", data);
    g_autofree char *shown =
        g_strdup_printf(SAYING("{'type':'tool_result','content':[%s]}"), image);
    uint64_t tokens = call_of(MESSAGES, shown)->input_tokens;
    cr_expect(tokens > 4784 && tokens < 7000);

    /* In a tool's input, the same JSON is text. */
    g_autofree char *quoted = g_strdup_printf(SAYING("{'type':'tool_use','input':%s}"), image);
    cr_expect_gt(call_of(MESSAGES, quoted)->input_tokens, 100000);
    cr_expect_gt(call_of(CHAT, SAYING("{'type':'image_url','image_url':{'url':'data:image/png,'}}"))
                     ->input_tokens,
                 48169);
}

Test(plan, only_openai_models_that_are_known_to_scale_images_down_get_less)
{
    cr_expect_geq(openai_image_tokens("gpt-4o"), 85 + 8 * 170);
    cr_expect_geq(openai_image_tokens("gpt-5.5"), 12000);
    for (const char *const *model = WORDS("gpt-4o-mini", "gpt-5.6-sol", "gpt-5.10", "gpt-9");
         *model; model++)
        cr_expect_geq(openai_image_tokens(*model), 48169, "%s", *model);
}

Test(plan, what_the_body_does_not_bound_takes_the_context_window)
{
    static const char *const cases[][2] = {
        {CHAT, SAYING("{'type':'file','file':{'file_id':'f'}}")},
        {CHAT, SAYING("{'type':'image_url','image_url':{'url':'https://x.example/book.pdf'}}")},
        {CHAT, "{'model':'m','messages':[{'role':'assistant','audio':{'id':'a'}}]}"},
        {RESPONSES, "{'model':'m','previous_response_id':'r'}"},
        {RESPONSES, "{'model':'m','conversation':{'id':'c'}}"},
        {RESPONSES, "{'model':'m','input':[{'id':'msg_1'}]}"},
        {RESPONSES, "{'model':'m','input':[{'type':'item_reference','id':'i'}]}"},
        {RESPONSES, "{'model':'m','input':[{'type':'reasoning','id':'rs_1','summary':[]}]}"},
        {RESPONSES, "{'model':'m','input':[{'type':'function_call_output','output':"
                    "[{'type':'input_file','file_id':'f'}]}]}"},
        {MESSAGES, SAYING("{'type':'document','source':{'type':'base64','data':'AA'}}")},
        {MESSAGES, SAYING("{'type':'a_kind_that_is_new'}")},
        {MESSAGES, "{'model':'m','thread':{'type':'continue'}}"},
        {GEMINI, "{'cached_content':'c'}"},
        {GEMINI, "{'contents':{'parts':{'file_data':{'file_uri':'u'}}}}"},
        {GEMINI, "{'contents':[{'parts':[{'functionResponse':{'parts':[{'inlineData':{}}]}}]}]}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        cr_expect_not(call_of(cases[i][0], cases[i][1])->has_input_tokens, "%s", cases[i][1]);
}

Test(plan, a_header_that_widens_the_context_widens_the_bound)
{
    headers[0] = (struct header){"Anthropic-Beta", "other,context-1m-2025-08-07"};
    const Allot__ModelCall *call = call_of(MESSAGES, SAYING("{'type':'document'}"));
    cr_expect(call->input_tokens == 1000000 && !call->within_context);
}

Test(plan, what_coding_agents_send_needs_no_allowance)
{
    cr_expect(call_of(MESSAGES, "{'model':'m','tools':[{'name':'Bash'}],'context_management':"
                                "{'edits':[{'type':'clear_thinking_20251015'}]}}")
                  ->has_input_tokens);
    cr_expect(call_of(RESPONSES, "{'model':'m','background':false,'previous_response_id':null,"
                                 "'tools':[{'type':'tool_search','execution':'client'}],'input':["
                                 "{'type':'additional_tools','tools':[{'type':'namespace','tools':"
                                 "[{'type':'function'}]}]},"
                                 "{'type':'reasoning','id':'rs_1','encrypted_content':'x'}]}")
                  ->has_input_tokens);
}

Test(plan, what_has_no_bound_needs_an_allowance)
{
    static const char *const cases[][3] = {
        {CHAT, "{'model':'m','web_search_options':{}}", "web_search_options"},
        {CHAT, "{'model':'gpt-4o-search-preview'}", "gpt-4o-search-preview"},
        {CHAT, "{'model':'m','models':['n']}", "models"},
        {CHAT, "{'model':'m','plugins':[{'id':'web'}]}", "plugins"},
        {CHAT, "{'model':'m','tools':[{'type':'openrouter:web_search'}]}", "openrouter:web_search"},
        {CHAT, "{'model':'m','tools':[{'type':'a private prompt'}]}", "`tools`"},
        {RESPONSES, "{'model':'m','reasoning':{'mode':'pro'}}", "reasoning.mode"},
        {RESPONSES, "{'model':'m','tools':[{'type':'tool_search'}]}", "tool_search"},
        {RESPONSES, "{'model':'m','tools':[{'type':'shell','environment':{'type':'x'}}]}", "shell"},
        {RESPONSES, "{'model':'m','input':[{'type':'additional_tools','tools':[{'type':'mcp'}]}]}",
         "mcp"},
        {MESSAGES, "{'model':'m','tools':[{'type':'code_execution_2'}]}", "code_execution_2"},
        {MESSAGES, "{'model':'m','context_management':{'edits':[{'type':'compact_2'}]}}",
         "compaction"},
        {MESSAGES, "{'model':'m','fallbacks':'default'}", "fallbacks"},
        {MESSAGES, SAYING("{'type':'tool_addition','tool':{'definition':{'type':'web_fetch_2'}}}"),
         "web_fetch_2"},
        {GEMINI, "{'tools':{'functionDeclarations':[],'urlContext':{}}}", "urlContext"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_refusal(cases[i][0], cases[i][1], 402, cases[i][2]);
}

Test(plan, fallbacks_and_advisors_are_held_at_their_own_prices)
{
    const Allot__ModelCall *call =
        call_of(MESSAGES_PLUS, "{'model':'m','max_tokens':50,'fallbacks':[{'model':'f'}],'tools':"
                               "[{'type':'advisor_1','model':'a','max_uses':3,'max_tokens':70}]}");
    cr_assert(call->n_passes == 2 && call->tool_allowance == 1000000000);
    const Allot__ExtraPass *advisor = call->passes[0], *fallback = call->passes[1];
    cr_expect(g_str_equal(advisor->model, "a") && advisor->count == 3 &&
              advisor->max_output_tokens == 70);
    cr_expect(g_str_equal(fallback->model, "f") && fallback->max_output_tokens == 50 &&
              fallback->input_tokens > call->input_tokens);
}

Test(plan, dearer_rates_are_declared)
{
    cr_expect_eq(call_of(MESSAGES, SAYING(""))->cache_write, ALLOT__MODEL_CALL__CACHE_WRITE__NONE);
    cr_expect_eq(call_of(MESSAGES, SAYING("{'cache_control':{}}"))->cache_write,
                 ALLOT__MODEL_CALL__CACHE_WRITE__SHORT);
    cr_expect_eq(call_of(CHAT, SAYING("{'cache_control':{'ttl':'1h'}}"))->cache_write,
                 ALLOT__MODEL_CALL__CACHE_WRITE__LONG);
    cr_expect_str_eq(call_of(MESSAGES, "{'model':'m','speed':'fast'}")->service_tier, "fast");
    cr_expect_str_eq(call_of(MESSAGES, "{'model':'m'}")->region, "auto");
    cr_expect_str_eq(call_of(CHAT, "{'model':'m'}")->service_tier, "auto");
    cr_expect_str_eq(call_of(GEMINI, "{'service_tier':'priority'}")->service_tier, "priority");
    cr_expect_not(call_of(CHAT, "{'model':'m','modalities':['text','audio']}")->text_output);
    cr_expect_not(call_of(CHAT, SAYING("{'type':'input_audio'}"))->text_input);
    cr_expect_eq(call_of(CHAT, "{'model':'m','n':4.0}")->candidates, 4);
    cr_expect_eq(call_of(GEMINI, "{'generation_config':{'candidateCount':3}}")->candidates, 3);
}

Test(plan, the_output_limit_goes_where_the_server_reads_it)
{
    expect_confined(CHAT, "{'model':'gpt-5'}", "{'model':'gpt-5','max_completion_tokens':4000}");
    expect_confined(CHAT, "{'model':'gpt-4o','max_tokens':9000}",
                    "{'model':'gpt-4o','max_tokens':4000}");
    expect_confined(CHAT, "{'model':'deepseek-chat','max_completion_tokens':9000,'n_predict':-1}",
                    "{'model':'deepseek-chat','n_predict':4000,'max_tokens':4000}");
    expect_confined(RESPONSES, "{'model':'m','max_output_tokens':null}",
                    "{'model':'m','max_output_tokens':4000}");
    expect_confined(GEMINI, "{}", "{'generationConfig':{'maxOutputTokens':4000}}");
    expect_confined("/openai/embeddings", "{'model':'m'}", "{'model':'m'}");
}

Test(plan, thinking_is_lowered_with_the_output)
{
    expect_confined(CHAT, "{'model':'m','thinking':{'budget_tokens':9000}}",
                    "{'model':'m','thinking':{'budget_tokens':3000},'max_tokens':4000}");
    expect_confined(CHAT, "{'model':'m','thinking':{'budget_tokens':'0x9000'}}",
                    "{'model':'m','thinking':{'budget_tokens':3000},'max_tokens':4000}");
    expect_confined(RESPONSES, "{'model':'m','reasoning':{'max_tokens':9000}}",
                    "{'model':'m','reasoning':{'max_tokens':3000},'max_output_tokens':4000}");
    expect_confined(MESSAGES, "{'model':'m','max_tokens':32000,'thinking':{'budget_tokens':31999}}",
                    "{'model':'m','max_tokens':4000,'thinking':{'budget_tokens':3000}}");
    expect_confined(GEMINI,
                    "{'generation_config':{'max_output_tokens':9000,'thinkingConfig':{'thinking_"
                    "budget':8000}}}",
                    "{'generation_config':{'max_output_tokens':4000,'thinkingConfig':{'thinking_"
                    "budget':3000}}}");
    cr_expect_gt(call_of(MESSAGES_PLUS, "{'model':'m','thinking':{'budget_tokens':1024}}")
                     ->min_output_tokens,
                 1024);
}

Test(plan, server_tools_share_the_uses_that_the_allowance_pays_for)
{
    expect_confined(
        MESSAGES_PLUS,
        "{'model':'m','tools':[{'type':'web_search_1'},{'type':'web_fetch_1','max_uses':2}]}",
        "{'model':'m','tools':[{'type':'web_search_1','max_uses':3},"
        "{'type':'web_fetch_1','max_uses':2}],'max_tokens':4000}");
    expect_confined(RESPONSES_PLUS, "{'model':'m','tools':[{'type':'mcp'}],'max_tool_calls':99}",
                    "{'model':'m','tools':[{'type':'mcp'}],'max_tool_calls':6,"
                    "'max_output_tokens':4000}");
}

Test(plan, what_is_priced_is_what_is_sent)
{
    cr_expect_str_eq(call_of(CHAT, "{'model':'dear','model':'cheap'}")->model, "cheap");
    expect_body("{'model':'cheap'}");
    call_of(CHAT, "{'model':'dear','model\\u0000x':'cheap'}");
    g_autofree char *priced = g_strdup_printf("{'model':'%s'}", plan.call.model);
    expect_body(priced);
    expect_refusal(CHAT, "{'model':'cheap\\u0000-no-dear'}", 400, "`model`");
    expect_refusal(CHAT, "{'model':'cheap','Model':'dear'}", 400, "lower case");
    expect_refusal(CHAT, "{'model':'m','max_toKens':99}", 400, "lower case");
    expect_refusal(GEMINI, "{'generationConfig':{},'generation_config':{}}", 400, "two spellings");
}

Test(plan, values_are_sent_as_they_came)
{
    const char *body = "{'model':'m','x':[0.10,1E400,-0.0,18446744073709551615,'a/é\\u0000\\\\']}";
    call_of(CHAT, body);
    expect_body(body);
    call_of(CHAT,
            "\xEF\xBB\xBF {'model':'m','x':[18446744073709551616,'99999999999999999999']}\r\n");
    expect_body("{'model':'m','x':[18446744073709551616e0,'99999999999999999999']}");
}

Test(plan, a_body_that_cannot_be_judged_is_refused)
{
    for (const char *const *body = WORDS("", "{", "{}}", "{'a':'\xff'}", "{,}"); *body; body++)
        expect_refusal(CHAT, *body, 400, "not valid JSON");
    expect_refusal(CHAT, "[]", 400, "object");
    expect_refusal(CHAT, "{}", 400, "`model`");
    for (const char *const *limit = WORDS("0", "-1", "1.5", "'9'", "NaN", "1e30", "true"); *limit;
         limit++) {
        g_autofree char *body = g_strdup_printf("{'model':'m','max_tokens':%s}", *limit);
        expect_refusal(CHAT, body, 400, "`max_tokens`");
    }
    g_autofree char *deep = g_strnfill(BODY_MAX_DEPTH + 1, '[');
    expect_refusal(CHAT, deep, 400, "deep");
    g_autofree char *wide = g_strnfill(BODY_MAX_VALUES + 1, ',');
    expect_refusal(CHAT, wide, 413, "values");
}

Test(plan, a_count_narrows_the_input_with_a_margin)
{
    call_of(RESPONSES, "{'model':'m','previous_response_id':'r'}");
    for (const char *const *bad = WORDS("", "{}", "{\"input_tokens\":-5}"); *bad; bad++)
        plan_take_count(&plan, *bad, strlen(*bad));
    cr_expect_not(plan.call.has_input_tokens);
    const char *count = "{\"input_tokens\":1000}";
    plan_take_count(&plan, count, strlen(count));
    cr_expect_eq(plan.call.input_tokens, 1114);
}

Test(plan, the_notice_comes_last_and_is_within_the_bound)
{
    static const char *const cases[][3] = {
        {CHAT_PLUS, "{'model':'m','messages':[{'role':'tool'}]}",
         "{'model':'m','messages':[{'role':'tool'},{'role':'user','content':'!'}]}"},
        {RESPONSES_PLUS, "{'model':'m','input':'Hi'}",
         "{'model':'m','input':[{'role':'user','content':'Hi'},{'role':'user','content':'!'}]}"},
        {MESSAGES_PLUS, "{'model':'m','messages':[{'role':'user','content':'Hi'}]}",
         SAYING("{'type':'text','text':'Hi'},{'type':'text','text':'!'}")},
        {MESSAGES_PLUS, "{'model':'m','messages':[{'role':'assistant','content':'{'}]}",
         "{'model':'m','messages':[{'role':'assistant','content':'{'}]}"},
        {GEMINI_PLUS, "{'contents':[]}", "{'contents':[{'role':'user','parts':[{'text':'!'}]}]}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        call_of(cases[i][0], cases[i][1]);
        route.dialect->add_notice(&plan, "!");
        expect_body(cases[i][2]);
    }
    size_t bytes = 0;
    call_of(CHAT_PLUS, SAYING(""));
    plan_add_wrap_up(&plan);
    cr_expect(strstr(body_print(plan.body, &bytes), "Budget notice"));
    cr_expect_geq(plan.call.input_tokens, bytes + 1024);
}
