/* sleet doctor: is this host fit to mint? */
#include <string.h>
#include <sys/utsname.h>

#include "common/arguments.h"
#include "common/report.h"
#include "common/stopwatch.h"
#include "doctor/doctor.h"
#include "output/output.h"

static const char *const status_names[] = {
    [DOCTOR_OK] = "ok",
    [DOCTOR_NOTE] = "note",
    [DOCTOR_WARNING] = "warning",
    [DOCTOR_FAILED] = "failed",
};

static bool is_chosen(const cli_arguments *arguments, const char *option)
{
    const char *value = cli_value(arguments, option);
    return value && strcmp(value, "auto") != 0;
}

static int gather(const cli_arguments *arguments, sleet *gen, doctor_facts *facts)
{
    char options[CLI_OPTIONS_SIZE] = "";
    const char *cpus = cli_value(arguments, "cpus");
    const char *clock = cli_value(arguments, "clock");
    facts->wanted_per_second = 10000;
    if (cli_number(arguments, "rate", 1, INT64_MAX, &facts->wanted_per_second) ||
        cli_number(arguments, "streams", 0, INT64_MAX, &facts->wanted_streams) ||
        cli_duration(arguments, "max-clock-error", &facts->max_clock_error_ns) ||
        (cpus && cli_append_option(options, "cpus", cpus)) ||
        (clock && strcmp(clock, "manual") != 0 && cli_append_option(options, "clock", clock)))
        return CLI_USAGE;

    sleet_describe(gen, &facts->generator, sizeof facts->generator);
    facts->layout = *sleet_layout_describe(sleet_layout_of(gen));
    facts->now_ms = stopwatch_wall_ns() / 1000000;
    facts->clock_chosen = is_chosen(arguments, "clock");
    facts->open_timeout_chosen = is_chosen(arguments, "open_timeout");
    facts->time = doctor_read_time(facts->max_clock_error_ns);
    facts->agreement = doctor_compare_cpus(options, stopwatch_wall_ns);
    facts->isolation = doctor_read_isolation(gen, "/sys/devices/system/cpu");
    /* With no --machine, the generators may well have numbers: the default is not theirs. */
    const char *given = arguments->options;
    if (strncmp(given, CLI_DEFAULT_OPTIONS, strlen(CLI_DEFAULT_OPTIONS)) == 0)
        given += strlen(CLI_DEFAULT_OPTIONS);
    facts->registry = doctor_read_registry(given, &facts->generator, &facts->layout, facts->now_ms);
    return CLI_OK;
}

static void print_json(const doctor_finding *findings, size_t count, doctor_status worst,
                       const doctor_time *time)
{
    json_t *checks = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(checks, json_pack("{ss ss so so}", "check", findings[i].check,
                                                "status", status_names[findings[i].status],
                                                "finding", cli_json_text(findings[i].text),
                                                "advice", cli_json_text(findings[i].advice)));
    struct utsname host = {0};
    uname(&host);
    json_t *bound = time->error ? json_null() : json_integer(time->max_error_us);
    cli_print_json(json_pack("{ss so so ss so}", "status", status_names[worst], "checks", checks,
                             "host", cli_json_text(host.nodename), "version", sleet_version(),
                             "clock_max_error_us", bound));
}

static void print_text(const doctor_finding *findings, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int indent = printf("%-8s %-10s ", status_names[findings[i].status], findings[i].check);
        output_escaped(findings[i].text);
        putchar('\n');
        if (!findings[i].advice)
            continue;
        printf("%*s-> ", indent, "");
        output_escaped(findings[i].advice);
        putchar('\n');
    }
}

static int report(const cli_arguments *arguments, const doctor_facts *facts)
{
    doctor_finding findings[DOCTOR_FINDINGS_MAX];
    size_t count = doctor_judge(facts, findings);
    doctor_status worst = DOCTOR_OK;
    for (size_t i = 0; i < count; i++)
        worst = findings[i].status > worst ? findings[i].status : worst;
    if (cli_value(arguments, "json"))
        print_json(findings, count, worst, &facts->time);
    else
        print_text(findings, count);
    return worst >= (cli_value(arguments, "strict") ? DOCTOR_WARNING : DOCTOR_FAILED) ? CLI_FAILED
                                                                                      : CLI_OK;
}

/* If only `share` is refused, that is a finding, and the other checks can still be made. */
static sleet *inspect(const cli_arguments *arguments, sleet_error *share_error, sleet_error *error)
{
    sleet *gen = sleet_inspect(arguments->options, error);
    if (gen || !cli_value(arguments, "share"))
        return gen;
    *share_error = *error;
    char options[CLI_OPTIONS_SIZE + 16];
    snprintf(options, sizeof options, "%s share=off", arguments->options);
    return sleet_inspect(options, error);
}

static int run(const cli_arguments *arguments)
{
    doctor_facts facts = {0};
    sleet_error error;
    sleet *gen = inspect(arguments, &facts.share_error, &error);
    if (!gen)
        return cli_fail_with(&error);
    int status = gather(arguments, gen, &facts);
    if (status == CLI_OK)
        status = report(arguments, &facts);
    sleet_close(gen);
    return status;
}

const cli_command cli_doctor_command = {
    .name = "sleet doctor",
    .summary = "check that this host is fit to mint, and say what to mend",
    .details =
        "Give it the options that your generators use. It claims and changes nothing, but runs\n"
        "on each CPU that they would serve for a few milliseconds.\n"
        "\n"
        "It checks the clock, the CPUs, the rate that each CPU can count on, the registry, the\n"
        "machine IDs and the years that the layout has left. Each line that is not ok is followed\n"
        "by what to do.\n"
        "\n"
        "A note is a chance to do better, and a warning costs speed or a safeguard. A failure\n"
        "stops minting or misses the rate, and gives exit status 1.\n"
        "\n"
        "A machine ID with a damaged record is refused, since nobody knows up to which time it "
        "has\n"
        "minted. Rule out that a newer sleet wrote the record, and that a generator has that ID.\n"
        "Wait until every clock has passed the last time at which one can have minted. Then "
        "delete\n"
        "the record's file, key or Lease, and reserve the ID again if it was reserved. An\n"
        "unreadable record is not damaged: this user only lacks the rights. Leave it in place.\n",
    .flags =
        (const cli_flag[]){
            {"json", 0, NULL, "print a JSON object"},
            {"strict", 0, NULL, "let a warning give exit status 1 too"},
            {"rate", 0, "N", "the IDs a second that each CPU and stream needs (default: 10000)"},
            {"max-clock-error", 0, "DURATION",
             "fail unless the kernel's bound on the clock's error is at most this, such as 100us"},
            {0},
        },
    .scope = SLEET_SCOPE_LAYOUT | SLEET_SCOPE_REGISTRY | SLEET_SCOPE_GENERATOR,
    .run = run,
};
