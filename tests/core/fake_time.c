#include "fake_time.h"

#include <stdatomic.h>
#include <time.h>

#include "base/common.h"

int __real_clock_gettime(clockid_t clock, struct timespec *now);
int __real_clock_nanosleep(clockid_t clock, int flags, const struct timespec *span,
                           struct timespec *left);

_Thread_local void (*fake_time_hook)(void);

static _Atomic int64_t passed_ns, wall_ahead_ns, reading_ns, slept_ns, drift_ppm, drift_start_ns;
static atomic_bool detached, still;

static int64_t real_ns(clockid_t clock)
{
    struct timespec now;
    __real_clock_gettime(clock, &now);
    return now.tv_sec * SLEET_SECOND_NS + now.tv_nsec;
}

void fake_time_reset(void)
{
    detached = still = false;
    passed_ns = wall_ahead_ns = slept_ns = drift_ppm = 0;
}

void fake_time_detach(int64_t ns)
{
    passed_ns = real_ns(CLOCK_BOOTTIME);
    wall_ahead_ns = real_ns(CLOCK_REALTIME) / SLEET_SECOND_NS * SLEET_SECOND_NS - passed_ns;
    reading_ns = ns;
    detached = true;
}

void fake_time_stand_still(void)
{
    reading_ns = 0;
    still = true;
}

void fake_time_pass(int64_t ns)
{
    passed_ns += ns;
}

void fake_time_step_wall(int64_t ns)
{
    wall_ahead_ns += ns;
}

void fake_time_drift(int64_t parts_per_million)
{
    drift_start_ns = real_ns(CLOCK_BOOTTIME);
    drift_ppm = parts_per_million;
}

int64_t fake_time_slept_ns(void)
{
    return slept_ns;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    int64_t step_ns = detached ? reading_ns : 0;
    int64_t ns = atomic_fetch_add(&passed_ns, step_ns) + (detached ? step_ns : real_ns(clock));
    if (drift_ppm)
        ns += (real_ns(CLOCK_BOOTTIME) - drift_start_ns) * drift_ppm / 1000000;
    if (clock == CLOCK_REALTIME)
        ns += wall_ahead_ns;
    *now = (struct timespec){ns / SLEET_SECOND_NS, ns % SLEET_SECOND_NS};

    void (*hook)(void) = fake_time_hook;
    fake_time_hook = NULL;
    if (hook)
        hook();
    return 0;
}

int __wrap_clock_nanosleep(clockid_t clock, int flags, const struct timespec *span,
                           struct timespec *left)
{
    int64_t ns = span->tv_sec * SLEET_SECOND_NS + span->tv_nsec;
    slept_ns += ns;
    if (!detached)
        return __real_clock_nanosleep(clock, flags, span, left);
    if (!still)
        passed_ns += ns;
    return 0;
}
