/* What the workers serve with: the settings and the generator, published through RCU.
 *
 * A worker reads it only between service_enter and service_leave, and never waits in between. So
 * once service_publish has returned, no worker uses the old generator, and every ID that it gave
 * has been reported. */
#ifndef SERVER_SERVICE_H
#define SERVER_SERVICE_H

#include <stdatomic.h>

#include "config/config.h"
#include "service/output.h"

typedef struct {
    server_config config;
    sleet *gen;           /* NULL while it is being replaced, or after that has failed */
    sleet_stream *stream; /* its stream 0, which gives every ID: so they rise across all workers */
    char outage[256];     /* why it has failed; otherwise empty */
} service;

/* Every reading thread calls the first once before the others, and the second before it ends. */
void service_join(void);
void service_quit(void);

/* `reader` is a worker's number, or SERVICE_ACCEPTOR; `highest_id` is the last that it minted. */
enum { SERVICE_ACCEPTOR = WORKERS_MAX };
const service *service_enter(void);
void service_leave(int reader, int64_t highest_id);

/* For one thread only. Returns after a grace period, with the highest ID reported so far, or 0. */
int64_t service_publish(const service *fresh);

/* ---- counters.c: the server's own figures, for /metrics -------------------------------------- */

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
