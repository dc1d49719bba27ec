#include "calls.h"

#include <sleet_inline.h>

#include "textbook.h"

/* For sleet_stream_next_inline, which the last release has too: see SLEET_BENCH_EARLIER. */

/* Alone in a pair of cache lines, which a CPU may fetch together. */
static struct {
    _Alignas(128) _Atomic int64_t last;
} textbook;

static inline int64_t read_counter(void)
{
    return sleet_arch_counter_name() ? (int64_t)(sleet_arch_counter() & INT64_MAX) : stopwatch_ns();
}

/* The compiler can neither compute with the value before this point, nor put off computing it. */
#define HERE(value) __asm__ volatile("" : "+r"(value))

#define CALL(name, call)                                                                 \
    static __attribute__((aligned(64)))                                                  \
    int64_t time_##name(bench_generator generator, int64_t unix_ns)                      \
    {                                                                                    \
        int64_t start = bench_cycles();                                                  \
        HERE(generator.gen);                                                             \
        HERE(unix_ns);                                                                   \
        int64_t id = (call);                                                             \
        HERE(id);                                                                        \
        int64_t cycles = bench_cycles() - start;                                         \
        return id < 0 ? id : cycles;                                                     \
    }                                                                                    \
    static __attribute__((aligned(64)))                                                  \
    int64_t repeat_##name(bench_generator generator, int64_t unix_ns, int64_t calls)     \
    {                                                                                    \
        (void)generator;                                                                 \
        int64_t id = 0;                                                                  \
        for (int64_t end_ns = unix_ns + calls; unix_ns < end_ns && id >= 0; unix_ns++) { \
            id = (call);                                                                 \
            HERE(id);                                                                    \
        }                                                                                \
        return id;                                                                       \
    }                                                                                    \
    const bench_call bench_##name = {#name, time_##name, repeat_##name}

CALL(next, sleet_next(generator.gen));
CALL(next_at, sleet_next_at(generator.gen, unix_ns));
CALL(stream, sleet_stream_next_inline(generator.gen, generator.stream));
CALL(next_library, (sleet_next)(generator.gen));
CALL(stream_library, (sleet_stream_next)(generator.gen, generator.stream));
CALL(textbook, bench_textbook_next(&textbook.last, BENCH_TEXTBOOK_SEQUENCE_BITS));
CALL(counter, read_counter());
CALL(empty, 0);

/* ---- The timer's rate ------------------------------------------------------------------------ */

typedef struct {
    int64_t cycles;
    int64_t ns;
} reading;

/* The narrowest of several tries is one that was not preempted. */
static reading read_both(void)
{
    reading best = {0};
    int64_t narrowest = INT64_MAX;
    for (int i = 0; i < 32; i++) {
        int64_t before = bench_cycles();
        int64_t ns = stopwatch_ns();
        int64_t width = bench_cycles() - before;
        if (width < narrowest) {
            narrowest = width;
            best = (reading){before + width / 2, ns};
        }
    }
    return best;
}

double bench_cycles_per_ns(void)
{
    static double rate;
    if (rate > 0)
        return rate;
    reading first = read_both();
    stopwatch_sleep(10 * MILLISECOND);
    reading last = read_both();
    rate = (double)(last.cycles - first.cycles) / (double)(last.ns - first.ns);
    return rate;
}
