/* sleet range: the IDs that bound a stretch of time. */
#include "common/arguments.h"
#include "common/report.h"
#include "output/output.h"

/* Says where the bounds stand for other times than those asked for. */
static void remark_on_bounds(const sleet_layout *layout, int64_t from_ms, int64_t to_ms,
                             int64_t lowest)
{
    const sleet_layout_info *info = sleet_layout_describe(layout);
    sleet_parts first;
    sleet_decode(layout, lowest, &first);
    if (first.unix_ms != from_ms)
        cli_say("the range starts with %s, at %s",
                from_ms < info->epoch_ms ? "the layout's epoch" : "the first tick after FROM",
                output_time(first.unix_ms).text);
    if (to_ms > info->end_ms)
        cli_say("the range ends with the layout, at %s", output_time(info->end_ms).text);
}

static int print_range(const cli_arguments *arguments, const sleet_layout *layout)
{
    if (arguments->operand_count != 2)
        return cli_fail(CLI_USAGE, "expected two times, such as 2024-04-30 2024-05-01");
    sleet_form form = SLEET_FORM_DECIMAL;
    int64_t from_ms, to_ms, lowest, highest;
    if (cli_form(arguments, "format", &form) ||
        output_read_time(arguments->operands[0], &from_ms) ||
        output_read_time(arguments->operands[1], &to_ms))
        return CLI_USAGE;
    if (form == SLEET_FORM_BASE58 || form == SLEET_FORM_ZBASE32)
        return cli_fail(CLI_USAGE, "%s does not sort as the IDs do, so it cannot bound them",
                        sleet_form_name(form));
    sleet_error error;
    if (sleet_range(layout, from_ms, to_ms, &lowest, &highest, &error) != 0)
        return cli_fail_with(&error);

    remark_on_bounds(layout, from_ms, to_ms, lowest);
    output_text low = output_id(lowest, form), high = output_id(highest, form);
    if (cli_value(arguments, "json"))
        cli_print_json(json_pack("{ss ss}", "lowest", low.text, "highest", high.text));
    else
        printf("%s %s\n", low.text, high.text);
    return CLI_OK;
}

const cli_command cli_range_command = {
    .name = "sleet range",
    .operands = "FROM TO",
    .summary = "print the lowest and the highest ID of a stretch of time",
    .details =
        "The stretch includes FROM and excludes TO. Both IDs belong to it, as SQL's BETWEEN\n"
        "expects. A time is RFC 3339, a date or Unix milliseconds, and UTC where it has no\n"
        "zone.\n",
    .flags =
        (const cli_flag[]){
            {"format", 0, "FORM", "decimal (default), padded, hex, base32 or base62"},
            {"json", 0, NULL, "print a JSON object"},
            {0},
        },
    .scope = SLEET_SCOPE_LAYOUT,
    .run_in = print_range,
};
