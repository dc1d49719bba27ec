#include "source.h"

#include <unistd.h>

#include "common/report.h"
#include "reader.h"

static int64_t highest_id(const sleet_layout *layout)
{
    const sleet_field *time = sleet_field_at(layout, 0);
    unsigned bits = time ? time->shift + time->bits : 63;
    return bits < 63 ? (INT64_C(1) << bits) - 1 : INT64_MAX;
}

int input_settings_from(const cli_arguments *arguments, const sleet_layout *layout,
                        input_settings *settings)
{
    const char *column = cli_value(arguments, "column");
    *settings = (input_settings){.highest = highest_id(layout), .column = column};
    int64_t position = 0;
    if (column && input_has_only(input_text_of(column), "-0123456789") &&
        cli_number(arguments, "column", 1, INPUT_LINE_MAX, &position))
        return CLI_USAGE;
    settings->position = (size_t)position;
    return cli_form(arguments, "from", &settings->form);
}

static int64_t parse_operand(const char *operand, const input_settings *settings)
{
    sleet_error error;
    int64_t id = input_parse(input_unwrap_line(input_text_of(operand)), settings, &error);
    if (id < 0)
        cli_say("%s%s", error.message,
                access(operand, F_OK) == 0 ? "; to read that file, use --file" : "");
    return id;
}

int input_each(const cli_arguments *arguments, const sleet_layout *layout,
               void (*visit)(int64_t id, void *context), void *context)
{
    input_settings settings;
    if (input_settings_from(arguments, layout, &settings))
        return CLI_USAGE;
    const char *path = cli_value(arguments, "file");
    int count = arguments->operand_count;
    if (count == 1 && strcmp(arguments->operands[0], "-") == 0 && !path)
        count = 0;
    if (count > 0 && (path || settings.column))
        return cli_fail(CLI_USAGE, "--file and --column do not go with IDs as arguments");

    /* Wrong usage prints no data, so all are checked first. */
    for (int i = 0; i < count; i++)
        if (parse_operand(arguments->operands[i], &settings) < 0)
            return CLI_USAGE;
    for (int i = 0; i < count; i++)
        visit(parse_operand(arguments->operands[i], &settings), context);
    if (count > 0)
        return CLI_OK;

    input_reader *reader = input_open(path ? path : "-", &settings);
    if (!reader)
        return CLI_FAILED;
    int64_t id = 0;
    uint64_t line_number;
    while (!ferror_unlocked(stdout) && (id = input_next(reader, &line_number)) >= 0)
        visit(id, context);
    int status = ferror(stdout) ? cli_output_failed() : CLI_OK;
    input_close(reader);
    return id == INPUT_FAILED ? CLI_FAILED : status;
}
