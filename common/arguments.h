/* Flags, help and the option string, for all the programs. Every library option is a flag
 * of every command; the library's own table says which there are. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include <sleet.h>

#include <stdbool.h>

enum { CLI_FLAGS_MAX = 32, CLI_OPTIONS_MAX = 48, CLI_OPTIONS_SIZE = 16384, CLI_GIVEN_MAX = 256 };

#define CLI_DEFAULT_OPTIONS "machine=auto "

typedef struct {
    const char *name;  /* without the dashes */
    char letter;       /* or 0 */
    const char *value; /* a word for its value in the help; NULL for a switch */
    const char *help;
} cli_flag;

typedef struct cli_command cli_command;

typedef struct {
    const cli_command *command;
    char **operands;
    int operand_count;
    char options[CLI_OPTIONS_SIZE]; /* the library options given, quoted, after the defaults */
    const char *flag_values[CLI_FLAGS_MAX];
    const char *option_values[CLI_OPTIONS_MAX];
    struct {
        const char *const *place; /* in one of the two above */
        const char *value;
    } given[CLI_GIVEN_MAX];
    size_t given_count;
} cli_arguments;

struct cli_command {
    const char *name;      /* as the user types it: "sleet next" */
    const char *operands;  /* for the usage line; NULL if it takes none */
    const char *summary;   /* one line, lower case, no full stop */
    const char *details;   /* paragraphs for --help, each line ended; or NULL */
    const cli_flag *flags; /* ended by {0}; or NULL */
    unsigned scope;        /* the SLEET_SCOPE bits of the options that --help lists */
    int (*run)(const cli_arguments *arguments);
    int (*run_in)(const cli_arguments *arguments, const sleet_layout *layout); /* or this */
};

/* Parses argv[1...], answers --help and --version, runs the command and closes standard output.
 * Returns the exit status. */
int cli_run(const cli_command *command, int argc, char **argv);

/* Dashes and underscores are alike. */
bool cli_same_name(const char *first, const char *second);

/* The answer to --help. */
void cli_print_help(const cli_command *command);

/* What was given for a flag or a library option: NULL if nothing, "" for a switch. */
const char *cli_value(const cli_arguments *arguments, const char *name);

/* What a flag was given the `index`th time, counting from 0; NULL past the last. */
const char *cli_value_at(const cli_arguments *arguments, const char *name, size_t index);

/* Reads a whole-number flag into `number`, which stays if the flag is absent. Returns 0, or reports
 * and returns CLI_USAGE. */
int cli_number(const cli_arguments *arguments, const char *name, int64_t lowest, int64_t highest,
               int64_t *number);

/* The same for a duration from 1ns to 3600s. */
int cli_duration(const cli_arguments *arguments, const char *name, int64_t *duration_ns);

/* The same from 1 ms to `most_s` seconds, where a number with no unit is seconds. */
int cli_seconds(const cli_arguments *arguments, const char *name, int64_t most_s,
                int64_t *duration_ns);

/* The nanoseconds in a text such as "1.5s", or -1. It has the library's units, and a number with
 * none is read in `bare_unit`, which "" forbids. */
int64_t cli_parse_duration(const char *text, const char *bare_unit);

/* The same for a flag that names a text form, and that flag's help. */
#define CLI_FORMS                                                                                  \
    "decimal (default), padded, hex, base58, base62, base32 (Crockford's) or zbase32 (the Base32 " \
    "of bwmarrin/snowflake)"
int cli_form(const cli_arguments *arguments, const char *name, sleet_form *form);

/* Appends name='value' to an option string. Returns 0, or reports and returns CLI_USAGE. */
int cli_append_option(char options[CLI_OPTIONS_SIZE], const char *name, const char *value);

#endif
