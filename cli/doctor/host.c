/* The host's clock and CPUs. */
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/timex.h>
#include <time.h>

#include "common/arguments.h"
#include "doctor.h"

enum { LIST_SIZE = 8192, CPU_NUMBER_MAX = 1 << 20 };

/* The kernel adds 500 us to the bound each second, however good the clock. So a limit below that
 * can be met only between an update by the time daemon and the next full second. */
doctor_time doctor_read_time(int64_t limit_ns)
{
    enum { LOOKS = 200, PAUSE_NS = 10000000 };
    doctor_time best = {.max_error_us = INT64_MAX};
    for (int look = 1;; look++) {
        struct timex clock = {.modes = 0}; /* only reads */
        int state = adjtimex(&clock);
        if (state < 0)
            return (doctor_time){.error = errno};
        if (clock.maxerror < best.max_error_us || state == TIME_ERROR)
            best = (doctor_time){0, state != TIME_ERROR, clock.maxerror, clock.esterror};
        if (!limit_ns || !best.synchronised || best.max_error_us <= limit_ns / 1000 ||
            look == LOOKS)
            return best;
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    }
}

static void read_list(const char *directory, const char *name, char list[LIST_SIZE])
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    FILE *file = fopen(path, "re");
    if (!file || !fgets(list, LIST_SIZE, file))
        *list = '\0';
    if (file)
        fclose(file);
}

/* How many CPUs of a list such as "2,8-11" lie from `lowest` to `highest`. The kernel writes an
 * empty one as "" or "(null)". */
static int64_t count_between(const char *list, int64_t lowest, int64_t highest)
{
    int64_t count = 0;
    for (char *end; *list >= '0' && *list <= '9'; list = end + (*end == ',')) {
        int64_t first = strtoll(list, &end, 10);
        int64_t last = *end == '-' ? strtoll(end + 1, &end, 10) : first;
        first = first > lowest ? first : lowest;
        last = last < highest ? last : highest;
        count += first <= last ? last - first + 1 : 0;
    }
    return count;
}

doctor_isolation doctor_read_isolation(const sleet *gen, const char *directory)
{
    char isolated[LIST_SIZE], tickless[LIST_SIZE];
    read_list(directory, "isolated", isolated);
    read_list(directory, "nohz_full", tickless);

    doctor_isolation found = {.isolated = count_between(isolated, 0, CPU_NUMBER_MAX)};
    const sleet_lane *lane;
    for (size_t i = 0; (lane = sleet_lane_at(gen, i)); i++) {
        if (!count_between(isolated, lane->cpu, lane->cpu))
            continue;
        found.served++;
        found.tickless += count_between(tickless, lane->cpu, lane->cpu);
    }
    return found;
}

/* Do all CPUs stamp the same time?
 *
 * An ID minted between two readings of the wall clock bounds that CPU's offset from both sides, and
 * the IDs on either side of a tick's edge close the bounds to microseconds. Preemption only widens
 * them, so a busy host can hide a fault but never invents one. */

enum { MS_NS = 1000000, SEQUENCE_BITS = 21, EDGES = 3, SAMPLES_MAX = 1000000 };

typedef struct {
    int64_t lowest_ns;
    int64_t highest_ns;
} bounds;

typedef struct {
    sleet *gen;
    int64_t (*wall_ns)(void);
    doctor_agreement result;
} comparison;

static bool bound_offset(const comparison *task, bounds *offset)
{
    *offset = (bounds){INT64_MIN, INT64_MAX};
    int64_t last_ns = 0;
    for (int samples = 0, ticks = 0; ticks <= EDGES && samples < SAMPLES_MAX; samples++) {
        int64_t before_ns = task->wall_ns();
        int64_t id = sleet_next(task->gen);
        int64_t after_ns = task->wall_ns();
        if (id < 0)
            return false;
        int64_t tick_ns = (id >> SEQUENCE_BITS) * MS_NS;
        ticks += tick_ns != last_ns;
        last_ns = tick_ns;
        if (tick_ns - after_ns > offset->lowest_ns)
            offset->lowest_ns = tick_ns - after_ns;
        if (tick_ns + MS_NS - before_ns < offset->highest_ns)
            offset->highest_ns = tick_ns + MS_NS - before_ns;
    }
    return true;
}

static void *visit_cpus(void *argument)
{
    comparison *task = argument;
    doctor_agreement *result = &task->result;
    bounds shared = {INT64_MIN, INT64_MAX};
    const sleet_lane *lane;
    for (size_t i = 0; (lane = sleet_lane_at(task->gen, i)); i++) {
        bounds offset;
        if (sleet_pin(task->gen, (unsigned)lane->cpu) != 0 || !bound_offset(task, &offset))
            continue;
        result->compared++;
        if (offset.lowest_ns > shared.lowest_ns) {
            shared.lowest_ns = offset.lowest_ns;
            result->ahead_cpu = lane->cpu;
        }
        if (offset.highest_ns < shared.highest_ns) {
            shared.highest_ns = offset.highest_ns;
            result->behind_cpu = lane->cpu;
        }
    }
    if (shared.lowest_ns > shared.highest_ns)
        result->apart_ns = shared.lowest_ns - shared.highest_ns;
    return NULL;
}

doctor_agreement doctor_compare_cpus(const char *options, int64_t (*wall_ns)(void))
{
    /* These IDs go nowhere. The sequence is wide so that no call waits for a tick. */
    char all[CLI_OPTIONS_SIZE + 128];
    snprintf(all, sizeof all, "%s registry=none layout=time:42,sequence:%d epoch=0", options,
             SEQUENCE_BITS);
    comparison task = {.wall_ns = wall_ns};
    sleet_error error;
    task.gen = sleet_open(all, &error);
    if (!task.gen)
        return (doctor_agreement){.error = error};

    /* On a thread of its own, whose pinning ends with it. */
    pthread_t thread;
    if (pthread_create(&thread, NULL, visit_cpus, &task) == 0)
        pthread_join(thread, NULL);
    else
        task.result.error = (sleet_error){SLEET_EIO, "cannot start a thread"};
    sleet_close(task.gen);
    return task.result;
}
