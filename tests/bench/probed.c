/* probed calm|fence|step: mints, after bringing about the event that is named. */
#include <sleet.h>

#include <err.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static time_t step_seconds;

/* Takes libc's place for the library too. */
int clock_gettime(clockid_t clock, struct timespec *now) /* NOLINT(readability-inconsistent-*) */
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    if (result == 0 && clock == CLOCK_REALTIME)
        now->tv_sec += step_seconds;
    return result;
}

static void sleep_ns(int64_t ns)
{
    nanosleep(&(struct timespec){ns / 1000000000, ns % 1000000000}, NULL);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: probed calm|fence|step");
    int fence = strcmp(argv[1], "fence") == 0;
    sleet_error error;
    sleet *gen = sleet_open(fence ? "machine=1 keeper=manual clock=kernel window=10ms"
                                  : "machine=1 keeper=manual clock=kernel window=1h",
                            &error);
    if (!gen)
        errx(1, "%s", error.message);
    if (strcmp(argv[1], "step") == 0)
        step_seconds = -5;
    if (fence) {
        sleep_ns(30000000);
    } else {
        sleep_ns(sleet_maintain(gen));
        sleet_maintain(gen);
    }
    int64_t id = sleet_next(gen);
    sleet_close(gen);
    warnx("%s", id < 0 ? "refused" : "minted");
    return 0;
}
