#include "keeper/thread.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/affinity.h"
#include "base/error.h"

typedef struct {
    sleet_keeper_thread *thread;
    int64_t cpu;
    sleet_error error;
    sem_t started;
} launch;

static void settle(launch *start)
{
    pthread_setname_np(pthread_self(), "sleet-keeper");
    if (start->cpu == SLEET_AUTO)
        sleet_move_to_housekeeping(); /* where moving is forbidden, it works where it is */
    else if (!sleet_move_to_cpu((unsigned)start->cpu))
        sleet_set_error(&start->error, SLEET_EINVAL,
                        "keeper=%" PRId64
                        ": expected a CPU that this process may be pinned to (%s)",
                        start->cpu, strerror(errno));
    if (!sleet_reader_enrol())
        sleet_set_errno(&start->error, "allocate", "the keeper's record");
}

static void *run(void *argument)
{
    launch *start = argument;
    sleet_keeper_thread *thread = start->thread;
    settle(start);
    bool fit = start->error.code == 0;
    sem_post(&start->started); /* `start` is gone after this */

    while (fit && !atomic_load(&thread->stopping)) {
        /* A relative wait: no step of any clock can stretch it. */
        int64_t ns = sleet_keeper_step(thread->keeper);
        struct timespec wait = {ns / SLEET_SECOND_NS, ns % SLEET_SECOND_NS};
        syscall(SYS_futex, &thread->stopping, FUTEX_WAIT_PRIVATE, 0, &wait, NULL, 0);
    }
    return NULL;
}

/* With the ordinary scheduling policy, whatever the opener's, and with every signal blocked. */
static int create(launch *start)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
    pthread_attr_setschedpolicy(&attributes, SCHED_OTHER);
    pthread_attr_setschedparam(&attributes, &(struct sched_param){0});

    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int cause = pthread_create(&start->thread->id, &attributes, run, start);
    if (cause == EPERM) /* a sandbox, or an opener with SCHED_IDLE */
        cause = pthread_create(&start->thread->id, NULL, run, start);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return cause;
}

int sleet_keeper_thread_start(sleet_keeper_thread *thread, sleet_keeper *keeper, int64_t cpu,
                              sleet_error *error)
{
    launch start = {.thread = thread, .cpu = cpu};
    sem_init(&start.started, 0, 0);
    thread->keeper = keeper;
    int cause = create(&start);
    if (cause != 0) {
        thread->keeper = NULL;
        sleet_set_error(&start.error, SLEET_EIO,
                        "cannot start the keeper thread: %s; keeper=manual needs none",
                        strerror(cause));
    }
    /* It is born on the opener's CPU. Waiting lets it leave, even from under a real-time opener. */
    while (cause == 0 && sem_wait(&start.started) != 0)
        continue;
    sem_destroy(&start.started);
    if (error && start.error.code)
        *error = start.error;
    return start.error.code;
}

void sleet_keeper_thread_stop(sleet_keeper_thread *thread)
{
    if (!thread->keeper)
        return;
    atomic_store(&thread->stopping, 1);
    syscall(SYS_futex, &thread->stopping, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    pthread_join(thread->id, NULL);
    thread->keeper = NULL;
}
