/* sleet decode: what IDs say, as a table, JSON lines or CSV. */
#include <string.h>

#include "common/report.h"
#include "input/input.h"
#include "output/output.h"

enum { ID_WIDTH = 19 };

typedef enum { TABLE, JSON, CSV } output_style;

typedef struct {
    const sleet_layout *layout;
    output_style style;
    output_fields fields;
    int time_width;
    bool started;
    bool hinted;
} decoder;

/* A row is put together by hand: it holds nothing to escape, and printf or Jansson would take most
 * of the time. */
typedef struct {
    char text[320];
    char *end;
} row;

static void add_text(row *line, const char *text)
{
    line->end = stpcpy(line->end, text);
}

static void add_spaces(row *line, const char *text, int width)
{
    for (int length = (int)strlen(text); length < width; length++)
        *line->end++ = ' ';
}

static void add_cell(row *line, const decoder *state, const output_field *field, const char *text)
{
    add_text(line, state->style == TABLE ? "  " : ",");
    if (state->style == TABLE)
        add_spaces(line, text, field->width);
    if (state->style == JSON) {
        add_text(line, "\"");
        add_text(line, field->name);
        add_text(line, "\":");
    }
    add_text(line, text);
}

static void start_row(row *line, const decoder *state, const char *id, const char *time,
                      const char *unix_ms)
{
    static const char *const before_id[] = {[TABLE] = "", [JSON] = "{\"id\":\"", [CSV] = ""};
    static const char *const before_time[] = {
        [TABLE] = "  ", [JSON] = "\",\"time\":\"", [CSV] = ","};
    line->end = line->text;
    add_text(line, before_id[state->style]);
    add_text(line, id);
    add_spaces(line, id, state->style == TABLE ? ID_WIDTH : 0);
    add_text(line, before_time[state->style]);
    add_text(line, time);
    if (state->style == TABLE) {
        add_spaces(line, time, state->time_width);
        return;
    }
    add_text(line, state->style == JSON ? "\",\"unix_ms\":" : ",");
    add_text(line, unix_ms);
}

static void print_header(const decoder *state)
{
    row line;
    start_row(&line, state, "id", "time", "unix_ms");
    for (size_t i = 0; i < state->fields.count; i++)
        add_cell(&line, state, &state->fields.at[i], state->fields.at[i].name);
    output_line(line.text);
}

static void print_row(int64_t id, void *context)
{
    decoder *state = context;
    sleet_parts parts;
    sleet_decode(state->layout, id, &parts);
    if (!state->hinted)
        state->hinted = output_hint_future(id, parts.unix_ms);
    if (!state->started && state->style != JSON)
        print_header(state);
    state->started = true;

    row line;
    start_row(&line, state, output_id(id, SLEET_FORM_DECIMAL).text, output_time(parts.unix_ms).text,
              output_id(parts.unix_ms, SLEET_FORM_DECIMAL).text);
    for (size_t i = 0; i < state->fields.count; i++) {
        const output_field *field = &state->fields.at[i];
        add_cell(&line, state, field,
                 output_id(output_value(&parts, field->role), SLEET_FORM_DECIMAL).text);
    }
    add_text(&line, state->style == JSON ? "}" : "");
    output_line(line.text);
}

static int decode(const cli_arguments *arguments, const sleet_layout *layout)
{
    bool json = cli_value(arguments, "json"), csv = cli_value(arguments, "csv");
    if (json && csv)
        return cli_fail(CLI_USAGE, "give --json or --csv, not both");

    decoder state = {
        .layout = layout,
        .style = json ? JSON : (csv ? CSV : TABLE),
        .fields = output_fields_of(layout, json || csv),
        .time_width = (int)strlen(output_time(sleet_layout_describe(layout)->end_ms).text),
    };
    int status = input_each(arguments, layout, print_row, &state);
    if (status == CLI_OK && csv && !state.started)
        print_header(&state);
    return status;
}

const cli_command cli_decode_command = {
    .name = "sleet decode",
    .operands = "[ID...]",
    .summary = "show the time, machine and sequence of IDs",
    .details =
        "With no ID, reads standard input or --file: a list, a table or JSON, in gzip or not.\n"
        "--match finds IDs in other text, and in arguments such as URLs. Times are in UTC.\n",
    .flags =
        (const cli_flag[]){
            {"json", 0, NULL, "print one JSON object a line"},
            {"csv", 0, NULL, "print CSV with a header"},
            INPUT_FILE_FLAG,
            INPUT_FLAGS,
            {0},
        },
    .scope = SLEET_SCOPE_LAYOUT,
    .run_in = decode,
};
