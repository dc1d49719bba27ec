/* For LD_PRELOAD: the process's wall clock is an hour ahead while the file $SLEET_TEST_STEP
 * exists. libfaketime has no effect in the background workers of PostgreSQL 15. */
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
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

/* PostgreSQL dates its commits and checkpoints with these two. */

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int gettimeofday(struct timeval *now, __attribute__((unused)) void *zone)
{
    struct timespec exact;
    int status = clock_gettime(CLOCK_REALTIME, &exact);
    TIMESPEC_TO_TIMEVAL(now, &exact);
    return status;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
time_t time(time_t *copy)
{
    struct timeval now;
    gettimeofday(&now, NULL);
    if (copy)
        *copy = now.tv_sec;
    return now.tv_sec;
}
