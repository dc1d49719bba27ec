/* sleet-alternatives: runs one way of making IDs, and prints its score as a line of JSON. */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "alternatives.h"
#include "common/arguments.h"
#include "common/stopwatch.h"
#include "common/team.h"

/* A client's turn also ends at this many IDs, since all are kept. */
enum { TURN_IDS_MAX = 400000 };

typedef struct {
    bench_issue *issues;
    size_t count;
    double per_second; /* of both clients at once */
} bench_harvest;

typedef struct {
    const bench_source *source;
    void *client;
    int64_t duration_ns;
    bench_issue *issues;
    size_t count;
} turn;

static void take_turn(const cli_member *member, void *turns)
{
    turn *self = (turn *)turns + member->index;
    size_t count = 0;
    int64_t now_ns = stopwatch_ns(), end_ns = member->team->start_ns + self->duration_ns;
    do {
        bench_issue *issue = &self->issues[count++];
        issue->asked_ns = now_ns;
        self->source->next(self->client, issue->text);
        issue->answered_ns = now_ns = stopwatch_ns();
    } while (now_ns < end_ns && count < TURN_IDS_MAX);
    self->count = count;
}

/* Runs `clients` clients from `first` on, and returns their IDs a second. */
static double run_round(const bench_source *source, size_t first, size_t clients,
                        int64_t duration_ns, bench_harvest *harvest)
{
    bench_issue *room = harvest->issues + harvest->count;
    memset(room, 1, clients * TURN_IDS_MAX * sizeof *room); /* no page faults while timing */
    turn turns[BENCH_CLIENTS];
    for (size_t i = 0; i < clients; i++)
        turns[i] = (turn){source, source->clients[first + i], duration_ns,
                          .issues = room + i * TURN_IDS_MAX};
    cli_team team = {take_turn, turns, .count = clients};
    if ((errno = cli_start_team(&team)))
        err(1, "cannot start a client");
    cli_join_team(&team);
    int64_t elapsed_ns = stopwatch_ns() - team.start_ns;

    size_t count = 0;
    for (size_t i = 0; i < clients; i++) {
        memmove(room + count, turns[i].issues, turns[i].count * sizeof *room);
        count += turns[i].count;
    }
    harvest->count += count;
    return (double)count * 1e9 / (double)elapsed_ns;
}

/* Both clients ask at once, then each alone: real load is uneven. */
static bench_harvest run_clients(const bench_source *source, int64_t duration_ns)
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

static const char *truth(bool value)
{
    return value ? "true" : "false";
}

static int run(const bench_kind *kind, const char *duration, char **operands)
{
    int64_t duration_ns = cli_parse_duration(duration, "s");
    if (duration_ns < MILLISECOND || duration_ns > 3600 * SECOND)
        errx(2, "SECONDS is from 0.001 to 3600, not '%s'", duration);

    bench_source source = kind->open(operands);
    bench_harvest harvest = run_clients(&source, duration_ns);
    if (source.close)
        source.close(source.clients);
    bench_score score;
    if (!bench_score_issues(harvest.issues, harvest.count, harvest.per_second, &score))
        errx(1, "no memory to score %zu IDs", harvest.count);

    printf("{\"example\":\"%s\",\"ids\":%zu,\"per_second\":%.0f,\"duplicates\":%zu,\"bits\":%u,"
           "\"misordered\":%zu,\"unique\":%s,\"numeric\":%s,\"fits\":%s,\"ordered\":%s,"
           "\"fast\":%s}\n",
           harvest.issues[harvest.count - 1].text, harvest.count, harvest.per_second,
           score.duplicates, score.bits, score.misordered, truth(score.unique),
           truth(score.numeric), truth(score.fits), truth(score.ordered), truth(score.fast));
    free(harvest.issues);
    if (fflush(stdout) != 0)
        err(1, "cannot write the score");
    return 0;
}

int main(int argc, char **argv)
{
    for (const bench_kind *kind = bench_kinds; kind->name; kind++)
        if (argc == 3 + kind->operand_count && strcmp(argv[2], kind->name) == 0)
            return run(kind, argv[1], argv + 3);
    for (const bench_kind *kind = bench_kinds; kind->name; kind++)
        fprintf(stderr, "usage: sleet-alternatives SECONDS %s%s\n", kind->name, kind->operands);
    return 2;
}
