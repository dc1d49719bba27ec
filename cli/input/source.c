#include "input.h"

#include <unistd.h>

#include "common/report.h"
#include "output/output.h"

typedef struct {
    void (*visit)(int64_t id, void *context);
    void *context;
    output_doubts doubts;
} listener;

static int compile_match(const char *pattern, input_settings *settings)
{
    static regex_t compiled;
    /* regcomp would take \d for the letter, and find nothing. */
    char fault[128] = "write [0-9] for \\d";
    int code = regcomp(&compiled, pattern, REG_EXTENDED);
    if (code != 0)
        regerror(code, &compiled, fault, sizeof fault);
    if (code != 0 || strstr(pattern, "\\d"))
        return cli_fail(CLI_USAGE, "--match %.64s: %s", pattern, fault);
    settings->match = &compiled;
    return settings->column ? cli_fail(CLI_USAGE, "give --match or --column, not both") : CLI_OK;
}

int input_settings_from(const cli_arguments *arguments, const sleet_layout *layout,
                        input_settings *settings)
{
    const char *column = cli_value(arguments, "column"), *match = cli_value(arguments, "match");
    *settings = (input_settings){
        .highest = INT64_MAX, .column = column, .skip_bad = cli_value(arguments, "skip-bad")};
    if (layout)
        sleet_range(layout, INT64_MIN, INT64_MAX, &settings->lowest, &settings->highest, NULL);
    /* Four digits short of the highest: 15 for 63 bits, where 20240430082337 has 14. */
    for (settings->lowest = 10000; settings->lowest <= settings->highest / 100000;)
        settings->lowest *= 10;
    int64_t position = 0;
    if (column && input_has_only(input_text_of(column), "-0123456789") &&
        cli_number(arguments, "column", 1, INPUT_LINE_MAX, &position))
        return CLI_USAGE;
    settings->position = (size_t)position;
    const char *quotes = cli_value(arguments, "quotes");
    if (quotes && strcmp(quotes, "csv") != 0 && strcmp(quotes, "none") != 0)
        return cli_fail(CLI_USAGE, "--quotes %.64s: expected csv or none", quotes);
    settings->quotes = !quotes          ? INPUT_QUOTES_UNSAID
                       : *quotes == 'c' ? INPUT_QUOTES_CSV
                                        : INPUT_QUOTES_NONE;
    return match && compile_match(match, settings) ? CLI_USAGE
                                                   : cli_form(arguments, "from", &settings->form);
}

static bool hear(int64_t id, __attribute__((unused)) uint64_t line, void *context)
{
    listener *self = context;
    output_watch(&self->doubts, id);
    self->visit(id, self->context);
    return !ferror_unlocked(stdout);
}

/* With no listener, only checks it. */
static int read_operand(const char *operand, const input_settings *settings, listener *self)
{
    input_text line = input_text_of(operand), value = input_unwrap_line(line);
    const char *advice = access(operand, F_OK) == 0 ? "; to read that file, use --file" : "";
    size_t offset = 0;
    if (settings->match && !input_next_match(settings->match, line, &offset, &value))
        return cli_fail(CLI_USAGE, "'%s' has no match%s", input_excerpt_of(line).text, advice);
    do {
        sleet_error error;
        int64_t id = input_parse(value, settings, &error);
        if (id < 0)
            return cli_fail(CLI_USAGE, "%s%s", error.message, advice);
        if (self)
            hear(id, 0, self);
    } while (settings->match && input_next_match(settings->match, line, &offset, &value));
    return CLI_OK;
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
    if (count > 0 && (path || settings.column || settings.skip_bad))
        return cli_fail(CLI_USAGE,
                        "--file, --column and --skip-bad do not go with IDs as arguments");

    /* Wrong usage prints no data, so all are checked first. */
    path = path ? path : "-";
    listener self = {
        visit, context,
        output_doubts_of(count ? "arguments" : input_name(path), layout, settings.lowest)};
    for (int i = 0; i < 2 * count; i++)
        if (read_operand(arguments->operands[i % count], &settings, i < count ? NULL : &self))
            return CLI_USAGE;
    if (count == 0 && !input_read(path, &settings, &(input_sink){.visit = hear, .context = &self}))
        return ferror(stdout) ? cli_output_failed() : CLI_FAILED;
    output_report_doubts(&self.doubts);
    return CLI_OK;
}
