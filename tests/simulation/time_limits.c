#include "time_limits.h"

#include <inttypes.h>

#include "faults.h"
#include "journal.h"
#include "process.h"

/* For work that is not a wait for the machine ID: measuring the counter, and short locks. */
#define GRACE_NS (100 * SLEET_MS_NS)

enum { POINTS_MAX = 200000 };

typedef struct {
    const task *caller; /* or NULL */
    const char *function;
    int64_t start_ns;
    int64_t limit_ns;
    int64_t waited_ns;
} timed_call;

/* A process may close while it maintains. */
static timed_call timed[2 * PROCESSES_MAX];

static bool is_under_way(const timed_call *made)
{
    return made->caller && !made->caller->ended;
}

static timed_call *own_call(void)
{
    for (size_t i = 0; i < SLEET_COUNT(timed); i++)
        if (timed[i].caller == this_task)
            return &timed[i];
    return NULL;
}

void time_limits_begin(const char *function, int64_t limit_ns)
{
    timed_call *made = timed;
    while (is_under_way(made))
        made++;
    *made = (timed_call){this_task, function, tasks_now_ns, limit_ns + GRACE_NS, 0};
    task_note_rest();
}

void time_limits_end(void)
{
    own_call()->caller = NULL;
}

void time_limits_count_point(void)
{
    REQUIRE(++this_task->points < POINTS_MAX, "limit: %s spins",
            own_call() ? own_call()->function : "a thread of the library");
}

void time_limits_count_wait(int64_t ns)
{
    timed_call *made = own_call();
    /* A shutdown waits for sleet_maintain, and so for the disk. */
    if (!made || (this_task->process->life->shuts_down && this_task->process->life->manual))
        return;
    made->waited_ns += ns;
    REQUIRE(made->waited_ns <= made->limit_ns, "limit: %s sleeps for %" PRId64 " ns",
            made->function, made->waited_ns);
}

void time_limits_look(void)
{
    for (const timed_call *made = timed; made < timed + SLEET_COUNT(timed); made++)
        REQUIRE(!is_under_way(made) ||
                    tasks_now_ns - sleet_max(made->start_ns, faults_last_delay_end_ns()) <=
                        made->limit_ns + GRACE_NS,
                "limit: %s of thread %d hangs", made->function, made->caller->number);
}
