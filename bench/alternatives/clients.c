#include "source.h"

#include "common/stopwatch.h"

#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* A client's turn also ends at this many IDs, since all are kept. */
enum { TURN_IDS_MAX = 400000 };

typedef struct {
    const bench_source *source;
    void *client;
    int64_t end_ns;
    bench_issue *issues;
    size_t count;
    pthread_t thread;
} turn;

static void *take_turn(void *argument)
{
    turn *self = argument;
    size_t count = 0;
    int64_t now_ns = stopwatch_ns();
    do {
        bench_issue *issue = &self->issues[count++];
        issue->asked_ns = now_ns;
        self->source->next(self->client, issue->text);
        issue->answered_ns = now_ns = stopwatch_ns();
    } while (now_ns < self->end_ns && count < TURN_IDS_MAX);
    self->count = count;
    return NULL;
}

/* Runs `clients` clients from `first` on, and returns their IDs a second. */
static double run_round(const bench_source *source, size_t first, size_t clients,
                        int64_t duration_ns, bench_harvest *harvest)
{
    bench_issue *room = harvest->issues + harvest->count;
    memset(room, 1, clients * TURN_IDS_MAX * sizeof *room); /* no page faults while timing */
    turn turns[BENCH_CLIENTS];
    int64_t start_ns = stopwatch_ns();
    for (size_t i = 0; i < clients; i++) {
        turns[i] = (turn){source, source->clients[first + i], start_ns + duration_ns,
                          .issues = room + i * TURN_IDS_MAX};
        if ((errno = pthread_create(&turns[i].thread, NULL, take_turn, &turns[i])))
            err(1, "cannot start a client");
    }
    for (size_t i = 0; i < clients; i++)
        pthread_join(turns[i].thread, NULL);
    int64_t elapsed_ns = stopwatch_ns() - start_ns;

    size_t count = 0;
    for (size_t i = 0; i < clients; i++) {
        memmove(room + count, turns[i].issues, turns[i].count * sizeof *room);
        count += turns[i].count;
    }
    harvest->count += count;
    return (double)count * 1e9 / (double)elapsed_ns;
}

bench_harvest bench_run_clients(const bench_source *source, int64_t duration_ns)
{
    bench_harvest harvest = {.issues =
                                 calloc(2 * BENCH_CLIENTS * TURN_IDS_MAX, sizeof(bench_issue))};
    if (!harvest.issues)
        err(1, "no room for the IDs");
    harvest.per_second = run_round(source, 0, BENCH_CLIENTS, duration_ns, &harvest);
    for (size_t client = 0; client < BENCH_CLIENTS; client++)
        run_round(source, client, 1, duration_ns / 4, &harvest);
    return harvest;
}
