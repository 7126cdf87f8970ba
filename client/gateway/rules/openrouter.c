/* What OpenRouter adds to each API that it serves. */
#include "client/gateway/rules/dialect.h"
#include "proto/amount.h"

#include <glib.h>

/* A rate is pico-USD a token, and OpenRouter takes dollars for a million. */
enum { RATE_DECIMALS = 6, RATE_PER_DOLLAR = 1000000 };

static void read_fallbacks(struct plan *plan)
{
    struct json_object *models = member(plan->body, "models");
    for (size_t i = 0; i < list_length(models); i++) {
        Allot__ExtraPass *pass = plan_add_pass(plan, text_of(list_item(models, i)));
        if (!pass)
            return;
        pass->has_max_output_tokens = plan->call.has_max_output_tokens;
        pass->max_output_tokens = plan->call.max_output_tokens;
    }
}

void openrouter_bound(struct plan *plan)
{
    plan_need_allowance_for(plan, WORDS("models", "plugins", "preset"));
    read_fallbacks(plan);

    /* A ceiling at one model's rates would shut out its fallbacks. */
    const struct provider_config *provider = plan->route->provider;
    plan->call.has_want_rates = plan->call.want_rates =
        plan->call.n_passes == 0 &&
        (g_str_equal(provider->priced_as, "openrouter") ||
         g_str_has_prefix(provider->base_url, "https://openrouter.ai/"));
}

static void cap_rate(struct plan *plan, const char *key, uint64_t rate)
{
    if (rate == 0)
        return;
    struct json_object *most = member_object(member_object(plan->body, "provider"), "max_price");
    struct json_object *given = member(most, key);
    double dollars = (double)rate / RATE_PER_DOLLAR, own = json_object_get_double(given);
    if (!given || !(own >= 0 && own <= dollars))
        json_object_object_add(
            most, key, json_object_new_double_s(dollars, decimal_exact(rate, RATE_DECIMALS).text));
    else if (!is_number(given))
        json_object_object_add(most, key, json_object_new_double(own)); /* As it was read here. */
}

void openrouter_limit_rates(struct plan *plan, const Allot__Pricing *grant)
{
    if (!plan->call.want_rates)
        return;
    cap_rate(plan, "prompt", grant->input_rate);
    cap_rate(plan, "completion", grant->output_rate);
}
