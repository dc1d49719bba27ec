/* In the place of core/base/thread.c, and of libc's thread-specific data. */
#include "base/thread.h"

#include "journal.h"
#include "process.h"

static task *task_of(const sleet_thread *thread)
{
    return (task *)thread->id; /* NOLINT(performance-no-int-to-ptr) */
}

static void run(void)
{
    const sleet_thread *thread = this_task->context;
    thread->body(thread->context);
}

int sleet_thread_start(sleet_thread *thread, sleet_error *error)
{
    (void)error;
    task *fresh = task_start(this_task->process, scenario_draw_cpu(), run);
    fresh->context = thread;
    thread->id = (pthread_t)fresh;
    thread->stopping = 0;
    thread->running = true;
    return 0;
}

bool sleet_thread_nap(sleet_thread *thread, int64_t ns)
{
    task_note_rest();
    this_task->is_napping = true;
    if (!thread->stopping)
        task_sleep(ns);
    this_task->is_napping = false;
    return !thread->stopping;
}

void sleet_thread_stop(sleet_thread *thread)
{
    if (!thread->running)
        return;
    thread->stopping = 1;
    if (task_of(thread)->is_napping)
        task_wake(task_of(thread));
    task_join(task_of(thread));
    thread->running = false;
}

/* The library has one key. */
void *__wrap_pthread_getspecific(pthread_key_t key)
{
    (void)key;
    return this_task->specific;
}

int __wrap_pthread_setspecific(pthread_key_t key, const void *value)
{
    (void)key;
    this_task->specific = (void *)value;
    return 0;
}
