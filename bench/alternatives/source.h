/* A way of making IDs, as two clients see it. Every failure ends the program with a message. */
#ifndef BENCH_SOURCE_H
#define BENCH_SOURCE_H

#include "score.h"

enum { BENCH_CLIENTS = 2 };

typedef struct {
    void (*next)(void *client, char text[BENCH_TEXT_SIZE]);
    void (*close)(void **clients); /* or NULL */
    void *clients[BENCH_CLIENTS];
} bench_source;

/* Each takes its operands from the command line. */
bench_source bench_sleet_source(char **operands);       /* OPTIONS */
bench_source bench_random_uuid_source(char **operands); /* none */
bench_source bench_time_uuid_source(char **operands);   /* none */
bench_source bench_ticket_source(char **operands);      /* ENGINE SOCKET */
bench_source bench_masters_source(char **operands);     /* ENGINE SOCKET SOCKET */

typedef struct {
    bench_issue *issues; /* the caller frees them */
    size_t count;
    double per_second; /* of both clients at once */
} bench_harvest;

/* Both clients ask at once, then each alone: real load is uneven. */
bench_harvest bench_run_clients(const bench_source *source, int64_t duration_ns);

#endif
