/* The comparison behind `make bench`: its scenarios, printed as Markdown. */
#include "bench/compare/chores.h"
#include "bench/compare/heats.h"
#include "bench/compare/servers.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { PIPELINE_DEPTH = 64, MANY = 100 * 1000, SHELL_RUNS = 300 };

static double ratio(const struct heat *ours, const struct heat *theirs)
{
    return ours->score.per_second / theirs->score.per_second;
}

/* ---- Against the rivals ---- */

/* Targets for one number of workers. 0: there is none. */
struct bar {
    unsigned workers;
    const char *title;
    double always, best_durable, socket_only, everysec;
};

enum { ALLOT, ALLOT_SOCKET_ONLY, ALWAYS, SQLITE, POSTGRES, EVERYSEC, EMPTY, RIVALS };

static void note_ratio(const char *what, const struct bar *bar, double target, double measured)
{
    g_autofree char *measure = g_strdup_printf("%s, %s", what, bar->title);
    if (target > 0)
        target_at_least(measure, target, measured, "x");
}

static void race_rivals(const struct bar *bar)
{
    struct ledger ledger = ledger_start();
    struct entrant lane = ledger_entrant(&ledger, false, (struct features){0});
    struct entrant socket = ledger_entrant(&ledger, true, (struct features){0});
    struct rules rules = usual_rules(bar->workers, settings.seconds);
    struct heat heats[RIVALS] = {
        [ALLOT] = {"**allot**", &lane.contender, .rules = rules},
        [ALLOT_SOCKET_ONLY] = {"allot, socket only", &socket.contender, .rules = rules},
        [ALWAYS] = {"Redis `always`", redis_always(), .rules = rules},
        [SQLITE] = {"SQLite", sqlite_full(), .rules = rules},
        [POSTGRES] = {"PostgreSQL", postgres_synchronous(), .rules = rules},
        [EVERYSEC] = {"Redis `everysec` (not durable)", redis_everysec(), .rules = rules},
        [EMPTY] = {"A server that only syncs", empty_server(), .rules = rules},
    };
    heats_run(heats, RIVALS);
    heats_print(bar->title, heats, RIVALS);
    entrant_deinit(&lane);
    entrant_deinit(&socket);
    ledger_stop(&ledger);

    const struct heat *best = &heats[ALWAYS];
    for (int i = ALWAYS; i <= POSTGRES; i++)
        best = ratio(&heats[i], best) > 1 ? &heats[i] : best;
    note_ratio("Against Redis `always`", bar, bar->always, ratio(&heats[ALLOT], &heats[ALWAYS]));
    note_ratio("Against the best durable rival", bar, bar->best_durable,
               ratio(&heats[ALLOT], best));
    note_ratio("Socket only, against Redis `always`", bar, bar->socket_only,
               ratio(&heats[ALLOT_SOCKET_ONLY], &heats[ALWAYS]));
    note_ratio("Against Redis `everysec`", bar, bar->everysec,
               ratio(&heats[ALLOT], &heats[EVERYSEC]));
    if (bar->everysec > 0)
        target_below("p99 over that of Redis `always`, 64 workers", 1,
                     heats[ALLOT].score.p99_us / heats[ALWAYS].score.p99_us, "x");
}

static void rivals(void)
{
    static const struct bar bars[] = {
        {1, "1 worker", 1.7, 1, 0, 0},
        {8, "8 workers", 3, 3, 2, 0},
        {64, "64 workers", 4, 4, 2, 3},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(bars); i++)
        race_rivals(&bars[i]);
}

static void duel(const char *title, struct rules rules, double target)
{
    struct ledger ledger = ledger_start();
    struct entrant entrant = ledger_entrant(&ledger, false, (struct features){0});
    struct heat heats[] = {{"**allot**", &entrant.contender, .rules = rules},
                           {"Redis `always`", redis_always(), .rules = rules}};
    heats_run(heats, G_N_ELEMENTS(heats));
    heats_print(title, heats, G_N_ELEMENTS(heats));
    note_ratio("Against Redis `always`", &(struct bar){.title = title}, target,
               ratio(&heats[0], &heats[1]));
    entrant_deinit(&entrant);
    ledger_stop(&ledger);
}

static void pipelined(void)
{
    struct rules rules = usual_rules(8, settings.seconds);
    rules.depth = PIPELINE_DEPTH;
    duel("8 workers, pipelined 64 deep", rules, 5);
}

static void crowded(void)
{
    pid_t spinners[2];
    for (size_t i = 0; i < G_N_ELEMENTS(spinners); i++) {
        for (spinners[i] = bench_fork(); spinners[i] == 0;)
            continue;
    }
    duel("8 workers beside two busy processes", usual_rules(8, settings.seconds), 3);
    for (size_t i = 0; i < G_N_ELEMENTS(spinners); i++)
        server_end(spinners[i], SIGKILL);
}

static void last_dollar(void)
{
    struct ledger ledger = ledger_start();
    struct entrant entrant = ledger_entrant(&ledger, false, (struct features){0});
    struct rules rules = last_dollar_rules(64, 60);
    struct heat heats[] = {
        {"**allot**", &entrant.contender, .rules = rules},
        {"A counter that is checked, then added to", redis_naive(), .rules = rules}};
    heats_run(heats, G_N_ELEMENTS(heats));
    puts("\n| 64 workers spend $1.00, $0.001 at a time | Spent |\n|---|--:|");
    for (size_t i = 0; i < G_N_ELEMENTS(heats); i++)
        printf("| %s | %s |\n", heats[i].name,
               allot_amount_show("cost", heats[i].score.spent).text);
    entrant_deinit(&entrant);
    ledger_stop(&ledger);
}

/* ---- allot alone ---- */

static void races(void)
{
    enum { MOST = 16 };
    struct ledger ledger = ledger_start();
    struct entrant entrants[MOST];
    struct heat heats[MOST];
    size_t count = 0;
    for (const struct named_race *race = named_races; race->name; race++, count++) {
        g_assert(count + 1 < MOST);
        entrants[count] = ledger_entrant(&ledger, false, race->features);
        heats[count] = (struct heat){race->summary, &entrants[count].contender,
                                     .rules = named_race_rules(race, 64, settings.seconds / 2)};
    }
    entrants[count] = ledger_entrant(&ledger, false, (struct features){.model = PRICED_MODEL});
    heats[count] = (struct heat){"each reserve priced for a model", &entrants[count].contender,
                                 .rules = usual_rules(64, settings.seconds / 2)};
    heats_run(heats, ++count);
    heats_print("allot, 64 workers", heats, count);
    for (size_t i = 0; i < count; i++)
        entrant_deinit(&entrants[i]);
    ledger_stop(&ledger);
}

static void idle_and_shell(void)
{
    struct ledger ledger = ledger_start();
    struct entrant entrant = ledger_entrant(&ledger, false, (struct features){0});
    struct rules rules = usual_rules(8, settings.seconds / 4);
    race_run(&entrant.contender, &rules);
    sleep(2);
    double before = server_cpu_seconds(ledger.pid);
    g_usleep((gulong)(settings.seconds * 1e6));
    target_below("CPU used when idle", 0.01,
                 100 * (server_cpu_seconds(ledger.pid) - before) / settings.seconds, "%");

    g_autofree char *reserve = g_strdup_printf("reserve %s --cost 0.01", entrant.root);
    gint64 started_us = g_get_monotonic_time();
    for (int i = 0; i < SHELL_RUNS; i++)
        ledger_run_command(&ledger, reserve);
    target_below("`allot reserve`, from start to exit", 3,
                 (double)(g_get_monotonic_time() - started_us) / 1000 / SHELL_RUNS, " ms");
    entrant_deinit(&entrant);
    ledger_stop(&ledger);
}

enum { FRESH, AGED, MANY_POTS, MANY_HOLDS, SIZES };

static void age(struct entrant *entrant)
{
    struct rules rules = usual_rules(8, settings.seconds);
    rules.depth = PIPELINE_DEPTH;
    for (uint64_t done = 0; done < (uint64_t)settings.aging_operations;)
        done += race_run(&entrant->contender, &rules).operations;
}

static void report_size(const struct heat *heat, const struct heat *fresh, struct ledger *ledger)
{
    double heap = server_heap_megabytes(ledger->pid);
    race_run(heat->contender, &heat->rules); /* So that the kill finds a log to replay. */
    double restart_s = ledger_restart(ledger);
    printf("| %s | %.0f | %.2f |\n", heat->name, heap, restart_s);
    if (heat == fresh)
        return;
    g_autofree char *rate = g_strconcat("Share of the fresh rate ", heat->name, NULL);
    g_autofree char *restart = g_strconcat("Restart ", heat->name, NULL);
    target_at_least(rate, 80, 100 * ratio(heat, fresh), "%");
    target_below(restart, 1, restart_s, " s");
}

static void scale(void)
{
    g_autofree char *aged = g_strdup_printf(
        "after %s operations", allot_amount_show("calls", settings.aging_operations).text);
    const char *names[SIZES] = {"fresh", aged, "with 100,000 pots, all in use",
                                "with 100,000 open holds"};
    struct ledger ledgers[SIZES];
    struct entrant entrants[SIZES];
    struct heat heats[SIZES];
    for (int i = 0; i < SIZES; i++) {
        ledgers[i] = ledger_start();
        entrants[i] = ledger_entrant(&ledgers[i], false, (struct features){0});
        entrants[i].keeps_pots = true;
        heats[i] = (struct heat){names[i], &entrants[i].contender,
                                 .rules = usual_rules(64, settings.seconds)};
    }
    age(&entrants[AGED]);
    heats[MANY_POTS].rules.leaves = MANY;
    entrant_open_holds(&entrants[MANY_HOLDS], MANY);
    heats_run(heats, SIZES);
    heats_print("allot, 64 workers", heats, SIZES);

    puts("\n| allot | Heap, MiB | Restart after SIGKILL, s |\n|---|--:|--:|");
    for (int i = 0; i < SIZES; i++) {
        report_size(&heats[i], &heats[FRESH], &ledgers[i]);
        entrant_deinit(&entrants[i]);
        ledger_stop(&ledgers[i]);
    }
}

/* ---- The program ---- */

static const struct scenario {
    const char *name;
    void (*run)(void);
} scenarios[] = {
    {"rivals", rivals},   {"pipelined", pipelined},
    {"crowded", crowded}, {"last-dollar", last_dollar},
    {"races", races},     {"idle", idle_and_shell},
    {"scale", scale},     {"chores", chores_run},
};

static const struct scenario *scenario_named(const char *name)
{
    g_autoptr(GString) names = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++) {
        if (strcmp(scenarios[i].name, name) == 0)
            return &scenarios[i];
        g_string_append_printf(names, " %s", scenarios[i].name);
    }
    bench_fail("there is no scenario \"%s\". There are:%s", name, names->str);
}

static void parse_options(int *argc, char ***argv, char **folder)
{
    const GOptionEntry entries[] = {
        {"seconds", 0, 0, G_OPTION_ARG_DOUBLE, &settings.seconds, "Of each run (default: 2)", "S"},
        {"rounds", 0, 0, G_OPTION_ARG_INT, &settings.rounds, "Runs of each (default: 3)", "N"},
        {"aging", 0, 0, G_OPTION_ARG_INT64, &settings.aging_operations,
         "Operations that age a ledger (default: 10 million)", "N"},
        {"folder", 0, 0, G_OPTION_ARG_FILENAME, folder,
         "On the disk to measure (default: /var/tmp)", "DIR"},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new("[SCENARIO...]");
    g_option_context_add_main_entries(context, entries, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, argc, argv, &error))
        bench_fail("%s", error->message);
    if (!(settings.seconds > 0 && settings.seconds <= 3600) || settings.rounds < 1 ||
        settings.aging_operations < 0)
        bench_fail("--seconds, --rounds and --aging take positive numbers");
    for (int i = 1; i < *argc; i++)
        scenario_named((*argv)[i]);
}

int main(int argc, char **argv)
{
    g_autofree char *folder = NULL, *self = g_file_read_link("/proc/self/exe", NULL);
    parse_options(&argc, &argv, &folder);
    settings.programs = g_path_get_dirname(self);
    unsetenv("ALLOT_TOKEN");
    unsetenv("ALLOT_POT");
    unsetenv("ALLOT_LANE");
    scratch_open(folder ? folder : "/var/tmp"); /* /tmp is often in memory, where a sync is free. */

    for (size_t i = 0; argc == 1 && i < G_N_ELEMENTS(scenarios); i++)
        scenarios[i].run();
    for (int i = 1; i < argc; i++)
        scenario_named(argv[i])->run();
    targets_print();
    return EXIT_SUCCESS;
}
