#include "base/affinity.h"

#include <errno.h>
#include <unistd.h>

#include "base/common.h"
#include "base/cpu_list.h"
#include "base/fork.h"

/* Forks are held while these change. The lists of CPUs are read when a thread starts, since the
 * program may be unable to open a file by the time that it pins one. */
static sleet_cpus pinned, isolated, allowed;
static pthread_t own_threads[64]; /* two for each generator that can be open */
static size_t own_count;
static pid_t own_pid;

static void forget_parents_threads(void)
{
    own_count = 0;
}

/* Not every fork runs handlers, and a child in a new namespace may have its parent's PID. */
static void notice_fork(void)
{
    static sleet_fork_handler handler = {.in_child = forget_parents_threads};
    sleet_watch_forks(&handler);
    if (own_pid != getpid())
        forget_parents_threads();
    own_pid = getpid();
}

/* `effective` is the part of `mask` that the kernel would grant. */
static bool move_to(pthread_t thread, const sleet_cpus *mask, const sleet_cpus *effective)
{
    sleet_cpus current;
    if (pthread_getaffinity_np(thread, sizeof current.parts, current.parts) == 0 &&
        CPU_EQUAL_S(sizeof current.parts, current.parts, effective->parts))
        return true;
    errno = pthread_setaffinity_np(thread, sizeof mask->parts, mask->parts);
    return errno == 0;
}

static bool move_to_one(pthread_t thread, unsigned cpu)
{
    sleet_cpus mask = {0};
    CPU_SET_S(cpu, sizeof mask.parts, mask.parts); /* sets none if out of range: then EINVAL */
    return move_to(thread, &mask, &mask);
}

/* The mask names all other CPUs: the kernel cuts it down to the cgroup's, whenever those change. */
static bool keep_off(pthread_t thread, const sleet_cpus *unwanted)
{
    sleet_cpus mask, effective;
    memset(&mask, 0xff, sizeof mask);
    CPU_XOR_S(sizeof mask.parts, mask.parts, mask.parts, unwanted->parts);
    CPU_AND_S(sizeof mask.parts, effective.parts, mask.parts, allowed.parts);
    return CPU_COUNT_S(sizeof mask.parts, effective.parts) && move_to(thread, &mask, &effective);
}

static void move_out_of_the_way(pthread_t thread)
{
    sleet_cpus both, none = {0};
    CPU_OR_S(sizeof both.parts, both.parts, pinned.parts, isolated.parts);
    if (!keep_off(thread, &both) && !keep_off(thread, &pinned) && !keep_off(thread, &isolated))
        keep_off(thread, &none);
}

bool sleet_move_to_cpu(unsigned cpu)
{
    if (!move_to_one(pthread_self(), cpu))
        return false;
    sleet_hold_forks();
    notice_fork();
    bool is_new = !sleet_has_cpu(&pinned, (int)cpu);
    sleet_add_cpu(&pinned, (int)cpu);
    for (size_t i = 0; is_new && i < own_count; i++)
        move_out_of_the_way(own_threads[i]);
    sleet_allow_forks();
    return true;
}

bool sleet_place_own_thread(pthread_t thread, long cpu)
{
    if (cpu >= 0)
        return move_to_one(thread, (unsigned)cpu);
    allowed = sleet_online_cpus(false);
    sleet_read_cpu_list("/sys/devices/system/cpu/isolated", &isolated);
    sleet_read_cpu_list("/sys/devices/system/cpu/nohz_full", &isolated);
    move_out_of_the_way(thread);
    notice_fork();
    if (own_count < SLEET_COUNT(own_threads))
        own_threads[own_count++] = thread;
    return true;
}

void sleet_forget_own_thread(pthread_t thread)
{
    notice_fork();
    for (size_t i = 0; i < own_count; i++)
        if (pthread_equal(own_threads[i], thread))
            own_threads[i] = own_threads[--own_count];
}
