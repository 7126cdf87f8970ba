/* `allot apply`. */
#include "client/cli/run/apply.h"

#include "proto/config.h"
#include "proto/fields.h"

#include <string.h>

/* NULL if the ledger has none. */
static const Allot__ModelRates *price_in_force(struct cli *cli, const Allot__ModelRates *model)
{
    Allot__ListRates list = ALLOT__LIST_RATES__INIT;
    list.provider = model->provider;
    list.model = model->model;
    const Allot__Reply *reply =
        link_exchange(cli_link(cli), REQUEST(RATES, rates, &list), &cli->arena);
    if (reply->status != ALLOT__STATUS__OK && reply->status != ALLOT__STATUS__UNPRICED)
        cli_refused(cli, reply);
    return reply->rates && reply->rates->n_models > 0 ? reply->rates->models[0] : NULL;
}

static void fill_gaps(Allot__ModelRates *model, const Allot__ModelRates *known)
{
    if (!model->has_input)
        SET_FIELD(model, input, known->input);
    if (!model->has_output)
        SET_FIELD(model, output, known->output);
    if (model->n_tiers == 0 && model->input == known->input && model->output == known->output) {
        model->tiers = known->tiers;
        model->n_tiers = known->n_tiers;
    }
}

/* A missing input or output rate is the ledger's, and never 0. Returns false if it has none. */
static bool complete_price(struct cli *cli, const char *file, Allot__ModelRates *model)
{
    if (model->has_input && model->has_output)
        return true;
    const char *missing = model->has_input    ? "output"
                          : model->has_output ? "input"
                                              : "input or output";
    const Allot__ModelRates *known = price_in_force(cli, model);
    cli_note("%s gives no %s price for %s/%s, so %s. Write 0 for what is free.", file, missing,
             model->provider, model->model,
             known ? "the ledger's applies" : "that model stays unpriced");
    if (known)
        fill_gaps(model, known);
    return known != NULL;
}

static Allot__Apply *with_whole_prices(struct cli *cli, const char *file, Allot__Apply *apply)
{
    size_t count = 0;
    for (size_t i = 0; i < apply->n_models; i++) {
        if (complete_price(cli, file, apply->models[i]))
            apply->models[count++] = apply->models[i];
    }
    apply->n_models = count;
    return apply;
}

Allot__Apply *apply_read(struct cli *cli, const char *file, const char *pot)
{
    Allot__Ping ping = ALLOT__PING__INIT;
    const Allot__Welcome *welcome = cli_ask(cli, REQUEST(PING, ping, &ping))->welcome;
    struct run_target target = {pot, welcome->dimensions, welcome->n_dimensions};

    GError *error = NULL;
    struct config *config =
        config_load_run(strcmp(file, "-") == 0 ? "/dev/stdin" : file, &target, &error);
    if (!config) {
        const char *message = arena_strdup(&cli->arena, error->message);
        g_error_free(error);
        cli_invalid(cli, "%s", message);
    }
    Allot__Apply *apply = arena_copy(&cli->arena, config->apply);
    config_free(config);
    return with_whole_prices(cli, file, apply);
}

static int apply_file(struct cli *cli)
{
    const char *file = cli->arguments[0], *pot = cli_pot(cli, cli->arguments[1]);
    Allot__Apply *apply = apply_read(cli, file, pot);
    const Allot__Reply *reply = cli_ask(cli, REQUEST(APPLY, apply, apply));
    return cli_done(cli, reply, "Applied %s to %s: %zu pot%s and %zu price%s.", file, pot,
                    apply->n_pots, apply->n_pots == 1 ? "" : "s", apply->n_models,
                    apply->n_models == 1 ? "" : "s");
}

const struct command apply_command = {
    .name = "apply",
    .arguments = "FILE POT",
    .summary = "Make a run's pots from a run file",
    .details = "A run file is YAML with budget, budgets, agents.*.budgets and models.*.cost; a "
               "Docker Agent file loads as it is. POT gets budget, and under it come the caps "
               "POT/budgets.NAME and POT/AGENT. The file's prices apply in POT alone.\n"
               "All of the file is applied, or none of it. Applying it again changes the settings "
               "that changed in the file, and never spend.",
    .examples = "allot apply agent.yaml review\n"
                "allot reserve review/root --cost 0.01",
    .run = apply_file,
};
