/* In the place of SystemTap's header: the library's probes become calls of probes.c. */
#ifndef SIMULATION_SDT_H
#define SIMULATION_SDT_H

#include <stdint.h>

void probe_fire(const char *name, int64_t first);

#define STAP_PROBE2(provider, name, first, second) \
    ((void)(second), probe_fire(#name, (int64_t)(first)))

#endif
