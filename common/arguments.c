#include "arguments.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "report.h"
#include "stopwatch.h"

/* Not an exit status: the arguments are fine and the command should run. */
enum { PROCEED = -1 };

/* getopt_long's codes: an operand, a letter, or FIRST_NAME and up for a long flag. */
enum { OPERAND = 1, FIRST_NAME = 256 };
enum { NAMES_MAX = CLI_FLAGS_MAX + CLI_OPTIONS_MAX, NAME_SIZE = 48 };

bool cli_same_name(const char *first, const char *second)
{
    for (; *first && *second; first++, second++)
        if (*first != *second && !(strchr("-_", *first) && strchr("-_", *second)))
            return false;
    return *first == *second;
}

static const char *const *place_of(const cli_arguments *arguments, const char *name)
{
    const cli_flag *flags = arguments->command->flags;
    for (size_t i = 0; flags && i < CLI_FLAGS_MAX && flags[i].name; i++)
        if (cli_same_name(name, flags[i].name))
            return &arguments->flag_values[i];
    for (size_t i = 0; i < CLI_OPTIONS_MAX && sleet_option_at(i); i++)
        if (cli_same_name(name, sleet_option_at(i)->name))
            return &arguments->option_values[i];
    return NULL;
}

const char *cli_value(const cli_arguments *arguments, const char *name)
{
    const char *const *place = place_of(arguments, name);
    return place ? *place : NULL;
}

const char *cli_value_at(const cli_arguments *arguments, const char *name, size_t index)
{
    for (size_t i = 0; i < arguments->given_count; i++)
        if (arguments->given[i].place == place_of(arguments, name) && index-- == 0)
            return arguments->given[i].value;
    return NULL;
}

int cli_number(const cli_arguments *arguments, const char *name, int64_t lowest, int64_t highest,
               int64_t *number)
{
    const char *text = cli_value(arguments, name);
    if (!text)
        return CLI_OK;
    char *end;
    errno = 0;
    int64_t value = strtoll(text, &end, 10);
    if (errno || end == text || *end || value < lowest || value > highest)
        return cli_fail(CLI_USAGE,
                        "--%s %.64s: expected a whole number from %" PRId64 " to %" PRId64, name,
                        text, lowest, highest);
    *number = value;
    return CLI_OK;
}

int64_t cli_parse_duration(const char *text, const char *bare_unit)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"h", 3600e9}};
    char *end;
    double count = strtod(text, &end);
    if (end == text || end != text + strspn(text, "0123456789."))
        return -1;
    const char *unit = *end ? end : bare_unit;
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (strcmp(unit, units[i].name) == 0 && count * units[i].ns < 1e18)
            return (int64_t)(2 * count * units[i].ns + 1) / 2;
    return -1;
}

int cli_duration(const cli_arguments *arguments, const char *name, int64_t *duration_ns)
{
    const char *text = cli_value(arguments, name);
    if (!text)
        return CLI_OK;
    *duration_ns = cli_parse_duration(text, "");
    if (*duration_ns < 1 || *duration_ns > 3600 * SECOND)
        return cli_fail(CLI_USAGE, "--%s %.64s: expected 1ns to 3600s, with ns, us, ms or s", name,
                        text);
    return CLI_OK;
}

int cli_seconds(const cli_arguments *arguments, const char *name, int64_t most_s,
                int64_t *duration_ns)
{
    const char *text = cli_value(arguments, name);
    if (!text)
        return CLI_OK;
    *duration_ns = cli_parse_duration(text, "s");
    if (*duration_ns < MILLISECOND || *duration_ns > most_s * SECOND)
        return cli_fail(CLI_USAGE, "--%s %.64s: expected a number from 0.001 to %" PRId64, name,
                        text, most_s);
    return CLI_OK;
}

int cli_form(const cli_arguments *arguments, const char *name, sleet_form *form)
{
    const char *text = cli_value(arguments, name);
    if (!text)
        return CLI_OK;
    char known[128] = "";
    const char *candidate;
    for (unsigned i = 0; (candidate = sleet_form_name((sleet_form)i)); i++) {
        if (strcmp(text, candidate) == 0) {
            *form = (sleet_form)i;
            return CLI_OK;
        }
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "", candidate);
    }
    return cli_fail(CLI_USAGE, "--%s %.64s: expected one of %s", name, text, known);
}

int cli_append_option(char options[CLI_OPTIONS_SIZE], const char *name, const char *value)
{
    size_t used = strlen(options);
    if (used + strlen(name) + 2 * strlen(value) + sizeof "='' " > CLI_OPTIONS_SIZE)
        return cli_fail(CLI_USAGE, "%s is too long: all options together may take %d bytes", name,
                        CLI_OPTIONS_SIZE / 2);
    char *end = options + used + sprintf(options + used, "%s='", name);
    for (; *value; value++) {
        if (*value == '\'' || *value == '\\')
            *end++ = '\\';
        *end++ = *value;
    }
    memcpy(end, "' ", sizeof "' ");
    return CLI_OK;
}

static int build_options(cli_arguments *arguments)
{
    const char *clock = cli_value(arguments, "clock");
    if (!clock || strcmp(clock, "manual") != 0) /* a manual clock claims nothing */
        memcpy(arguments->options, CLI_DEFAULT_OPTIONS, sizeof CLI_DEFAULT_OPTIONS);
    for (size_t i = 0; i < CLI_OPTIONS_MAX; i++) {
        const char *value = arguments->option_values[i];
        if (value && cli_append_option(arguments->options, sleet_option_at(i)->name, value))
            return CLI_USAGE;
    }
    return PROCEED;
}

/* What getopt_long is given, and where the value goes for each code that it can return. */
typedef struct {
    char letters[64 + 2 * CLI_FLAGS_MAX];
    struct option names[NAMES_MAX + 1];
    char spellings[NAMES_MAX][NAME_SIZE];
    int count;
    const char **places[FIRST_NAME + NAMES_MAX];
} flag_table;

static void respell(char *name)
{
    for (; *name && *name != '='; name++)
        if (*name == '_')
            *name = '-';
}

static void add_flag(flag_table *table, const cli_flag *flag, const char **place)
{
    char *name = table->spellings[table->count];
    snprintf(name, NAME_SIZE, "%s", flag->name);
    respell(name);
    int code = FIRST_NAME + table->count;
    table->names[table->count++] =
        (struct option){name, flag->value ? required_argument : no_argument, NULL, code};
    table->places[code] = place;
    if (flag->letter) {
        sprintf(strchr(table->letters, '\0'), "%c%s", flag->letter, flag->value ? ":" : "");
        table->places[(unsigned char)flag->letter] = place;
    }
}

/* A command's own flag comes first, and so hides a library option of its name. */
static void add_flags(flag_table *table, cli_arguments *arguments)
{
    const cli_flag *flags = arguments->command->flags;
    for (size_t i = 0; flags && i < CLI_FLAGS_MAX && flags[i].name; i++)
        add_flag(table, &flags[i], &arguments->flag_values[i]);
    const sleet_option *option;
    for (size_t i = 0; i < CLI_OPTIONS_MAX && (option = sleet_option_at(i)); i++)
        add_flag(table, &(cli_flag){.name = option->name, .value = option->value},
                 &arguments->option_values[i]);
}

static int take_operand(cli_arguments *arguments, char *word)
{
    if (!arguments->command->operands)
        return cli_fail(CLI_USAGE, "unexpected argument '%.*s'; see %s --help",
                        (int)strcspn(word, "=@:"), word, arguments->command->name);
    arguments->operands[arguments->operand_count++] = word;
    return PROCEED;
}

/* `word` is what getopt_long has just read, as it was typed. */
static int take_flag(const flag_table *table, cli_arguments *arguments, int code, const char *word)
{
    const cli_command *command = arguments->command;
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
        cli_print_help(command);
        return CLI_OK;
    }
    if (strcmp(word, "--version") == 0) {
        printf("sleet %s\n", sleet_version());
        return CLI_OK;
    }
    int flag = code == '?' || code == ':' ? optopt : code;
    int length = (int)strcspn(word, "=");
    /* getopt_long takes any prefix of a name, with which a new flag could break an old script. */
    if (word[1] == '-' &&
        (flag < FIRST_NAME || (int)strlen(table->spellings[flag - FIRST_NAME]) != length - 2))
        return cli_fail(CLI_USAGE, "unknown flag %.*s; see %s --help", length, word, command->name);
    if (flag < 0 || !table->places[flag])
        return cli_fail(CLI_USAGE, "unknown flag -%c; see %s --help", flag, command->name);
    if (code == ':')
        return cli_fail(CLI_USAGE, "%s needs a value", word);
    if (code == '?')
        return cli_fail(CLI_USAGE, "%.*s takes no value", length, word);
    if (arguments->given_count == CLI_GIVEN_MAX)
        return cli_fail(CLI_USAGE, "too many flags: a command takes up to %d", CLI_GIVEN_MAX);
    arguments->given[arguments->given_count].place = table->places[flag];
    arguments->given[arguments->given_count++].value = *table->places[flag] = optarg ? optarg : "";
    return PROCEED;
}

static int parse(cli_arguments *arguments, int argc, char **argv)
{
    /* Words come in their order, and errors are ours to tell. The digits take "-5" as one word: it
     * is an operand, of which the user should hear that an ID is never negative. */
    flag_table table = {.letters = "-:0::1::2::3::4::5::6::7::8::9::"};
    add_flags(&table, arguments);

    int status = PROCEED;
    optind = 0; /* starts afresh */
    for (int at = 1; status == PROCEED && at < argc; at = optind) {
        char *word = argv[at];
        char typed[256];
        snprintf(typed, sizeof typed, "%s", word);
        if (strncmp(word, "--", 2) == 0)
            respell(word);
        int code = getopt_long(argc, argv, table.letters, table.names, NULL);
        if (code == -1)
            break;
        status = code == OPERAND || isdigit((unsigned char)word[1])
                     ? take_operand(arguments, word)
                     : take_flag(&table, arguments, code, typed);
    }
    for (int at = optind; status == PROCEED && at > 0 && at < argc; at++)
        status = take_operand(arguments, argv[at]); /* after "--" */
    return status == PROCEED ? build_options(arguments) : status;
}

int cli_run(const cli_command *command, int argc, char **argv)
{
    /* A closed pipe or a file size limit must end in an orderly close, which lowers the mark. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    cli_name = command->name;

    cli_arguments arguments = {.command = command, .operands = argv + 1};
    int status = parse(&arguments, argc, argv);
    sleet_error error;
    sleet_layout *layout = NULL;
    if (status == PROCEED && command->run)
        status = command->run(&arguments);
    else if (status == PROCEED && (layout = sleet_layout_open(arguments.options, &error)))
        status = command->run_in(&arguments, layout);
    else if (status == PROCEED)
        status = cli_fail_with(&error);
    sleet_layout_close(layout);
    return cli_finish_output(status);
}
