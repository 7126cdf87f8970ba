/* Interleaved runs of several contenders, allot daemons to run them on, and the table of targets.
 */
#pragma once

#include "bench/ledger/entrant.h"

struct settings {
    double seconds; /* Of one run. */
    int rounds;
    gint64 aging_operations;
    char *programs; /* The folder with allotd and allot. */
};

extern struct settings settings;

struct heat {
    const char *name;
    struct contender *contender;
    struct rules rules;
    struct score score; /* Of the run with the median rate. */
};

/* Runs each in turn, round after round, so that a slow minute falls on all alike. It fails if
 * anyone's books differ from what its workers were told. */
void heats_run(struct heat *heats, size_t count);
/* A Markdown table with a row for each. */
void heats_print(const char *title, const struct heat *heats, size_t count);

struct ledger {
    pid_t pid;
    char *folder, *socket;
};

#define PRICED_MODEL "openai/bench-model"

struct ledger ledger_start(void);
/* SIGKILL and a new start. Returns the seconds until it answers. */
double ledger_restart(struct ledger *ledger);
void ledger_stop(struct ledger *ledger);
/* These work in its folder. The arguments of `allot` are separated by spaces. */
void ledger_write_file(const struct ledger *ledger, const char *name, const char *text);
void ledger_run_command(const struct ledger *ledger, const char *arguments);
struct entrant ledger_entrant(const struct ledger *ledger, bool socket_only,
                              struct features features);

/* These add a row to the table that targets_print gives at the end. */
void target_at_least(const char *measure, double target, double measured, const char *unit);
void target_below(const char *measure, double target, double measured, const char *unit);
void targets_print(void);
