#include "timer.h"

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
