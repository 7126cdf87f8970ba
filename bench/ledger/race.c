#include "bench/ledger/race.h"

#include "proto/clock.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Latencies are counted in 64 steps for each doubling, so a percentile is within 1%. */
enum { STEP_BITS = 6, STEPS = 1 << STEP_BITS, BUCKETS = 40 * STEPS };

struct tally {
    uint64_t operations, refusals;
    int64_t told, ended_ns;
    uint32_t latencies[BUCKETS];
};

/* Shared by all the processes. */
struct board {
    int64_t ends_ns;
    struct tally tallies[];
};

static bool is_child;

void bench_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, message);
    if (is_child)
        _exit(EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

pid_t bench_fork(void)
{
    fflush(NULL);
    pid_t pid = fork();
    if (pid < 0)
        bench_fail("cannot start a process: %s", g_strerror(errno));
    if (pid == 0) {
        is_child = true;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    }
    return pid;
}

void *bench_shared_memory(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        bench_fail("cannot map memory: %s", g_strerror(errno));
    return memory;
}

struct rules usual_rules(unsigned workers, double seconds)
{
    return (struct rules){workers,         seconds,        .depth = 1,   .leaves = LEAVES,
                          .limit = PLENTY, .amount = 1000, .actual = 700};
}

struct rules last_dollar_rules(unsigned workers, double seconds)
{
    return (struct rules){workers,
                          seconds,
                          .depth = 1,
                          .leaves = LEAVES,
                          .limit = 1000000000,
                          .amount = 1000000,
                          .actual = 1000000,
                          .until_refused = true};
}

/* ---- Latencies ---- */

static unsigned bucket_of(uint64_t ns)
{
    unsigned shift = g_bit_storage(ns >> STEP_BITS | 1) - 1;
    return MIN(shift * STEPS + (ns >> shift), BUCKETS - 1);
}

static double middle_us(unsigned bucket)
{
    unsigned shift = bucket < STEPS ? 0 : bucket / STEPS - 1;
    return (bucket - shift * STEPS + 0.5) * (double)(UINT64_C(1) << shift) / 1000;
}

static double percentile_us(const uint64_t *latencies, uint64_t total, double share)
{
    uint64_t seen = 0;
    for (unsigned bucket = 0; bucket < BUCKETS; bucket++) {
        seen += latencies[bucket];
        if (seen > 0 && (double)seen >= share * (double)total)
            return middle_us(bucket);
    }
    return 0;
}

/* ---- A worker ---- */

struct worker {
    struct contender *contender;
    const struct rules *rules;
    struct tally *tally;
    GRand *random;
    uint64_t next_hold;
    int64_t now_ns;
};

static void count_step(struct worker *worker, size_t requests)
{
    int64_t started_ns = worker->now_ns;
    worker->now_ns = clock_ns(CLOCK_MONOTONIC);
    unsigned each = MAX(worker->contender->operations_per_step, 1);
    worker->tally->operations += requests * each;
    worker->tally->latencies[bucket_of((worker->now_ns - started_ns) / each)] += requests * each;
}

static struct cycle next_cycle(struct worker *worker)
{
    const struct rules *rules = worker->rules;
    bool greedy = g_rand_int(worker->random) % 100 < rules->greedy_percent;
    return (struct cycle){
        .leaf = g_rand_int(worker->random) % rules->leaves,
        .amount = greedy ? rules->limit + 1 : rules->amount,
        .actual = rules->actual,
        .hold = ++worker->next_hold,
    };
}

/* Returns whether all were granted. */
static bool run_cycles(struct worker *worker, struct cycle *cycles)
{
    size_t count = worker->rules->depth, granted = 0;
    for (size_t i = 0; i < count; i++)
        cycles[i] = next_cycle(worker);
    worker->contender->reserve(worker->contender, cycles, count);
    count_step(worker, count);

    for (size_t i = 0; i < count; i++) {
        if (cycles[i].granted) {
            worker->tally->told += cycles[i].actual;
            cycles[granted++] = cycles[i];
        }
    }
    worker->tally->refusals += count - granted;
    if (granted > 0) {
        worker->contender->reconcile(worker->contender, cycles, granted);
        count_step(worker, granted);
    }
    return granted == count;
}

/* Returns when every other process has closed its writing end. */
static void pass_gate(const int gate[2])
{
    char nothing;
    close(gate[1]);
    while (read(gate[0], &nothing, 1) < 0 && errno == EINTR)
        continue;
    close(gate[0]);
}

static void G_GNUC_NORETURN work(struct worker *worker, const struct board *board,
                                 const int joined[2], const int go[2])
{
    static struct cycle cycles[DEPTH_MAX];
    worker->contender->join(worker->contender, worker->rules);
    close(joined[1]);
    pass_gate(go);
    worker->now_ns = clock_ns(CLOCK_MONOTONIC);
    while (worker->now_ns < board->ends_ns) {
        if (!run_cycles(worker, cycles) && worker->rules->until_refused)
            break;
    }
    worker->tally->ended_ns = worker->now_ns;
    _exit(EXIT_SUCCESS);
}

/* ---- The race ---- */

static struct score add_up(const struct board *board, unsigned workers, int64_t started_ns)
{
    struct score score = {0};
    uint64_t latencies[BUCKETS] = {0};
    double squares = 0;
    for (const struct tally *tally = board->tallies; tally < board->tallies + workers; tally++) {
        score.operations += tally->operations;
        score.refusals += tally->refusals;
        score.told += tally->told;
        score.seconds = MAX(score.seconds, (double)(tally->ended_ns - started_ns) / 1e9);
        squares += (double)tally->operations * (double)tally->operations;
        for (unsigned bucket = 0; bucket < BUCKETS; bucket++)
            latencies[bucket] += tally->latencies[bucket];
    }
    if (score.operations == 0)
        bench_fail("the race ended before any worker had started; give it more time");
    double operations = (double)score.operations;
    score.per_second = operations / score.seconds;
    score.fairness = operations * operations / (workers * squares);
    score.p50_us = percentile_us(latencies, score.operations, 0.5);
    score.p99_us = percentile_us(latencies, score.operations, 0.99);
    score.p999_us = percentile_us(latencies, score.operations, 0.999);
    return score;
}

static void await_workers(const pid_t *pids, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        int status;
        if (waitpid(pids[i], &status, 0) != pids[i] || status != 0)
            bench_fail("a worker failed");
    }
}

struct score race_run(struct contender *contender, const struct rules *rules)
{
    contender->prepare(contender, rules);
    int64_t spent_before = contender->spent(contender, rules);
    size_t bytes = sizeof(struct board) + rules->workers * sizeof(struct tally);
    struct board *board = bench_shared_memory(bytes);
    int joined[2], go[2];
    if (pipe(joined) != 0 || pipe(go) != 0)
        bench_fail("cannot set up the race: %s", g_strerror(errno));

    pid_t pids[WORKERS_MAX];
    for (unsigned i = 0; i < rules->workers; i++) {
        if ((pids[i] = bench_fork()) == 0)
            work(&(struct worker){contender, rules, &board->tallies[i], g_rand_new_with_seed(i),
                                  .next_hold = (uint64_t)i << 32},
                 board, joined, go);
    }
    pass_gate(joined);
    int64_t started_ns = clock_ns(CLOCK_MONOTONIC);
    board->ends_ns = started_ns + (int64_t)(rules->seconds * 1e9);
    pass_gate(go);
    await_workers(pids, rules->workers);

    struct score score = add_up(board, rules->workers, started_ns);
    score.spent = contender->spent(contender, rules) - spent_before;
    munmap(board, bytes);
    return score;
}
