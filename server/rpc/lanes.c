#include "server/rpc/lanes.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Sealed, since a client that could shrink the file would make the daemon's next access fault. */
static void *map_sealed(const char *name, size_t bytes, int *fd)
{
    *fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (*fd < 0)
        return NULL;
    void *memory = MAP_FAILED;
    if (ftruncate(*fd, (off_t)bytes) == 0)
        memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);
    if (memory != MAP_FAILED &&
        fcntl(*fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        return memory;
    if (memory != MAP_FAILED)
        munmap(memory, bytes);
    close(*fd);
    return NULL;
}

static void ring(_Atomic uint32_t *word, uint32_t bits)
{
    ++*word;
    syscall(SYS_futex, word, FUTEX_WAKE_BITSET, INT_MAX, NULL, NULL, bits);
}

bool shared_bell_open(struct shared_bell *bell)
{
    *bell = (struct shared_bell){0};
    bell->word = map_sealed("allot-bell", sizeof *bell->word, &bell->fd);
    return bell->word != NULL;
}

void shared_bell_close(struct shared_bell *bell)
{
    if (!bell->word)
        return;
    munmap((void *)bell->word, sizeof *bell->word);
    close(bell->fd);
    bell->word = NULL;
}

void shared_bell_ring(struct shared_bell *bell)
{
    if (bell->due_bits)
        ring(bell->word, bell->due_bits);
    bell->due_bits = 0;
}

static unsigned take_least_used_bit(struct shared_bell *bell)
{
    unsigned least = 0;
    for (unsigned bit = 1; bit < sizeof bell->users / sizeof *bell->users; bit++)
        least = bell->users[bit] < bell->users[least] ? bit : least;
    bell->users[least]++;
    return least;
}

bool lane_host_open(struct lane_host *host, struct shared_bell *shared_bell)
{
    int doorbell_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (doorbell_fd < 0)
        return false;
    int memory_fd;
    struct lane_memory *memory = map_sealed("allot-lane", sizeof *memory, &memory_fd);
    if (!memory) {
        close(doorbell_fd);
        return false;
    }
    *host = (struct lane_host){
        .lane = lane_for_daemon(memory),
        .memory_fd = memory_fd,
        .doorbell_fd = doorbell_fd,
        .shared_bell = shared_bell,
        .bit = shared_bell ? take_least_used_bit(shared_bell) : 0,
    };
    memory->bell_bits = 1U << host->bit;
    return true;
}

void lane_host_close(struct lane_host *host)
{
    if (!host->lane.memory)
        return;
    munmap(host->lane.memory, sizeof *host->lane.memory);
    if (host->memory_fd >= 0)
        close(host->memory_fd);
    close(host->doorbell_fd);
    if (host->shared_bell)
        host->shared_bell->users[host->bit]--;
    *host = (struct lane_host){0};
}

bool lane_host_hand_over(struct lane_host *host, int socket_fd, struct buffer *welcome)
{
    int fds[LANE_FDS] = {host->memory_fd, host->doorbell_fd,
                         host->shared_bell ? host->shared_bell->fd : -1};
    size_t fd_bytes = sizeof(int) * (host->shared_bell ? LANE_FDS : LANE_FDS - 1);
    alignas(struct cmsghdr) char space[CMSG_SPACE(sizeof fds)] = {0};
    struct iovec bytes = {welcome->data + welcome->start, buffer_bytes(welcome)};
    struct msghdr message = {.msg_iov = &bytes,
                             .msg_iovlen = 1,
                             .msg_control = space,
                             .msg_controllen = CMSG_SPACE(fd_bytes)};
    struct cmsghdr *control = CMSG_FIRSTHDR(&message);
    control->cmsg_len = CMSG_LEN(fd_bytes);
    control->cmsg_level = SOL_SOCKET;
    control->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(control), fds, fd_bytes);

    ssize_t sent = sendmsg(socket_fd, &message, MSG_NOSIGNAL);
    /* With too many descriptors in transit, the client still gets its Welcome, and does without. */
    if (sent < 0)
        sent = send(socket_fd, bytes.iov_base, bytes.iov_len, MSG_NOSIGNAL);
    close(host->memory_fd);
    host->memory_fd = -1;
    buffer_consume(welcome, bytes.iov_len);
    return sent == (ssize_t)bytes.iov_len;
}

void lane_host_wake(struct lane_host *host, int socket_fd)
{
    if (!host->lane.owes_wake)
        return;
    host->lane.owes_wake = false;
    uint32_t sleep = host->lane.memory->sleep;
    if (sleep == LANE_ON_SOCKET)
        send(socket_fd, "", 1, MSG_NOSIGNAL);
    else if (sleep == LANE_ON_BELL && host->shared_bell)
        host->shared_bell->due_bits |= 1U << host->bit;
    else if (sleep == LANE_ON_BELL)
        ring(&host->lane.memory->bell, FUTEX_BITSET_MATCH_ANY);
}
