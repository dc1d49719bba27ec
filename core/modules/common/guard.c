#include "guard.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <time.h>

/* All eventfds have one inode, so ours also bear this F_SETSIG. Without O_ASYNC it does nothing. */
enum { STAMP = SIGSTKFLT };

static bool has_broken_pipe(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE);
}

/* Signals are blocked while forks are held. */
void sleet_guard_enter(sleet_guard *guard)
{
    guard->reserved = guard->reserve_stdio_fds();
    guard->had_broken_pipe = has_broken_pipe();
}

void sleet_guard_leave(const sleet_guard *guard)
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

bool sleet_descriptor_note(sleet_descriptor *descriptor, int number)
{
    struct stat file;
    if (fstat(number, &file) != 0 || fcntl(number, F_SETFD, FD_CLOEXEC) != 0)
        return false;
    if (!S_ISSOCK(file.st_mode))
        fcntl(number, F_SETSIG, STAMP);
    *descriptor = (sleet_descriptor){number, file.st_dev, file.st_ino};
    return true;
}

bool sleet_descriptor_is_ours(const sleet_descriptor *descriptor)
{
    struct stat file;
    return fstat(descriptor->number, &file) == 0 && file.st_dev == descriptor->device &&
           file.st_ino == descriptor->inode &&
           (S_ISSOCK(file.st_mode) || fcntl(descriptor->number, F_GETSIG) == STAMP);
}
