/* sleet compose: the ID that has given fields. */
#include "common/arguments.h"
#include "common/report.h"
#include "output/output.h"

static int read_parts(const cli_arguments *arguments, const sleet_layout_info *info,
                      sleet_parts *parts)
{
    if (cli_number(arguments, "datacenter", 0, info->datacenters - 1, &parts->datacenter) ||
        cli_number(arguments, "machine", 0, info->machines - 1, &parts->machine) ||
        cli_number(arguments, "sequence", 0, info->ids_per_tick - 1, &parts->sequence))
        return CLI_USAGE;
    return output_read_time(arguments->operands[0], &parts->unix_ms);
}

static int compose(const cli_arguments *arguments, const sleet_layout *layout)
{
    if (arguments->operand_count != 1)
        return cli_fail(CLI_USAGE, "expected one time, such as 2024-04-30T08:23:37.892Z");
    sleet_form form = SLEET_FORM_DECIMAL;
    sleet_parts parts = {0};
    if (cli_form(arguments, "format", &form) ||
        read_parts(arguments, sleet_layout_describe(layout), &parts))
        return CLI_USAGE;
    sleet_error error;
    int64_t id = sleet_compose(layout, &parts, &error);
    if (id < 0)
        return cli_fail_with(&error);
    output_line(output_id(id, form).text);
    return CLI_OK;
}

const cli_command cli_compose_command = {
    .name = "sleet compose",
    .operands = "TIME",
    .summary = "build an ID from its fields",
    .details = "TIME is RFC 3339, a date or Unix milliseconds, and UTC where it has no zone.\n"
               "Nothing makes the ID unique: to mint one, use sleet next.\n",
    .flags =
        (const cli_flag[]){
            {"datacenter", 0, "N", "the upper of two node fields (default: 0)"},
            {"machine", 0, "N", "the lower or only node field (default: 0)"},
            {"sequence", 0, "N", "the sequence (default: 0)"},
            {"format", 0, "FORM", CLI_FORMS},
            {0},
        },
    .scope = SLEET_SCOPE_LAYOUT,
    .run_in = compose,
};
