#include "tasks.h"

#include <sanitizer/common_interface_defs.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "journal.h"

/* Present only under AddressSanitizer, which must be told of each change of stack. */
#pragma weak __sanitizer_start_switch_fiber
#pragma weak __sanitizer_finish_switch_fiber

enum { TASKS_MAX = 1024, STACK_SIZE = 256 * 1024 };
#define NEVER (INT64_MAX / 2)

int64_t tasks_now_ns;
task *this_task;

static task *living[TASKS_MAX];
static int living_count;

/* The stack of a task that has ended stays: the library's list of open files may lead into it. */
static void end(task *ending)
{
    int index = 0;
    while (living[index] != ending)
        index++;
    living[index] = living[--living_count];
    ending->ended = true;
    if (ending->joiner)
        task_wake(ending->joiner);
}

static void swap_thread_locals(task *from, const task *to)
{
    if (from)
        memcpy(from->caches, sleet_caches_1, sizeof from->caches);
    memcpy(sleet_caches_1, to->caches, sizeof to->caches);
}

/* Jumps, because swapcontext makes a system call each time. */
static void jump(task *from, task *to)
{
    void *sanitizer_stack = NULL;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(&sanitizer_stack, to->stack, STACK_SIZE);
    if (from) {
        if (sigsetjmp(from->resume, 0) != 0) {
            if (__sanitizer_finish_switch_fiber)
                __sanitizer_finish_switch_fiber(sanitizer_stack, NULL, NULL);
            return;
        }
    }
    if (to->started)
        siglongjmp(to->resume, 1);
    to->started = true;
    setcontext(&to->start);
}

static __attribute__((noinline)) task *first_due(void)
{
    task *first = living[0];
    for (int i = 1; i < living_count; i++)
        if (living[i]->due_ns < first->due_ns)
            first = living[i];
    return first;
}

static void run_next(void)
{
    task *from = this_task, *to = first_due();
    REQUIRE(to->due_ns < NEVER, "every thread waits for another");
    tasks_now_ns = sleet_max(tasks_now_ns, to->due_ns);
    if (to == from)
        return;
    swap_thread_locals(from, to);
    this_task = to;
    jump(from, to);
}

static void enter(void)
{
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(NULL, NULL, NULL);
    this_task->run();
    end(this_task);
    run_next();
}

static void prepare_context(task *fresh)
{
    getcontext(&fresh->start);
    fresh->start.uc_stack = (stack_t){.ss_sp = fresh->stack, .ss_size = STACK_SIZE};
    makecontext(&fresh->start, enter, 0);
}

task *task_start(struct process *process, uint32_t cpu, void (*run)(void))
{
    static int started_count;
    task *fresh = malloc(sizeof *fresh);
    char *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    REQUIRE(fresh && stack != MAP_FAILED && living_count < TASKS_MAX, "no room for a thread");
    *fresh = (task){
        .number = started_count++,
        .process = process,
        .cpu = cpu,
        .run = run,
        .due_ns = tasks_now_ns,
        .stack = stack,
    };
    prepare_context(fresh);
    return living[living_count++] = fresh;
}

_Noreturn void tasks_run(void)
{
    run_next();
    abort();
}

void task_sleep(int64_t ns)
{
    this_task->due_ns = tasks_now_ns + ns;
    run_next();
}

void task_wake(task *sleeper)
{
    sleeper->due_ns = sleet_min(sleeper->due_ns, tasks_now_ns);
}

void task_join(task *other)
{
    other->joiner = this_task;
    while (!other->ended)
        task_sleep(NEVER);
}

void task_note_rest(void)
{
    this_task->rests++;
    this_task->points = 0;
}

void tasks_kill(const struct process *process)
{
    for (int i = living_count; i-- > 0;)
        if (living[i]->process == process)
            end(living[i]);
}

void tasks_freeze(const struct process *process, int64_t ns)
{
    for (int i = 0; i < living_count; i++)
        if (living[i]->process == process)
            living[i]->due_ns = sleet_max(living[i]->due_ns, tasks_now_ns + ns);
}

void task_heed(void)
{
    if (this_task->ended || this_task->due_ns > tasks_now_ns)
        run_next();
}

void tasks_suspend(int64_t ns)
{
    tasks_now_ns += ns;
    for (int i = 0; i < living_count; i++)
        living[i]->due_ns += ns;
}
