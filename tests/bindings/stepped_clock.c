/* For LD_PRELOAD: the process's wall clock is an hour ahead while the file $SLEET_TEST_STEP
 * exists. libfaketime has no effect in the background workers of PostgreSQL 15. */
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (syscall(SYS_clock_gettime, clock, now) != 0)
        return -1;
    int saved = errno;
    const char *file = getenv("SLEET_TEST_STEP");
    if (clock == CLOCK_REALTIME && file && access(file, F_OK) == 0)
        now->tv_sec += 3600;
    errno = saved;
    return 0;
}
