/* sleet-stress. Workers (work/) mint and leave trails; the supervisor (run/) has the judge (check/)
 * read them, and then reports (report/). */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/report.h"
#include "common/scratch.h"
#include "report/outcome.h"

static int fail_to_write(const char *path)
{
    return cli_fail(CLI_FAILED, "cannot write %s: %s", path, strerror(errno));
}

static int report(const stress_run *run, FILE *histogram_file)
{
    /* A generator that cannot be opened is an error, not a result. */
    if (run->crew.failure.code && run->judge.ids == 0)
        return cli_fail_with(&run->crew.failure);

    if (!run->arena->start_ns || run->arena->end_ns < run->arena->start_ns)
        return cli_fail(CLI_FAILED, "the run was ended before it began");

    static stress_outcome outcome;
    outcome_of(run, &outcome);
    if (histogram_file)
        histogram_write(&outcome.latency, histogram_file);
    if (run->settings->json)
        outcome_print_json(&outcome);
    else
        outcome_print_table(&outcome);
    int status = cli_finish_output(outcome.failure_count ? CLI_FAILED : CLI_OK);
    for (int i = 0; i < outcome.failure_count; i++)
        cli_say("%s", outcome.failures[i]);
    return status;
}

/* All that another program on this host could notice. */
static void announce(const stress_settings *settings)
{
    const char *registry = settings->description.registry;
    if (settings->contends_with_service && settings->on_scratch)
        cli_say("using a scratch registry, because a service may need machine %" PRId64
                "; to test your own registry, give --machine auto",
                settings->machine);
    else if (settings->contends_with_service)
        cli_say("--output needs machine %" PRId64 " in %s itself, so no service can have that "
                "machine ID until this run ends",
                settings->machine, registry);
    if (!settings->chaos)
        return;
    cli_say("about to kill, stop and restart its own worker processes, %" PRId64
            " at a time, and no other process",
            settings->processes);
    if (!settings->on_scratch && strcmp(registry, "none") != 0)
        cli_say("the workers use the registry %s, so other programs that use it may have to wait",
                registry);
}

static int run_with(const stress_settings *settings)
{
    /* Opened first, so that a wrong path does not waste a long run. */
    FILE *histogram_file = settings->histogram ? fopen(settings->histogram, "we") : NULL;
    if (settings->histogram && !histogram_file)
        return fail_to_write(settings->histogram);

    static stress_run run;
    int status = supervisor_init(&run, settings);
    if (status == CLI_OK) {
        announce(settings);
        supervisor_run(&run);
        status = report(&run, histogram_file);
        /* Nobody can join it once its registry is gone. */
        if (settings->on_scratch && run.arena->has_segment)
            remove(run.arena->segment);
    }
    if (histogram_file && (ferror(histogram_file) | fclose(histogram_file)))
        return fail_to_write(settings->histogram);
    return status;
}

static int run_in(const cli_arguments *arguments, const char *scratch)
{
    static stress_settings settings;
    int status = settings_read(&settings, arguments, scratch);
    return status == CLI_OK ? run_with(&settings) : status;
}

static int stress(const cli_arguments *arguments)
{
    if (!settings_want_scratch(arguments))
        return run_in(arguments, NULL);

    char scratch[PATH_MAX];
    if (cli_make_scratch(NULL, scratch))
        return CLI_FAILED;
    int status = run_in(arguments, scratch);
    cli_remove_scratch(scratch);
    return status;
}

int main(int argc, char **argv)
{
    static const cli_command command = {
        .name = "sleet-stress",
        .summary = "mint under load, and check every ID",
        .details =
            "Every ID is checked for duplicates across all threads and processes, for order\n"
            "within its thread, and for its machine ID and time. The exit status is 1 if a check\n"
            "fails, or a thread stays under --min-rate or goes over --max-p99.\n"
            "--call stream also checks that each stream rises across threads and processes.\n"
            "\n"
            "A run stays out of a service's way by using a scratch registry. It uses your own\n"
            "registry only if you name it and give no fixed --machine, or give --share or\n"
            "--output. With faults, only --registry names it, and $SLEET_REGISTRY does not.\n"
            "\n"
            "--chaos kills and stops the run's own processes, and never sets the host's clock.\n"
            "They contend for a few machine IDs, with a 20ms window.\n"
            "\n"
            "--share implies --chaos. All processes then mint under one machine ID, the keeper is\n"
            "killed and stopped most of all, and no call of another process may fail. On a\n"
            "scratch registry the window is 1ms for each process, and at least 20ms.\n",
        .flags = settings_flags,
        .scope = SLEET_SCOPE_LAYOUT | SLEET_SCOPE_REGISTRY | SLEET_SCOPE_GENERATOR,
        .run = stress,
    };
    return cli_run(&command, argc, argv);
}
