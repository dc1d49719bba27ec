#include "arguments.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "help.h"
#include "report.h"

/* Not an exit status: the arguments are fine and the command should run. */
enum { PROCEED = -1 };

/* A flag may spell an option's underscores as dashes. */
static bool same_name(const char *typed, size_t length, const char *name)
{
    if (strlen(name) != length)
        return false;
    for (size_t i = 0; i < length; i++)
        if (typed[i] != name[i] && !(typed[i] == '-' && name[i] == '_'))
            return false;
    return true;
}

static int find_flag(const cli_command *command, const char *name, size_t length, char letter)
{
    for (int i = 0; command->flags && i < CLI_FLAGS_MAX && command->flags[i].name; i++)
        if (letter ? command->flags[i].letter == letter
                   : same_name(name, length, command->flags[i].name))
            return i;
    return -1;
}

static int find_option(const char *name, size_t length)
{
    const sleet_option *option;
    for (int i = 0; i < CLI_OPTIONS_MAX && (option = sleet_option_at((size_t)i)); i++)
        if (same_name(name, length, option->name))
            return i;
    return -1;
}

const char *cli_value(const cli_arguments *arguments, const char *name)
{
    int index = find_flag(arguments->command, name, strlen(name), 0);
    if (index >= 0)
        return arguments->flag_values[index];
    index = find_option(name, strlen(name));
    return index >= 0 ? arguments->option_values[index] : NULL;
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
    const char *registry = getenv("SLEET_REGISTRY");
    snprintf(arguments->options, sizeof arguments->options, "machine=auto %s",
             registry && *registry ? "" : "registry=local ");
    for (size_t i = 0; i < CLI_OPTIONS_MAX; i++) {
        const char *value = arguments->option_values[i];
        if (value && cli_append_option(arguments->options, sleet_option_at(i)->name, value))
            return CLI_USAGE;
    }
    return PROCEED;
}

/* Stores the value that is attached to the flag at argv[*at], or else the next argument. */
static int take_value(const char **place, const char *attached, int argc, char **argv, int *at)
{
    if (!attached && *at + 1 == argc)
        return cli_fail(CLI_USAGE, "%s needs a value", argv[*at]);
    *place = attached ? attached : argv[++*at];
    return PROCEED;
}

static int take_long_flag(cli_arguments *arguments, int argc, char **argv, int *at)
{
    const cli_command *command = arguments->command;
    const char *name = argv[*at] + 2;
    size_t length = strcspn(name, "=");
    const char *attached = name[length] ? name + length + 1 : NULL;

    int flag = find_flag(command, name, length, 0);
    int option = find_option(name, length);
    if (flag < 0 && option < 0)
        return cli_fail(CLI_USAGE, "unknown flag --%.*s; see %s --help", (int)length, name,
                        command->name);
    if (flag < 0)
        return take_value(&arguments->option_values[option], attached, argc, argv, at);
    if (command->flags[flag].value)
        return take_value(&arguments->flag_values[flag], attached, argc, argv, at);
    if (attached)
        return cli_fail(CLI_USAGE, "--%.*s takes no value", (int)length, name);
    arguments->flag_values[flag] = "";
    return PROCEED;
}

/* Several may share a dash: -qn5. */
static int take_letters(cli_arguments *arguments, int argc, char **argv, int *at)
{
    const cli_command *command = arguments->command;
    for (const char *letter = argv[*at] + 1; *letter; letter++) {
        int flag = find_flag(command, "", 0, *letter);
        if (flag < 0)
            return cli_fail(CLI_USAGE, "unknown flag -%c; see %s --help", *letter, command->name);
        if (command->flags[flag].value)
            return take_value(&arguments->flag_values[flag], letter[1] ? letter + 1 : NULL, argc,
                              argv, at);
        arguments->flag_values[flag] = "";
    }
    return PROCEED;
}

/* Not getopt_long: it takes any prefix of a flag, so a new flag could break an old script, and it
 * takes "-5" for a flag where the user should hear that an ID is never negative. */
static int parse(cli_arguments *arguments, int argc, char **argv)
{
    const cli_command *command = arguments->command;
    bool flags_ended = false;
    for (int at = 1; at < argc; at++) {
        const char *word = argv[at];
        if (flags_ended || word[0] != '-' || !word[1] || isdigit((unsigned char)word[1])) {
            if (!command->operands)
                return cli_fail(CLI_USAGE, "unexpected argument '%.*s'; see %s --help",
                                (int)strcspn(word, "=@"), word, command->name);
            arguments->operands[arguments->operand_count++] = argv[at];
        } else if (strcmp(word, "--") == 0) {
            flags_ended = true;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            cli_print_help(command);
            return CLI_OK;
        } else if (strcmp(word, "--version") == 0) {
            printf("sleet %s\n", sleet_version());
            return CLI_OK;
        } else if ((word[1] == '-' ? take_long_flag : take_letters)(arguments, argc, argv, &at) !=
                   PROCEED) {
            return CLI_USAGE;
        }
    }
    return build_options(arguments);
}

int cli_run(const cli_command *command, int argc, char **argv)
{
    /* A closed pipe or a file size limit must end in an orderly close, which lowers the mark. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    cli_name = command->name;

    cli_arguments arguments = {.command = command, .operands = argv + 1};
    int status = parse(&arguments, argc, argv);
    if (status == PROCEED)
        status = command->run(&arguments);
    return cli_finish_output(status);
}
