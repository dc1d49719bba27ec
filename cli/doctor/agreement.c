/* Do all CPUs stamp the same time?
 *
 * An ID minted between two readings of the wall clock bounds that CPU's offset from both sides, and
 * the IDs on either side of a tick's edge close the bounds to microseconds. Preemption only widens
 * them, so a busy host can hide a fault but never invents one. */
#include <pthread.h>
#include <stdio.h>

#include "common/arguments.h"
#include "facts.h"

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
