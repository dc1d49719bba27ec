/* sleet-traced-call OPTIONS [next|stream|inline]: makes calls in fresh ticks, for lines.py to step
 * through. */
#include "harness/timer.h"

#include <sleet_inline.h>

#include <err.h>
#include <sched.h>
#include <string.h>

/* Stepping is slow. The tracer hands this to the call, in place of the counter's late reading. */
volatile int64_t count_at_call;

typedef int64_t traced(sleet *gen, sleet_stream *stream);

#define TRACED(name, call)                                                                \
    __attribute__((noinline, aligned(64))) int64_t name(sleet *gen, sleet_stream *stream) \
    {                                                                                     \
        (void)stream;                                                                     \
        int64_t id = (call);                                                              \
        __asm__ volatile(""); /* no tail call */                                          \
        return id;                                                                        \
    }

TRACED(traced_next, sleet_next(gen))
TRACED(traced_stream, sleet_stream_next(gen, stream))
TRACED(traced_inline, sleet_stream_next_inline(gen, stream))

static traced *call_named(const char *name)
{
    if (strcmp(name, "next") == 0)
        return traced_next;
    if (strcmp(name, "stream") == 0)
        return traced_stream;
    return strcmp(name, "inline") == 0 ? traced_inline : NULL;
}

int main(int argc, char **argv)
{
    traced *call = call_named(argc == 3 ? argv[2] : "next");
    if (argc < 2 || argc > 3 || !call)
        errx(2, "usage: gdb -batch -x bench/trace/lines.py --args sleet-traced-call OPTIONS "
                "[next|stream|inline]");
    sleet_error error;
    sleet *gen = sleet_open(argv[1], &error);
    if (!gen)
        errx(1, "%s", error.message);
    int64_t result = sleet_pin(gen, (unsigned)sched_getcpu());
    sleet_stream *stream = sleet_stream_for(gen, 0);
    for (int i = 0; i < 7 && result >= 0; i++) {
        bench_sleep_ns(30 * BENCH_MS_NS); /* the tracer held the keeper up */
        result = call == traced_next ? sleet_next(gen) : sleet_stream_next(gen, stream);
        bench_sleep_ns(BENCH_MS_NS * 11 / 10);
        count_at_call = bench_cycles();
        if (result >= 0)
            result = call(gen, stream);
    }
    sleet_description description;
    sleet_describe(gen, &description, sizeof description);
    warnx("clock=%s commit=%s", description.clock, description.commit);
    sleet_close(gen);
    if (result < 0)
        errx(1, "%s", sleet_strerror((int)result));
    return 0;
}
