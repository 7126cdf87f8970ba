#include "bench/compare/heats.h"

#include "bench/compare/servers.h"

#include <signal.h>
#include <stdio.h>

struct settings settings = {.seconds = 2, .rounds = 3, .aging_operations = 10 * 1000 * 1000};

/* ---- Heats ---- */

static int by_rate(const void *left, const void *right)
{
    double a = ((const struct score *)left)->per_second,
           b = ((const struct score *)right)->per_second;
    return (a > b) - (a < b);
}

void heats_run(struct heat *heats, size_t count)
{
    size_t rounds = settings.rounds;
    g_autofree struct score *scores = g_new(struct score, count * rounds);
    for (size_t round = 0; round < rounds; round++) {
        for (size_t i = 0; i < count; i++) {
            struct score score = race_run(heats[i].contender, &heats[i].rules);
            if (score.spent != score.told)
                bench_fail("the books of %s differ from what its workers were told", heats[i].name);
            scores[i * rounds + round] = score;
        }
    }
    for (size_t i = 0; i < count; i++) {
        qsort(&scores[i * rounds], rounds, sizeof *scores, by_rate);
        heats[i].score = scores[i * rounds + rounds / 2];
    }
}

void heats_print(const char *title, const struct heat *heats, size_t count)
{
    printf("\n| %s | Operations a second | p50 µs | p99 µs | p99.9 µs | Fairness |\n", title);
    puts("|---|--:|--:|--:|--:|--:|");
    for (const struct heat *heat = heats; heat < heats + count; heat++) {
        const struct score *score = &heat->score;
        printf("| %s | %s | %.0f | %.0f | %.0f | %.2f |\n", heat->name,
               allot_amount_show("calls", (int64_t)score->per_second).text, score->p50_us,
               score->p99_us, score->p999_us, score->fairness);
    }
}

/* ---- Daemons ---- */

static const char configuration[] =
    "models:\n"
    "  bench: {provider: openai, model: bench-model, cost: {input: 0.15, output: 0.60},\n"
    "          limit: {context: 128000, output: 8192}}\n";

static bool answers(void *socket)
{
    struct allot *client = allot_open(&(struct allot_options){socket, "", .timeout_ms = 20});
    struct allot_result result = {0};
    bool ok = allot_call(client, &(struct allot_request){.operation = ALLOT_PING}, &result);
    allot_result_clear(&result);
    allot_close(client);
    return ok;
}

static void launch(struct ledger *ledger)
{
    g_autofree char *allotd = g_build_filename(settings.programs, "allotd", NULL);
    const char *argv[] = {allotd,         "--state",  "state",      "--socket",
                          ledger->socket, "--config", "allot.yaml", NULL};
    ledger->pid = server_start(argv, ledger->folder);
    server_await(ledger->pid, ledger->folder, answers, ledger->socket);
}

struct ledger ledger_start(void)
{
    struct ledger ledger = {.folder = scratch_folder("allot", NULL)};
    ledger.socket = g_build_filename(ledger.folder, "socket", NULL);
    ledger_write_file(&ledger, "allot.yaml", configuration);
    launch(&ledger);
    return ledger;
}

double ledger_restart(struct ledger *ledger)
{
    server_end(ledger->pid, SIGKILL);
    gint64 started_us = g_get_monotonic_time();
    launch(ledger);
    return (double)(g_get_monotonic_time() - started_us) / 1e6;
}

void ledger_stop(struct ledger *ledger)
{
    if (!server_end(ledger->pid, SIGTERM))
        bench_fail("allotd did not stop cleanly");
    server_end(server_start((const char *[]){"rm", "-r", "state", NULL}, ledger->folder), 0);
    g_free(ledger->folder);
    g_free(ledger->socket);
}

void ledger_write_file(const struct ledger *ledger, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(ledger->folder, name, NULL);
    if (!g_file_set_contents(path, text, -1, NULL))
        bench_fail("cannot write %s", path);
}

void ledger_run_command(const struct ledger *ledger, const char *arguments)
{
    g_autofree char *line = g_strconcat("allot ", arguments, NULL);
    g_auto(GStrv) argv = g_strsplit(line, " ", -1);
    g_free(argv[0]);
    argv[0] = g_build_filename(settings.programs, "allot", NULL);
    setenv("ALLOT_SOCKET", ledger->socket, 1);
    if (!server_end(server_start((const char *const *)argv, ledger->folder), 0))
        bench_fail("%s failed", line);
}

struct entrant ledger_entrant(const struct ledger *ledger, bool socket_only,
                              struct features features)
{
    return entrant_new((struct allot_options){ledger->socket, "", "", 60 * 1000, socket_only},
                       features);
}

/* ---- Targets ---- */

static GString *targets;

static void add_target(const char *measure, const char *relation, double target, double measured,
                       const char *unit, bool met)
{
    if (!targets)
        targets = g_string_new("\n| Measure | Target | Measured | Met |\n|---|--:|--:|---|\n");
    g_string_append_printf(targets, "| %s | %s%g%s | %.2f%s | %s |\n", measure, relation, target,
                           unit, measured, unit, met ? "yes" : "**no**");
}

void target_at_least(const char *measure, double target, double measured, const char *unit)
{
    add_target(measure, "", target, measured, unit, measured >= target);
}

void target_below(const char *measure, double target, double measured, const char *unit)
{
    add_target(measure, "under ", target, measured, unit, measured < target);
}

void targets_print(void)
{
    if (targets)
        fputs(targets->str, stdout);
}
