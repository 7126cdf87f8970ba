/* What the machine allows: a server that keeps no ledger and reads no request. It waits for its
 * workers, syncs one block, and wakes them all with one call. */
#include "bench/compare/servers.h"

#include "server/store/disk.h"

#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LOG_BLOCKS = 1024, STRAGGLER_NS = 1000 * 1000 };

/* Shared by all the processes. Requests are counted, and answered in that order. */
struct counts {
    _Atomic uint32_t asked, answered, workers;
    _Atomic bool idle; /* The server sleeps until it is woken. */
    _Atomic int64_t spent;
};

static struct counts *counts;

static bool sleep_on(_Atomic uint32_t *word, uint32_t value, const struct timespec *timeout)
{
    return syscall(SYS_futex, word, FUTEX_WAIT, value, timeout) == 0 || *word != value;
}

static void wake_all(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, G_MAXINT);
}

static void ask(void)
{
    uint32_t ticket = ++counts->asked;
    if (ticket - counts->answered >= counts->workers || atomic_exchange(&counts->idle, false))
        wake_all(&counts->asked);
    for (uint32_t answered; (answered = counts->answered) < ticket;)
        sleep_on(&counts->answered, answered, NULL);
}

/* Workers leave a race one by one, so it cannot wait for all of them for ever. */
static uint32_t await_workers(void)
{
    uint32_t asked;
    while ((asked = counts->asked) - counts->answered < counts->workers &&
           sleep_on(&counts->asked, asked, &(struct timespec){.tv_nsec = STRAGGLER_NS}))
        continue;
    return asked;
}

static void G_GNUC_NORETURN serve(int log, const void *block)
{
    for (uint64_t at = 0;;) {
        uint32_t asked = await_workers();
        if (asked == counts->answered) {
            counts->idle = true;
            sleep_on(&counts->asked, asked, NULL);
            continue;
        }
        if (disk_write(log, at++ % LOG_BLOCKS, block, 1) != 0 || disk_sync(log) != 0)
            bench_fail("cannot write the empty server's log");
        counts->answered = asked;
        wake_all(&counts->answered);
    }
}

static void start_server(void)
{
    counts = bench_shared_memory(sizeof *counts);
    counts->workers = 1;
    g_autofree char *folder = scratch_folder("ceiling", NULL);
    g_autofree char *path = g_build_filename(folder, "log", NULL);
    void *zeros = disk_buffer(LOG_BLOCKS);
    int log;
    if (disk_open(path, true, &log) != 0 || disk_write(log, 0, zeros, LOG_BLOCKS) != 0 ||
        disk_sync(log) != 0)
        bench_fail("cannot make %s", path);
    if (bench_fork() == 0)
        serve(log, zeros);
    close(log);
    g_aligned_free(zeros);
}

/* ---- As a contender ---- */

static void prepare(struct contender *self, const struct rules *rules)
{
    (void)self;
    counts->workers = rules->workers;
}

static int64_t spent(struct contender *self, const struct rules *rules)
{
    (void)self, (void)rules;
    return counts->spent;
}

static void join(struct contender *self, const struct rules *rules)
{
    (void)self, (void)rules;
}

static void reserve(struct contender *self, struct cycle *cycles, size_t count)
{
    (void)self;
    ask();
    for (size_t i = 0; i < count; i++)
        cycles[i].granted = true;
}

static void reconcile(struct contender *self, struct cycle *cycles, size_t count)
{
    (void)self;
    for (size_t i = 0; i < count; i++)
        counts->spent += cycles[i].actual;
    ask();
}

struct contender *empty_server(void)
{
    static struct contender contender = {1, prepare, spent, join, reserve, reconcile};
    if (!counts)
        start_server();
    return &contender;
}
