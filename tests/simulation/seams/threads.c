/* In the place of core/keeper/thread.c, and of liburcu's registry of threads. */
#include "keeper/thread.h"

#include <stdlib.h>

#include "journal.h"
#include "process.h"

/* The keeper that the process has just asked a thread for. */
static sleet_keeper_thread *starting[PROCESSES_MAX];

static void keep(void)
{
    sleet_keeper_thread *thread = starting[process_number(this_task->process)];
    REQUIRE(sleet_reader_enrol(), "no room for a reader");
    while (!thread->stopping) {
        int64_t due_ns = sleet_keeper_step(thread->keeper);
        if (!thread->stopping)
            task_sleep(due_ns);
    }
}

int sleet_keeper_thread_start(sleet_keeper_thread *thread, sleet_keeper *keeper, int64_t cpu,
                              sleet_error *error)
{
    (void)cpu, (void)error;
    process *own = this_task->process;
    thread->keeper = keeper;
    starting[process_number(own)] = thread;
    own->life->keeper = task_start(own, scenario_draw_cpu(), keep);
    return 0;
}

void sleet_keeper_thread_stop(sleet_keeper_thread *thread)
{
    if (!thread->keeper)
        return;
    task *keeper = this_task->process->life->keeper;
    thread->stopping = 1;
    task_wake(keeper);
    task_join(keeper);
    thread->keeper = NULL;
}

void __wrap_urcu_bp_register_thread(void)
{
    if (this_task->reader)
        return;
    struct urcu_bp_reader *reader = aligned_alloc(_Alignof(struct urcu_bp_reader), sizeof *reader);
    REQUIRE(reader, "no room for a reader");
    memset(reader, 0, sizeof *reader);
    URCU_TLS(urcu_bp_reader) = this_task->reader = reader;
}
