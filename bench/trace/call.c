/* sleet-traced-call OPTIONS: makes calls in fresh ticks, for lines.py to step through. */
#include "harness/timer.h"

#include <sleet.h>

#include <err.h>
#include <sched.h>

/* Stepping is slow. The tracer hands this to the call, in place of the counter's late reading. */
volatile int64_t count_at_call;

__attribute__((noinline)) int64_t traced_call(sleet *gen)
{
    int64_t id = sleet_next(gen);
    __asm__ volatile(""); /* no tail call */
    return id;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: gdb -batch -x bench/trace/lines.py --args sleet-traced-call OPTIONS");
    sleet_error error;
    sleet *gen = sleet_open(argv[1], &error);
    if (!gen)
        errx(1, "%s", error.message);
    int64_t result = sleet_pin(gen, (unsigned)sched_getcpu());
    for (int i = 0; i < 7 && result >= 0; i++) {
        bench_sleep_ns(30 * BENCH_MS_NS); /* the tracer held the keeper up */
        result = sleet_next(gen);
        bench_sleep_ns(BENCH_MS_NS * 11 / 10);
        count_at_call = bench_cycles();
        if (result >= 0)
            result = traced_call(gen);
    }
    sleet_description description;
    sleet_describe(gen, &description, sizeof description);
    warnx("clock=%s commit=%s", description.clock, description.commit);
    sleet_close(gen);
    if (result < 0)
        errx(1, "%s", sleet_strerror((int)result));
    return 0;
}
