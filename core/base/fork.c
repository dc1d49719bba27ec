#include "base/fork.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Atomic pthread_t holder; /* a forked child is still the same pthread_t */
static unsigned depth;
static sigset_t former_signals;
static int former_cancellation;

static sleet_fork_handler *handlers;
static bool watching;

static void lock(void)
{
    if (pthread_equal(holder, pthread_self())) {
        depth++;
        return;
    }
    /* A signal handler that forks must find the lock either free or wholly ours. Faults stay
     * deliverable: blocked, they would kill. */
    sigset_t blocked, former;
    sigfillset(&blocked);
    static const int faults[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &former);
    int cancellation = sleet_hold_cancellation();
    pthread_mutex_lock(&mutex);
    holder = pthread_self();
    depth = 1;
    former_signals = former;
    former_cancellation = cancellation;
}

void sleet_allow_forks(void)
{
    if (--depth > 0)
        return;
    sigset_t signals = former_signals;
    int cancellation = former_cancellation;
    holder = (pthread_t)0;
    pthread_mutex_unlock(&mutex);
    sleet_allow_cancellation(cancellation);
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
}

static void in_child(void)
{
    for (const sleet_fork_handler *handler = handlers; handler; handler = handler->next)
        handler->in_child();
    sleet_allow_forks();
}

/* At loading: a fork that has begun by the time of the first call would skip a later handler, and
 * could copy the lock held. */
__attribute__((constructor(101))) static void watch(void)
{
    watching = pthread_atfork(lock, sleet_allow_forks, in_child) == 0;
}

void sleet_hold_forks(void)
{
    lock();
}

bool sleet_watch_forks(sleet_fork_handler *handler)
{
    if (!handler->listed) {
        handler->listed = true;
        handler->next = handlers;
        handlers = handler;
    }
    return watching;
}

int sleet_hold_cancellation(void)
{
    int former_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &former_state);
    return former_state;
}

void sleet_allow_cancellation(int former_state)
{
    pthread_setcancelstate(former_state, &former_state);
}
