/* The server's own figures, for /metrics. */
#ifndef SERVER_COUNTERS_H
#define SERVER_COUNTERS_H

#include <stdatomic.h>

#include "config/config.h"
#include "service/output.h"

typedef enum {
    COUNT_HTTP_REQUESTS,
    COUNT_RESP_REQUESTS,
    COUNT_IDS,
    COUNT_PARKED,
    COUNT_UNAVAILABLE,
    COUNT_REFUSED_REQUEST,
    COUNT_REFUSED_TOKEN,
    COUNT_REFUSED_CONNECTIONS,
    COUNT_REFUSED_IDLE,
    COUNT_REFUSED_UNREAD,
    COUNT_REFUSED_OVERLOAD,
    COUNT_REFUSED_MEMORY,
    COUNT_RELOADS,
    COUNT_RELOAD_FAILURES,
    COUNT_KINDS
} counter_kind;

/* Each thread writes a set of its own. */
typedef struct {
    _Alignas(128) _Atomic uint64_t values[COUNT_KINDS];
} counters;

enum { COUNTERS_OF_ACCEPTOR = WORKERS_MAX, COUNTERS_OF_SUPERVISOR, COUNTERS_SETS };
extern counters counter_sets[COUNTERS_SETS];
extern _Atomic int64_t open_connections;

/* With one writer it needs no locked instruction, and nothing is ordered by it. */
static inline void count_up(counters *set, counter_kind kind, uint64_t amount)
{
    uint64_t value = atomic_load_explicit(&set->values[kind], memory_order_relaxed);
    atomic_store_explicit(&set->values[kind], value + amount, memory_order_relaxed);
}

/* In Prometheus text format, after the generator's own if there is one. */
void counters_write(output *page, sleet *gen);

#endif
