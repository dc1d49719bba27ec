#include "lanes.h"

#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct {
    char text[48];
} span;

static span span_of(int64_t first, int64_t end)
{
    span result;
    snprintf(result.text, sizeof result.text, "%" PRId64 "-%" PRId64, first, end - 1);
    return result;
}

static span slots_of(const sleet_description *about, int64_t first, int64_t end)
{
    return span_of(first * about->block, end * about->block);
}

static const sleet_lane *lane_at(const sleet *gen, int64_t sub_id)
{
    return sleet_lane_at(gen, (size_t)sub_id);
}

/* The streams' blocks follow the lanes', and the spares come last. */
static void print_other_blocks(const sleet_description *about, bool is_summary)
{
    int64_t ends[] = {about->lanes, about->lanes + about->streams,
                      about->lanes + about->streams + about->spares};
    for (int i = about->streams ? 0 : 1; i < 2; i++) {
        const char *name = i ? "spares" : "streams";
        span slots = slots_of(about, ends[i], ends[i + 1]);
        if (is_summary)
            printf("%9s %6s %6s   %-15s any\n", name, "", "", slots.text);
        else
            printf("%-7s %5s %6s %6s   %s\n", name, "any", "", "", slots.text);
    }
}

void output_lane_table(const sleet *gen, const sleet_description *about)
{
    puts("\nsub-ID    CPU   core   node   slots");
    const sleet_lane *lane;
    for (int64_t i = 0; (lane = lane_at(gen, i)); i++)
        printf("%6" PRId64 " %6d %6d %6d   %s\n", i, lane->cpu, lane->core, lane->numa_node,
               slots_of(about, i, i + 1).text);
    print_other_blocks(about, false);
}

/* Of the lanes from `first` to before `end`; INT_MAX if there is none. */
static int cpu_above(const sleet *gen, int64_t first, int64_t end, int cpu)
{
    int lowest = INT_MAX;
    for (int64_t i = first; i < end; i++)
        if (lane_at(gen, i)->cpu > cpu && lane_at(gen, i)->cpu < lowest)
            lowest = lane_at(gen, i)->cpu;
    return lowest;
}

/* As the option `cpus` takes them. */
static void print_cpus(const sleet *gen, int64_t first, int64_t end)
{
    for (int next = cpu_above(gen, first, end, -1); next != INT_MAX;) {
        int start = next, last = next;
        while ((next = cpu_above(gen, first, end, last)) == last + 1)
            last = next;
        printf("%d", start);
        if (last > start)
            printf("-%d", last);
        putchar(next == INT_MAX ? '\n' : ',');
    }
}

/* Sub-IDs follow the topology, so the lanes of a node, and those of a core, lie together. */
void output_lane_summary(const sleet *gen, const sleet_description *about)
{
    printf("\n%9s %6s %6s   %-15s %s\n", "sub-IDs", "node", "cores", "slots", "CPUs");
    for (int64_t first = 0, end; first < about->lanes; first = end) {
        int node = lane_at(gen, first)->numa_node, cores = 1;
        for (end = first + 1; end < about->lanes && lane_at(gen, end)->numa_node == node; end++)
            cores += lane_at(gen, end)->core != lane_at(gen, end - 1)->core;
        printf("%9s %6d %6d   %-15s ", span_of(first, end).text, node, cores,
               slots_of(about, first, end).text);
        print_cpus(gen, first, end);
    }
    print_other_blocks(about, true);
    puts("\nWith --lanes, each lane has a row.");
}
