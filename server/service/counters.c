#include "service/service.h"

#include <inttypes.h>
#include <stdlib.h>

counters counter_sets[COUNTERS_SETS];
_Atomic int64_t open_connections;

/* A row with no help continues the metric above it. */
static const struct {
    const char *name;
    const char *labels;
    const char *help;
} series[] = {
    [COUNT_HTTP_REQUESTS] = {"requests", "{protocol=\"http\"}", "Requests answered."},
    [COUNT_RESP_REQUESTS] = {"requests", "{protocol=\"resp\"}", NULL},
    [COUNT_IDS] = {"ids", "", "IDs served."},
    [COUNT_PARKED] = {"parked", "", "Requests that had to wait for their IDs."},
    [COUNT_UNAVAILABLE] = {"unavailable", "", "Requests that could not be given their IDs."},
    [COUNT_REFUSED_REQUEST] = {"refused", "{reason=\"request\"}",
                               "Requests refused and connections closed."},
    [COUNT_REFUSED_TOKEN] = {"refused", "{reason=\"token\"}", NULL},
    [COUNT_REFUSED_CONNECTIONS] = {"refused", "{reason=\"connections\"}", NULL},
    [COUNT_REFUSED_IDLE] = {"refused", "{reason=\"idle\"}", NULL},
    [COUNT_REFUSED_UNREAD] = {"refused", "{reason=\"unread\"}", NULL},
    [COUNT_REFUSED_OVERLOAD] = {"refused", "{reason=\"overload\"}", NULL},
    [COUNT_REFUSED_MEMORY] = {"refused", "{reason=\"memory\"}", NULL},
    [COUNT_RELOADS] = {"reloads", "{result=\"done\"}", "Readings of the settings at SIGHUP."},
    [COUNT_RELOAD_FAILURES] = {"reloads", "{result=\"failed\"}", NULL},
};
_Static_assert(sizeof series / sizeof *series == COUNT_KINDS, "a row for each counter");

static void write_generator(output *page, sleet *gen)
{
    /* The numbers may gain digits between the two calls. */
    int size = sleet_metrics(gen, NULL, 0) + 1024;
    char *text = malloc((size_t)size);
    int length = text ? sleet_metrics(gen, text, (size_t)size) : -1;
    if (length > 0 && length < size)
        output_add(page, text, (size_t)length);
    else
        page->failed = true;
    free(text);
}

void counters_write(output *page, sleet *gen)
{
    if (gen)
        write_generator(page, gen);
    output_printf(page,
                  "# HELP sleet_server_generator_open 0 while the generator is being "
                  "replaced, or if that has failed.\n"
                  "# TYPE sleet_server_generator_open gauge\n"
                  "sleet_server_generator_open %d\n"
                  "# HELP sleet_server_connections Open connections.\n"
                  "# TYPE sleet_server_connections gauge\n"
                  "sleet_server_connections %" PRId64 "\n",
                  gen != NULL, atomic_load(&open_connections));
    for (int kind = 0; kind < COUNT_KINDS; kind++) {
        const char *name = series[kind].name;
        uint64_t sum = 0;
        for (int set = 0; set < COUNTERS_SETS; set++)
            sum += atomic_load_explicit(&counter_sets[set].values[kind], memory_order_relaxed);
        if (series[kind].help)
            output_printf(page,
                          "# HELP sleet_server_%s_total %s\n# TYPE sleet_server_%s_total counter\n",
                          name, series[kind].help, name);
        output_printf(page, "sleet_server_%s_total%s %" PRIu64 "\n", name, series[kind].labels,
                      sum);
    }
}
