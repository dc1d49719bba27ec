#include "edge.h"

int64_t bench_find_edge(const bench_clocks *clocks, bench_edge *edge)
{
    int64_t before_old_ns = clocks->wall_ns(clocks->context);
    int64_t old_tick_ns = clocks->tick_start_ns(clocks->context);
    if (old_tick_ns < 0)
        return old_tick_ns;
    for (;;) {
        int64_t before_ns = clocks->wall_ns(clocks->context);
        int64_t tick_ns = clocks->tick_start_ns(clocks->context);
        if (tick_ns < 0)
            return tick_ns;
        if (tick_ns == old_tick_ns) {
            before_old_ns = before_ns;
            continue;
        }
        /* The edge came after the last old call began and before this one ended. A preemption
         * anywhere between widens the doubt, and so cannot pass for an error. */
        int64_t width_ns = clocks->wall_ns(clocks->context) - before_old_ns;
        *edge = (bench_edge){tick_ns - (before_old_ns + width_ns / 2), (width_ns + 1) / 2};
        return 0;
    }
}
