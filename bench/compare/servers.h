/* The servers under comparison, in one scratch folder. All of it goes when the program ends. */
#pragma once

#include "bench/ledger/race.h"

/* Makes the scratch folder inside `parent`, whose disk is the one that gets measured. */
void scratch_open(const char *parent);
/* A new folder in it, for g_free. `user` is who owns it if this program runs as root, or NULL. */
char *scratch_folder(const char *name, const char *user);

/* Runs in `folder`, as its owner, with the output going to a file there. */
pid_t server_start(const char *const *argv, const char *folder);
/* Sends the signal, unless it is 0, and waits. Returns whether it exited with 0. */
bool server_end(pid_t pid, int signal_number);
/* Tries `answers` until it is true. */
void server_await(pid_t pid, const char *folder, bool (*answers)(void *context), void *context);

double server_cpu_seconds(pid_t pid);
double server_heap_megabytes(pid_t pid);

/* The rivals. Each is started on first use. */
struct contender *redis_always(void);
struct contender *redis_everysec(void);
/* Reads a counter, and adds to it afterwards if there was room. */
struct contender *redis_naive(void);
struct contender *sqlite_full(void);
struct contender *postgres_synchronous(void);
/* No rival, but a ceiling for all: it only syncs and wakes its workers. */
struct contender *empty_server(void);

/* The rows of a leaf's pots, root first. */
static inline void pot_rows(unsigned leaf, unsigned rows[3])
{
    rows[0] = 0;
    rows[1] = 1 + leaf % TEAMS;
    rows[2] = 1 + TEAMS + leaf;
}

static inline unsigned pot_row_count(const struct rules *rules)
{
    return 1 + TEAMS + rules->leaves;
}
