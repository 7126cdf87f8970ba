#include "client/gateway/rules/dialect.h"

#include "proto/bounds.h"
#include "proto/names.h"

#include <glib.h>
#include <json-c/json_visit.h>
#include <string.h>

enum {
    /* Chat templates and the tool-use prompt, which Anthropic documents at up to 804 tokens. */
    HIDDEN_PROMPT_TOKENS = 1024,
    ADDED_FIELDS_BYTES = 128,
    WIDE_CONTEXT_TOKENS = 1000000,
    LOOSE_INPUT_TOKENS = 16384,
    /* Providers call their counts estimates. */
    COUNT_MARGIN_PERCENT = 5,
    COUNT_MARGIN_TOKENS = 64,
    CANDIDATES_MAX = 1024,
    COUNT_MAX = INT32_MAX,
};

static const char wrap_up_notice[] =
    "[Budget notice] The budget for this task is nearly used up, and further calls may be "
    "refused. Start nothing new. Finish or save the current step, then state what is done and "
    "what remains.";

/* ---- For dialects ---- */

bool plan_read_count(struct plan *plan, struct json_object *object, const char *key,
                     uint64_t *count)
{
    struct json_object *value = member(object, key);
    if (!value)
        return false;
    double number = is_number(value) ? json_object_get_double(value) : -1;
    if (!(number >= 0 && number <= COUNT_MAX) || number != (double)(uint64_t)number)
        return problem_set(plan->problem, STATUS_BAD_REQUEST,
                           "`%s` must be a whole number from 0 to %d.", key, COUNT_MAX);
    *count = (uint64_t)number;
    return true;
}

void plan_read_output_limit(struct plan *plan, struct json_object *object, const char *key)
{
    uint64_t tokens = 0;
    if (!plan_read_count(plan, object, key, &tokens))
        return;
    /* To Anthropic 0 means no output. Other servers read it as no limit. */
    if (tokens == 0 && plan->route->dialect != &anthropic_messages)
        problem_set(plan->problem, STATUS_BAD_REQUEST, "`%s` must be at least 1.", key);
    if (!plan->call.has_max_output_tokens || tokens < plan->call.max_output_tokens)
        plan->call.max_output_tokens = tokens;
    plan->call.has_max_output_tokens = true;
}

void plan_read_candidates(struct plan *plan, struct json_object *object, const char *key)
{
    uint64_t candidates = 0;
    if (!plan_read_count(plan, object, key, &candidates))
        return;
    if (candidates > CANDIDATES_MAX)
        problem_set(plan->problem, STATUS_BAD_REQUEST, "`%s` must be at most %d.", key,
                    CANDIDATES_MAX);
    plan->call.candidates = MAX(plan->call.candidates, candidates);
}

static int visit_cache_control(struct json_object *value, int flags, struct json_object *parent,
                               const char *key, size_t *index, void *context)
{
    (void)flags, (void)parent, (void)index;
    Allot__ModelCall *call = context;
    if (value && g_strcmp0(key, "cache_control") == 0) {
        bool is_long = member(value, "ttl") && !member_is(value, "ttl", "5m");
        call->cache_write = MAX(call->cache_write, is_long ? ALLOT__MODEL_CALL__CACHE_WRITE__LONG
                                                           : ALLOT__MODEL_CALL__CACHE_WRITE__SHORT);
    }
    return JSON_C_VISIT_RETURN_CONTINUE;
}

void plan_read_cache_controls(struct plan *plan)
{
    json_c_visit(plan->body, 0, visit_cache_control, &plan->call);
}

void plan_add_image(struct plan *plan, uint64_t tokens, size_t data_bytes)
{
    plan->hidden_tokens += tokens;
    plan->text_bytes -= MIN(data_bytes, plan->text_bytes);
}

void plan_add_opaque(struct plan *plan, bool may_be_audio)
{
    plan->fills_context = true;
    if (may_be_audio)
        plan->call.text_input = false;
}

void plan_need_allowance(struct plan *plan, const char *feature)
{
    /* The name goes into an error, and may come from the request. */
    static const char name_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                          "0123456789_-.:";
    bool is_name = feature && *feature && strlen(feature) <= WORD_MAX_BYTES &&
                   !feature[strspn(feature, name_characters)];
    if (!plan->unbounded)
        plan->unbounded = is_name ? feature : "tools";
}

void plan_need_allowance_for(struct plan *plan, const char *const *keys)
{
    for (; *keys; keys++)
        if (member_is_set(plan->body, *keys))
            plan_need_allowance(plan, *keys);
}

void plan_add_tool_limit(struct plan *plan, struct json_object *object)
{
    if (plan->call.min_tool_calls == PLAN_MAX_LIMITED_TOOLS) {
        problem_set(plan->problem, STATUS_BAD_REQUEST,
                    "A call can have at most %d search and fetch tools.", PLAN_MAX_LIMITED_TOOLS);
        return;
    }
    plan->call.has_min_tool_calls = true;
    plan->tool_limits[plan->call.min_tool_calls++] = object;
}

Allot__ExtraPass *plan_add_pass(struct plan *plan, const char *model)
{
    if (plan->call.n_passes == PLAN_MAX_PASSES) {
        problem_set(plan->problem, STATUS_BAD_REQUEST,
                    "A call can have at most %d fallbacks, advisors and compactions.",
                    PLAN_MAX_PASSES);
        return NULL;
    }
    Allot__ExtraPass *pass = &plan->passes[plan->call.n_passes];
    allot__extra_pass__init(pass);
    pass->model = (char *)model;
    plan->pass_list[plan->call.n_passes++] = pass;
    return pass;
}

void lower_thinking(struct json_object *object, const char *key, uint64_t output_tokens)
{
    int64_t most = (int64_t)MAX(output_tokens - output_tokens / 4, THINKING_MIN_TOKENS);
    struct json_object *value = member(object, key);
    if (value && (!is_number(value) || json_object_get_int64(value) > most))
        member_set_count(object, key, most);
}

/* ---- For the gateway ---- */

static uint64_t notice_tokens(const struct plan *plan)
{
    return plan->route->provider->wrap_up ? sizeof wrap_up_notice : 0;
}

static void set_input(struct plan *plan, uint64_t tokens)
{
    plan->call.has_input_tokens = true;
    plan->call.input_tokens = tokens + notice_tokens(plan);
    for (size_t i = 0; i < plan->call.n_passes; i++) {
        /* A later pass also reads what the first wrote. */
        plan->passes[i].has_input_tokens = plan->call.has_max_output_tokens;
        plan->passes[i].input_tokens = plan->call.input_tokens + plan->call.max_output_tokens;
    }
}

/* These go to the ledger, which takes only short, plain text. */
static void check_name(struct plan *plan, const char *key, const char *name)
{
    if (name && (strcmp(name, "?") == 0 || plain_text_check(name, LABEL_VALUE_MAX_BYTES)))
        problem_set(plan->problem, STATUS_BAD_REQUEST, "`%s` must be a name.", key);
}

static void start_call(struct plan *plan)
{
    const struct route *route = plan->route;
    Allot__ModelCall *call = &plan->call;
    allot__model_call__init(call);
    call->provider = (char *)route->provider->priced_as;
    call->model = route->model ? route->model : (char *)member_text(plan->body, "model");
    call->passes = plan->pass_list;
    call->has_candidates = call->has_cache_write = true;
    call->candidates = 1;
    call->cache_write = ALLOT__MODEL_CALL__CACHE_WRITE__NONE;
    call->has_text_input = call->has_text_output = call->has_within_context = true;
    call->text_input = call->text_output = call->within_context = true;

    check_name(plan, "model", call->model ? call->model : "");
}

static void finish_call(struct plan *plan)
{
    const struct provider_config *provider = plan->route->provider;
    Allot__ModelCall *call = &plan->call;
    check_name(plan, "service_tier", call->service_tier);
    check_name(plan, "inference_geo", call->region);
    for (size_t i = 0; i < call->n_passes; i++)
        check_name(plan, "model", plan->passes[i].model);
    if (!plan->fills_context)
        set_input(plan, plan->text_bytes + plan->hidden_tokens);
    if (plan->route->dialect->limit_output) {
        call->has_min_output_tokens = call->has_share_percent = true;
        call->min_output_tokens = MAX(provider->min_output_tokens, plan->least_output);
        if (call->has_max_output_tokens)
            call->min_output_tokens = MIN(call->min_output_tokens, call->max_output_tokens);
        call->share_percent = provider->output_share_percent;
    }
    if (!plan->unbounded)
        return;
    call->has_tool_allowance = true;
    call->tool_allowance = provider->tool_allowance;
    if (!provider->has_tool_allowance)
        problem_set(plan->problem, STATUS_REFUSED,
                    "Nothing bounds the cost of `%s`. Leave it out, or have an operator set "
                    "providers.%s.tool_allowance to the dollars to hold for it on each call.",
                    plan->unbounded, provider->name);
}

/* A header can give a model a larger window than the one on the rate card. */
static void widen_context(struct plan *plan)
{
    plan->call.within_context = false;
    if (!plan->call.has_input_tokens || plan->call.input_tokens > WIDE_CONTEXT_TOKENS)
        set_input(plan, WIDE_CONTEXT_TOKENS);
}

bool plan_make(struct plan *plan, const struct route *route, const struct header *headers,
               const char *body, size_t bytes, struct problem *problem)
{
    *plan = (struct plan){
        .route = route,
        .problem = problem,
        .body = body_parse(body, bytes, problem),
        .text_bytes = bytes + ADDED_FIELDS_BYTES,
        .hidden_tokens = HIDDEN_PROMPT_TOKENS,
        .streams = route->streams,
    };
    if (!plan->body)
        return false;
    start_call(plan);
    if (problem->status)
        return false;
    route->dialect->bound(plan);
    openrouter_bound(plan);
    finish_call(plan);
    for (; headers->name; headers++)
        if (g_ascii_strcasecmp(headers->name, "anthropic-beta") == 0 &&
            strstr(headers->value, "context-1m"))
            widen_context(plan);
    return !problem->status;
}

void plan_clear(struct plan *plan)
{
    json_object_put(plan->body);
    plan->body = NULL;
}

bool plan_is_countable(const struct plan *plan)
{
    return plan->route->dialect->count_request && !plan->uncountable;
}

bool plan_is_loose(const struct plan *plan)
{
    return plan_is_countable(plan) &&
           (!plan->call.has_input_tokens || plan->call.input_tokens > LOOSE_INPUT_TOKENS);
}

struct json_object *plan_count_request(const struct plan *plan, char **path)
{
    return plan->route->dialect->count_request(plan, path);
}

void plan_take_count(struct plan *plan, const char *response, size_t bytes)
{
    struct problem ignored = {0};
    struct json_object *body = body_parse(response, bytes, &ignored);
    struct json_object *count = member(body, plan->route->dialect->count_key);
    int64_t tokens = json_object_is_type(count, json_type_int) ? json_object_get_int64(count) : 0;
    json_object_put(body);
    problem_clear(&ignored);
    if (tokens <= 0 || tokens > COUNT_MAX)
        return;
    set_input(plan, tokens + tokens * COUNT_MARGIN_PERCENT / 100 + COUNT_MARGIN_TOKENS);
}

bool plan_leaves_tier_open(const struct plan *plan)
{
    return g_strcmp0(plan->call.service_tier, "auto") == 0 && plan->route->dialect->limit_output &&
           plan->route->api == API_OPENAI && !member(plan->body, "service_tier") &&
           is_openai_model(plan->call.model);
}

void plan_take_standard_tier(struct plan *plan)
{
    plan->call.service_tier = "default";
    json_object_object_add(plan->body, "service_tier", json_object_new_string("default"));
}

void plan_confine(struct plan *plan, const Allot__Pricing *grant)
{
    const struct dialect *dialect = plan->route->dialect;
    if (dialect->limit_output && grant->has_max_output_tokens)
        dialect->limit_output(plan, grant->max_output_tokens, grant->output_lowered);
    size_t sharing = plan->call.min_tool_calls;
    for (size_t i = 0; i < sharing && !grant->unpriced; i++)
        member_cap(plan->tool_limits[i], dialect->tool_limit_key,
                   CLAMP(grant->max_tool_calls / sharing, 1, COUNT_MAX));
    openrouter_limit_rates(plan, grant);
    if (dialect->ask_for_usage && plan->streams)
        dialect->ask_for_usage(plan);
}

void plan_add_wrap_up(struct plan *plan)
{
    if (plan->route->provider->wrap_up && plan->route->dialect->add_notice)
        plan->route->dialect->add_notice(plan, wrap_up_notice);
}
