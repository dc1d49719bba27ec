#include "base/thread.h"

#include <errno.h>
#include <inttypes.h>
#include <link.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/affinity.h"
#include "base/error.h"
#include "base/fork.h"

/* From <linux/futex.h>, which musl does not bring. */
enum { FUTEX_WAIT_PRIVATE = 128, FUTEX_WAKE_PRIVATE = 129 };

/* The values of a thread's `stopping`, in order. */
enum { STARTING, RUNNING, ASKED_TO_STOP, DONE, MAY_EXIT };

static void announce(sleet_thread *thread, uint32_t stage)
{
    atomic_store(&thread->stopping, stage);
    syscall(SYS_futex, &thread->stopping, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

static void await_change(sleet_thread *thread, uint32_t stage)
{
    while (atomic_load(&thread->stopping) == stage)
        syscall(SYS_futex, &thread->stopping, FUTEX_WAIT_PRIVATE, stage, NULL, NULL, 0);
}

static void *run(void *argument)
{
    sleet_thread *thread = argument;
    pthread_setname_np(pthread_self(), thread->name);
    announce(thread, RUNNING);
    thread->body(thread->context);
    announce(thread, DONE);
    await_change(thread, DONE);
    return NULL;
}

/* glibc takes the program's thread-local data out of each stack. */
static int add_thread_locals(struct dl_phdr_info *object, size_t size, void *total)
{
    (void)size;
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_TLS)
            *(size_t *)total += object->dlpi_phdr[i].p_memsz + object->dlpi_phdr[i].p_align;
    return 0;
}

static int create(sleet_thread *thread, bool reset_policy)
{
    size_t stack_size = thread->stack_size;
    dl_iterate_phdr(add_thread_locals, &stack_size);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size);
    if (reset_policy) {
        pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
        pthread_attr_setschedpolicy(&attributes, SCHED_OTHER);
        pthread_attr_setschedparam(&attributes, &(struct sched_param){0});
    }
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int cause = pthread_create(&thread->id, &attributes, run, thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return cause;
}

static int launch(sleet_thread *thread, sleet_error *error)
{
    atomic_store(&thread->stopping, STARTING);
    /* A sandbox may kill for setting a policy, even the one that the thread would inherit. */
    long policy = syscall(SYS_sched_getscheduler, 0);
    bool reset_policy = policy > SCHED_OTHER && !(policy & SCHED_RESET_ON_FORK);
    int cause = create(thread, reset_policy);
    if (cause == EPERM && reset_policy) /* a sandbox, or a starter with SCHED_IDLE */
        cause = create(thread, false);
    if (cause != 0)
        return sleet_fail(error, SLEET_EIO,
                          "pid %d cannot start the keeper thread: %s; %skeeper=manual needs none",
                          (int)getpid(), strerror(cause),
                          cause == EAGAIN ? "check RLIMIT_NPROC and pids.max; " : "");
    thread->running = true;

    int status = 0;
    if (!sleet_place_own_thread(thread->id, thread->cpu))
        status =
            sleet_fail(error, SLEET_EINVAL,
                       "keeper=%" PRId64 ": expected a CPU that this process may be pinned to (%s)",
                       thread->cpu, strerror(errno));
    await_change(thread, STARTING);
    return status;
}

int sleet_thread_start(sleet_thread *thread, sleet_error *error)
{
    /* Starting takes locks that not every fork resets: the loader's, and a sanitizer's allocator's.
     */
    sleet_hold_forks();
    int status = launch(thread, error);
    sleet_allow_forks();
    if (status != 0)
        sleet_thread_stop(thread);
    return status;
}

bool sleet_thread_nap(sleet_thread *thread, int64_t ns)
{
    /* A relative wait: no step of any clock can stretch it. */
    struct timespec wait = {ns / SLEET_SECOND_NS, ns % SLEET_SECOND_NS};
    if (ns > 0)
        syscall(SYS_futex, &thread->stopping, FUTEX_WAIT_PRIVATE, RUNNING, &wait, NULL, 0);
    return atomic_load(&thread->stopping) == RUNNING;
}

void sleet_thread_stop(sleet_thread *thread)
{
    if (!thread->running)
        return;
    announce(thread, ASKED_TO_STOP);
    await_change(thread, ASKED_TO_STOP);
    /* A thread that has used a TLS library takes that library's lock as it exits. */
    sleet_hold_forks();
    sleet_forget_own_thread(thread->id);
    announce(thread, MAY_EXIT);
    pthread_join(thread->id, NULL);
    sleet_allow_forks();
    thread->running = false;
}
