#include "guard.h"

#include <errno.h>
#include <signal.h>
#include <time.h>

static bool has_broken_pipe(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE);
}

/* Signals are blocked while forks are held. */
void sleet_http_enter(http_guard *guard)
{
    guard->reserved = guard->reserve_stdio_fds();
    guard->had_broken_pipe = has_broken_pipe();
}

void sleet_http_leave(const http_guard *guard)
{
    int cause = errno;
    if (!guard->had_broken_pipe && has_broken_pipe()) {
        sigset_t broken_pipe;
        sigemptyset(&broken_pipe);
        sigaddset(&broken_pipe, SIGPIPE);
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    }
    guard->release_stdio_fds(guard->reserved);
    errno = cause;
}
