/* sleet doctor: is this host fit to mint? */
#include <string.h>

#include "common/arguments.h"
#include "common/report.h"
#include "doctor/findings.h"
#include "terminal/terminal.h"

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
        (cpus && cli_append_option(options, "cpus", cpus)) ||
        (clock && cli_append_option(options, "clock", clock)))
        return CLI_USAGE;

    sleet_describe(gen, &facts->generator, sizeof facts->generator);
    facts->layout = *sleet_layout_describe(sleet_layout_of(gen));
    facts->now_ms = doctor_wall_ns() / 1000000;
    facts->clock_chosen = is_chosen(arguments, "clock");
    facts->commit_chosen = is_chosen(arguments, "commit");
    facts->time = doctor_read_time();
    facts->agreement = doctor_compare_cpus(options, doctor_wall_ns);
    facts->isolation = doctor_read_isolation(gen, "/sys/devices/system/cpu");
    facts->registry = doctor_read_registry(arguments->options, &facts->generator, facts->now_ms);
    return CLI_OK;
}

static void print_json(const doctor_finding *findings, doctor_status worst)
{
    json_t *checks = json_array();
    for (size_t i = 0; i < DOCTOR_CHECKS; i++)
        json_array_append_new(checks, json_pack("{ss ss so so}", "check", doctor_checks[i].name,
                                                "status", status_names[findings[i].status],
                                                "finding", cli_json_text(findings[i].text),
                                                "advice", cli_json_text(findings[i].advice)));
    cli_print_json(json_pack("{ss so}", "status", status_names[worst], "checks", checks));
}

static void print_text(const doctor_finding *findings)
{
    for (size_t i = 0; i < DOCTOR_CHECKS; i++) {
        int indent = printf("%-8s %-10s ", status_names[findings[i].status], doctor_checks[i].name);
        terminal_print(findings[i].text);
        putchar('\n');
        if (findings[i].advice)
            printf("%*s-> %s\n", indent, "", findings[i].advice);
    }
}

static int report(const cli_arguments *arguments, const doctor_facts *facts)
{
    doctor_finding findings[DOCTOR_CHECKS];
    doctor_status worst = DOCTOR_OK;
    for (size_t i = 0; i < DOCTOR_CHECKS; i++) {
        findings[i] = doctor_checks[i].judge(facts);
        worst = findings[i].status > worst ? findings[i].status : worst;
    }
    if (cli_value(arguments, "json"))
        print_json(findings, worst);
    else
        print_text(findings);
    return worst >= (cli_value(arguments, "strict") ? DOCTOR_WARNING : DOCTOR_FAILED) ? CLI_FAILED
                                                                                      : CLI_OK;
}

static int run(const cli_arguments *arguments)
{
    sleet_error error;
    sleet *gen = sleet_inspect(arguments->options, &error);
    if (!gen)
        return cli_fail_with(&error);
    doctor_facts facts = {0};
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
        "Checks time sync, the cycle counter and its agreement between CPUs, rseq, CPU\n"
        "isolation, the assured rate, the registry and the years left. Give it the options\n"
        "that your generators use. It claims and changes nothing, but runs on each CPU that\n"
        "they would serve for a few milliseconds.\n"
        "\n"
        "The exit status is 1 if a check failed.\n",
    .flags =
        (const cli_flag[]){
            {"json", 0, NULL, "print a JSON object"},
            {"strict", 0, NULL, "let a warning give exit status 1 too"},
            {"rate", 0, "N", "the IDs a second that each CPU needs (default: 10000)"},
            {0},
        },
    .scope = SLEET_SCOPE_LAYOUT | SLEET_SCOPE_REGISTRY | SLEET_SCOPE_GENERATOR,
    .run = run,
};
