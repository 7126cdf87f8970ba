/* Worker processes that race to reserve and reconcile against some ledger, and what they measured.
 * The pots are one root, 8 teams below it, and the leaves dealt out among the teams. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { TEAMS = 8, LEAVES = 64, DEPTH_MAX = 1024, WORKERS_MAX = 4096 };

/* A limit that no race reaches, and that Lua's numbers still hold exactly. */
#define PLENTY INT64_C(1000000000000000)

struct rules {
    unsigned workers;
    double seconds;
    unsigned depth;          /* Requests that each worker keeps in flight. */
    unsigned leaves;         /* That the workers choose among. */
    int64_t limit;           /* Of every pot. */
    int64_t amount, actual;  /* Reserved, and then used. */
    unsigned greedy_percent; /* Of reserves ask for more than the limit. */
    bool until_refused;      /* A worker's first refusal ends its race. */
};

/* The workload that all the others vary. */
struct rules usual_rules(unsigned workers, double seconds);
/* A pot of one dollar, which the workers take a tenth of a cent at a time. */
struct rules last_dollar_rules(unsigned workers, double seconds);

struct cycle {
    unsigned leaf;
    int64_t amount, actual;
    uint64_t hold; /* Unique as it is given. A ledger that names its own holds replaces it. */
    bool granted;
};

/* A ledger under test. Its functions stop the process through bench_fail if anything goes wrong. */
struct contender {
    unsigned operations_per_step; /* In one reserve or reconcile. 0 means 1. */
    /* In the parent: makes fresh pots, and afterwards reads the root's spend. */
    void (*prepare)(struct contender *self, const struct rules *rules);
    int64_t (*spent)(struct contender *self, const struct rules *rules);
    /* In each worker, on its own copy of the contender. */
    void (*join)(struct contender *self, const struct rules *rules);
    void (*reserve)(struct contender *self, struct cycle *cycles, size_t count);
    void (*reconcile)(struct contender *self, struct cycle *cycles, size_t count);
};

struct score {
    uint64_t operations, refusals;
    double seconds, per_second;
    double p50_us, p99_us, p999_us;
    double
        fairness;  /* Jain's index of the workers' operations: 1 is even, 1/N is one taking all. */
    int64_t told;  /* What the workers were told they had spent. */
    int64_t spent; /* What the books say. */
};

struct score race_run(struct contender *contender, const struct rules *rules);

/* Prints the message and exits. */
void bench_fail(const char *format, ...) G_GNUC_PRINTF(1, 2) G_GNUC_NORETURN;
/* A child that dies with its parent. */
pid_t bench_fork(void);
/* Zeroed memory that later children share, for munmap. */
void *bench_shared_memory(size_t bytes);
