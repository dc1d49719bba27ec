/* sleet-alternatives: runs one way of making IDs, and prints its score as a line of JSON. */
#include "source.h"

#include "common/arguments.h"
#include "common/stopwatch.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct kind {
    const char *name;
    const char *operands;
    int operand_count;
    bench_source (*open)(char **operands);
} kinds[] = {
    {"sleet", " OPTIONS", 1, bench_sleet_source},
    {"uuid4", "", 0, bench_random_uuid_source},
    {"uuid1", "", 0, bench_time_uuid_source},
    {"ticket", " ENGINE SOCKET", 2, bench_ticket_source},
    {"masters", " ENGINE SOCKET SOCKET", 3, bench_masters_source},
    {0},
};

static const char *truth(bool value)
{
    return value ? "true" : "false";
}

static int run(const struct kind *kind, const char *duration, char **operands)
{
    int64_t duration_ns = cli_parse_duration(duration, "s");
    if (duration_ns < MILLISECOND || duration_ns > 3600 * SECOND)
        errx(2, "SECONDS is from 0.001 to 3600, not '%s'", duration);

    bench_source source = kind->open(operands);
    bench_harvest harvest = bench_run_clients(&source, duration_ns);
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
    for (const struct kind *kind = kinds; kind->name; kind++)
        if (argc == 3 + kind->operand_count && strcmp(argv[2], kind->name) == 0)
            return run(kind, argv[1], argv + 3);
    for (const struct kind *kind = kinds; kind->name; kind++)
        fprintf(stderr, "usage: sleet-alternatives SECONDS %s%s\n", kind->name, kind->operands);
    return 2;
}
