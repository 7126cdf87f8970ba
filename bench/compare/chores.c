#include "bench/compare/chores.h"

#include "bench/compare/heats.h"
#include "bench/compare/servers.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>

enum { GROWTH = 100, PATIENCE_MS = 10 * 60 * 1000, SHORT_TTL_MS = 3000, BYSTANDER_PAUSE_US = 1000 };

/* A fresh ledger with the pot "top", and what a chore keeps there. */
struct site {
    struct ledger ledger;
    struct allot *client;
    struct allot_result result;
    size_t count;
    struct allot_queue *queue;
    uint64_t blocking_hold;
};

static struct allot_options options_for(const struct site *site)
{
    return (struct allot_options){site->ledger.socket, "", "", .timeout_ms = PATIENCE_MS};
}

static const struct allot_result *call(struct site *site, struct allot_request request)
{
    if (!allot_call(site->client, &request, &site->result))
        bench_fail("%s", site->result.message);
    return &site->result;
}

/* Makes the request `count` times: in one pot, or if `spread` in a child of "top" for each. */
static void call_for_each(struct site *site, struct allot_request request, bool spread)
{
    static struct allot_request requests[DEPTH_MAX];
    static struct allot_result results[DEPTH_MAX];
    static char paths[DEPTH_MAX][32];
    for (size_t done = 0, batch; done < site->count; done += batch) {
        batch = MIN(site->count - done, DEPTH_MAX);
        for (size_t i = 0; i < batch; i++) {
            g_snprintf(paths[i], sizeof paths[i], "top/%zu", done + i);
            requests[i] = request;
            requests[i].pot = spread ? paths[i] : "top";
        }
        if (!allot_batch(site->client, requests, batch, results))
            bench_fail("a batch failed: %s", results[batch - 1].message);
    }
}

/* ---- What a chore starts from ---- */

#define ONE_TOKEN ALLOT_AMOUNTS({"tokens", 1})

static void add_pots(struct site *site)
{
    call_for_each(site,
                  (struct allot_request){ALLOT_CREATE, .settings = ALLOT_PAIRS({"max_cost", "1"})},
                  true);
}

static void add_holds(struct site *site)
{
    call_for_each(site, (struct allot_request){ALLOT_RESERVE, .amounts = ONE_TOKEN}, false);
}

static void add_charges(struct site *site)
{
    call(site, (struct allot_request){ALLOT_CREATE, .pot = "old"});
    call(site, (struct allot_request){ALLOT_RECORD, "old", .amounts = ONE_TOKEN});
    call_for_each(site, (struct allot_request){ALLOT_RECORD, .amounts = ONE_TOKEN}, false);
}

static void add_tokens(struct site *site)
{
    call_for_each(site, (struct allot_request){.operation = ALLOT_ISSUE_TOKEN}, false);
}

/* The daemon is stopped until all are overdue. */
static void let_time_run_out(struct site *site)
{
    kill(site->ledger.pid, SIGSTOP);
    g_usleep(SHORT_TTL_MS * 1000L);
}

static void add_overdue_holds(struct site *site)
{
    call_for_each(
        site, (struct allot_request){ALLOT_RESERVE, .amounts = ONE_TOKEN, .ttl_ms = SHORT_TTL_MS},
        false);
    let_time_run_out(site);
}

static void add_overdue_leases(struct site *site)
{
    struct allot_text ttl = allot_amount_show("time", SHORT_TTL_MS);
    const struct allot_pair *lease = ALLOT_PAIRS({"max_cost", "1"}, {"ttl", ttl.text});
    call_for_each(site, (struct allot_request){ALLOT_CREATE, .settings = lease}, true);
    let_time_run_out(site);
}

static void receive(struct site *site)
{
    while (!allot_queue_receive(site->queue, &site->result))
        g_poll(&(GPollFD){allot_queue_fd(site->queue), G_IO_IN, 0}, 1, -1);
    if (site->result.status != ALLOT_OK)
        bench_fail("%s", site->result.message);
}

/* Each waits, in a pot of its own, for the one token that "top" has room for. */
static void add_waiters(struct site *site)
{
    add_pots(site);
    call(site,
         (struct allot_request){ALLOT_SET, "top", .settings = ALLOT_PAIRS({"max_tokens", "1"})});
    site->blocking_hold =
        call(site, (struct allot_request){ALLOT_RESERVE, "top", .amounts = ONE_TOKEN})->hold;
    struct allot_options options = options_for(site);
    site->queue = allot_queue_open(&options);
    for (size_t i = 0; i < site->count; i++) {
        g_autofree char *pot = g_strdup_printf("top/%zu", i);
        allot_queue_send(site->queue,
                         &(struct allot_request){ALLOT_RESERVE, pot, .amounts = ONE_TOKEN,
                                                 .wait_ms = PATIENCE_MS});
    }
    allot_queue_send(site->queue, &(struct allot_request){.operation = ALLOT_PING});
    receive(site);
}

static void write_catalogue(struct site *site)
{
    g_autoptr(GString) text = g_string_new("{\"maker\": {\"id\": \"maker\", \"models\": {");
    for (size_t i = 0; i < site->count; i++)
        g_string_append_printf(text,
                               "%s\"model-%zu\": {\"cost\": {\"input\": 0.%zu, \"output\": 2}, "
                               "\"limit\": {\"context\": 128000, \"output\": 8192}}",
                               i ? ",\n" : "", i, i + 1);
    ledger_write_file(&site->ledger, "prices.json", g_string_append(text, "}}}")->str);
}

static void write_run_file(struct site *site)
{
    g_autoptr(GString) text =
        g_string_new("budget: {max_cost: 100}\nbudgets:\n  shared: {max_cost: 1}\nagents:\n");
    for (size_t i = 0; i < site->count; i++)
        g_string_append_printf(text, "  agent-%zu: {budgets: [shared]}\n", i);
    ledger_write_file(&site->ledger, "run.yaml", text->str);
}

/* ---- Chores that are no command ---- */

static void await_all_given_back(struct site *site)
{
    kill(site->ledger.pid, SIGCONT);
    for (bool out = true; out;) {
        const struct allot_pot *top =
            call(site, (struct allot_request){ALLOT_BALANCE, .pot = "top"})->pots;
        out = false;
        for (size_t i = 0; i < top->balance_count; i++)
            out |= top->balances[i].held > 0 || top->balances[i].allocated > 0;
    }
}

static void serve_waiters(struct site *site)
{
    uint64_t hold = site->blocking_hold;
    for (size_t i = 0; i < site->count; i++) {
        call(site, (struct allot_request){ALLOT_RELEASE, .hold = hold});
        receive(site);
        hold = site->result.hold;
    }
}

static const struct chore {
    const char *name;
    size_t large;
    void (*prepare)(struct site *site);
    const char *command;
    void (*run)(struct site *site); /* Instead of a command. */
} chores[] = {
    {"Create N pots, in batches", 100000, .run = add_pots},
    {"`allot status` of N pots", 100000, add_pots, .command = "status top"},
    {"The same as JSON", 100000, add_pots, .command = "status top --json"},
    {"`allot close` of N pots", 100000, add_pots, .command = "close top"},
    {"N leases end at once", 100000, add_overdue_leases, .run = await_all_given_back},
    {"`allot holds` of N holds", 100000, add_holds, .command = "holds"},
    {"N holds expire at once", 100000, add_overdue_holds, .run = await_all_given_back},
    {"N waiters are served one by one", 10000, add_waiters, .run = serve_waiters},
    {"`allot tokens` of N tokens", 100000, add_tokens, .command = "tokens"},
    {"`allot log` of N entries", 1000000, add_charges, .command = "log"},
    {"The latest 20 of them", 1000000, add_charges, .command = "log -n 20"},
    {"The log of a pot last used N entries ago", 1000000, add_charges, .command = "log old"},
    {"`allot verify` of N entries", 1000000, add_charges, .command = "verify"},
    {"`allot backup` of N entries", 1000000, add_charges, .command = "backup copy"},
    {"`allot rates import` of N models", 10000, write_catalogue,
     .command = "rates import prices.json"},
    {"`allot apply` of N agents", 10000, write_run_file, .command = "apply run.yaml run"},
};

/* ---- Timing ---- */

/* Reserves elsewhere in the ledger, now and then, and notes its longest wait. */
static pid_t start_bystander(struct site *site, volatile gint64 *longest_us)
{
    *longest_us = 0;
    pid_t pid = bench_fork();
    if (pid != 0)
        return pid;
    for (;; g_usleep(BYSTANDER_PAUSE_US)) {
        gint64 started_us = g_get_monotonic_time();
        call(site, (struct allot_request){ALLOT_RESERVE, .pot = "bystander"});
        gint64 waited_us = g_get_monotonic_time() - started_us;
        *longest_us = MAX(*longest_us, waited_us);
    }
}

struct timing {
    double ms, bystander_ms;
};

static struct timing time_chore(const struct chore *chore, size_t count, gint64 *shared_us)
{
    struct site site = {.ledger = ledger_start(), .count = count};
    struct allot_options options = options_for(&site);
    site.client = allot_open(&options);
    call(&site, (struct allot_request){ALLOT_CREATE, .pot = "top"});
    call(&site, (struct allot_request){ALLOT_CREATE, .pot = "bystander"});
    if (chore->prepare)
        chore->prepare(&site);

    pid_t bystander = start_bystander(&site, shared_us);
    gint64 started_us = g_get_monotonic_time();
    if (chore->run)
        chore->run(&site);
    else
        ledger_run_command(&site.ledger, chore->command);
    gint64 took_us = g_get_monotonic_time() - started_us;
    g_usleep(10L * BYSTANDER_PAUSE_US); /* For the reply that it is waiting for. */
    server_end(bystander, SIGKILL);

    allot_queue_close(site.queue);
    allot_result_clear(&site.result);
    allot_close(site.client);
    ledger_stop(&site.ledger);
    return (struct timing){(double)took_us / 1000, (double)*shared_us / 1000};
}

void chores_run(void)
{
    gint64 *shared_us = bench_shared_memory(sizeof *shared_us);
    puts("\n| Chore | N | ms | ms at N / 100 | Longest wait of a reserve meanwhile, ms "
         "|\n|---|--:|--:|--:|--:|");
    for (const struct chore *chore = chores; chore < chores + G_N_ELEMENTS(chores); chore++) {
        struct timing small = time_chore(chore, chore->large / GROWTH, shared_us);
        struct timing large = time_chore(chore, chore->large, shared_us);
        printf("| %s | %s | %.0f | %.1f | %.0f |\n", chore->name,
               allot_amount_show("calls", (int64_t)chore->large).text, large.ms, small.ms,
               large.bystander_ms);
    }
    munmap(shared_us, sizeof *shared_us);
}
