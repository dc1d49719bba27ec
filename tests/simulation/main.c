/* Runs the library's real code on a simulated host, one seed after another. See
 * docs/internals/verification.md. */
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#include "journal.h"
#include "options/scan.h"
#include "run.h"

/* So many seeds must between them reach every event. */
enum { SEEDS_TO_REACH_ALL = 500 };

static const char usage[] =
    "Usage: sleet-simulation [OPTION...]\n"
    "  --seed N         the first seed (default 1)\n"
    "  --seeds N        how many to run (default 1, or no limit with --duration)\n"
    "  --duration TIME  stop after so long, such as 30s or 8h\n"
    "  --mutation NAME  switch on the library's fault of that name\n"
    "  --keep-going     do not stop at the first seed that fails\n"
    "  --trace          print every call, fault and mark\n";

typedef struct {
    int64_t first_seed;
    int64_t seeds;
    int64_t duration_ns;
    bool keep_going;
    bool trace;
    bool help;
} request;

const char *chosen_mutation;

static bool choose_mutation(const char *name)
{
    extern const char *const first[] __asm__("__start_mutations");
    extern const char *const end[] __asm__("__stop_mutations");
    for (const char *const *point = first; point != end; point++)
        if (strcmp(*point, name) == 0)
            chosen_mutation = name;
    if (!chosen_mutation)
        fprintf(stderr, "The library has no SLEET_MUTATED(%s).\n", name);
    return chosen_mutation != NULL;
}

static bool read_flag(request *asked, int flag)
{
    switch (flag) {
    case 's':
        return sleet_scan_number(optarg, 0, INT64_MAX, &asked->first_seed);
    case 'n':
        return sleet_scan_number(optarg, 1, INT64_MAX, &asked->seeds);
    case 'd':
        return sleet_scan_duration(optarg, &asked->duration_ns) && asked->duration_ns > 0;
    case 'm':
        return choose_mutation(optarg);
    case 'k':
        return asked->keep_going = true;
    case 't':
        return asked->trace = true;
    case 'h':
        return asked->help = true;
    default:
        return false;
    }
}

static bool read_flags(request *asked, int count, char **arguments)
{
    static const struct option flags[] = {
        {"seed", required_argument, NULL, 's'},     {"seeds", required_argument, NULL, 'n'},
        {"duration", required_argument, NULL, 'd'}, {"mutation", required_argument, NULL, 'm'},
        {"keep-going", no_argument, NULL, 'k'},     {"trace", no_argument, NULL, 't'},
        {"help", no_argument, NULL, 'h'},           {0},
    };
    for (int flag; (flag = getopt_long(count, arguments, "", flags, NULL)) != -1;)
        if (!read_flag(asked, flag))
            return false;
    if (!asked->seeds)
        asked->seeds = asked->duration_ns ? INT64_MAX : 1;
    return optind == count;
}

static int64_t real_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SLEET_SECOND_NS + now.tv_nsec;
}

static bool run_all(const request *asked)
{
    int64_t start_ns = real_ns(), done = 0, failed = 0;
    do {
        uint64_t seed = (uint64_t)asked->first_seed + (uint64_t)done++;
        if (run_seed(seed))
            continue;
        failed++;
        fprintf(stderr, "seed %" PRIu64 " failed; to see it again: %s --seed %" PRIu64 " --trace\n",
                seed, program_invocation_name, seed);
    } while (done < asked->seeds && (!failed || asked->keep_going) &&
             (!asked->duration_ns || real_ns() - start_ns < asked->duration_ns));

    bool too_tame = journal_print_counts() > 0 && done >= SEEDS_TO_REACH_ALL;
    if (too_tame)
        fprintf(stderr, "FAILED: %" PRId64 " seeds never reached an event above\n", done);
    printf("digest %016" PRIx64 "\n", journal->digest);
    printf("%" PRId64 " passed, %" PRId64 " failed\n", done - failed, failed);
    return !failed && !too_tame;
}

int main(int count, char **arguments)
{
    request asked = {.first_seed = 1};
    if (!read_flags(&asked, count, arguments)) {
        fputs(usage, stderr);
        return 2;
    }
    if (asked.help) {
        fputs(usage, stdout);
        return 0;
    }
    journal =
        mmap(NULL, sizeof *journal, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (journal == MAP_FAILED) {
        perror("cannot map the journal");
        return 1;
    }
    journal->tracing = asked.trace;
    return run_all(&asked) ? 0 : 1;
}
