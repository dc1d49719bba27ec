/* sleet next: prints new IDs. */
#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "common/arguments.h"
#include "common/report.h"

enum { BATCH = 4096 };

static volatile sig_atomic_t ending_signal;

static void note_signal(int number)
{
    ending_signal = number;
}

/* An interrupted run still closes its generator, so that the next need not wait for the mark. A
 * second signal ends it at once. */
static void catch_signal(int number)
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
        sigaction(number,
                  &(struct sigaction){.sa_handler = note_signal, .sa_flags = (int)SA_RESETHAND},
                  NULL);
}

/* Whoever gives no machine ID and no --registry may not know how far the promise reaches. */
static bool may_not_know(const cli_arguments *arguments)
{
    const char *machine = cli_value(arguments, "machine");
    return (!machine || strcmp(machine, "auto") == 0) && !cli_value(arguments, "registry");
}

static void say_where_unique(const cli_arguments *arguments, sleet *gen)
{
    sleet_description about;
    if (!may_not_know(arguments) || cli_value(arguments, "quiet") ||
        sleet_describe(gen, &about, sizeof about) != 0 || strcmp(about.registry, "none") == 0)
        return;
    cli_say("datacenter %" PRId64 ", machine %" PRId64
            ": these IDs are unique only among generators that share the registry %s",
            about.datacenter, about.machine, about.registry);
}

static int fail_minting(sleet *gen, int code)
{
    sleet_error error;
    sleet_explain(gen, code, &error);
    return cli_fail(CLI_FAILED, "%s", error.message);
}

static int print_ids(sleet *gen, int64_t count, sleet_form form)
{
    static int64_t ids[BATCH];
    static char text[BATCH * SLEET_ID_TEXT_SIZE];
    while (count > 0 && !ending_signal) {
        int64_t minted = sleet_next_batch(gen, ids, count < BATCH ? (size_t)count : BATCH);
        if (minted < 0)
            return fail_minting(gen, (int)minted);
        char *end = text;
        for (int64_t i = 0; i < minted; i++) {
            end += sleet_format(ids[i], form, end, SLEET_ID_TEXT_SIZE);
            *end++ = '\n';
        }
        size_t length = (size_t)(end - text);
        if (fwrite(text, 1, length, stdout) != length && !ending_signal)
            return cli_output_failed();
        count -= minted;
    }
    return CLI_OK;
}

static int run(const cli_arguments *arguments)
{
    int64_t count = 1;
    sleet_form form = SLEET_FORM_DECIMAL;
    if (cli_number(arguments, "count", 0, INT64_MAX, &count) ||
        cli_form(arguments, "format", &form))
        return CLI_USAGE;

    sleet_error error;
    sleet *gen = sleet_open(arguments->options, &error);
    if (!gen)
        return cli_fail_with(&error);
    catch_signal(SIGINT);
    catch_signal(SIGTERM);
    say_where_unique(arguments, gen);

    setvbuf(stdout, NULL, _IONBF, 0); /* one write a batch, of whole lines */
    int status = print_ids(gen, count, form);
    sleet_close(gen);
    if (ending_signal)
        raise(ending_signal);
    return status;
}

const cli_command cli_next_command = {
    .name = "sleet next",
    .summary = "print new IDs, one a line",
    .flags =
        (const cli_flag[]){
            {"count", 'n', "N", "how many (default: 1)"},
            {"format", 'f', "FORM", CLI_FORMS},
            {"quiet", 'q', NULL, "leave out the note on where the IDs are unique"},
            {0},
        },
    .scope = SLEET_SCOPE_LAYOUT | SLEET_SCOPE_REGISTRY | SLEET_SCOPE_GENERATOR,
    .run = run,
};
