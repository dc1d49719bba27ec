/* The sleet command: finds the subcommand. Each is one file in commands/, from which the build
 * writes commands.inc. */
#include <string.h>

#include "common/arguments.h"
#include "common/report.h"

#define COMMAND(name) extern const cli_command cli_##name##_command;
#include "commands.inc"
#undef COMMAND

static const cli_command *const commands[] = {
#define COMMAND(name) &cli_##name##_command,
#include "commands.inc"
#undef COMMAND
    NULL,
};

static const char *word_for(const cli_command *command)
{
    return command->name + strlen("sleet ");
}

static void print_commands(FILE *out)
{
    fputs("Usage: sleet COMMAND [FLAG...]\n\n"
          "sleet mints and reads Snowflake IDs: 64-bit, unique, ordered by time.\n\n"
          "Commands:\n",
          out);
    for (const cli_command *const *command = commands; *command; command++)
        fprintf(out, "  %-9s %s\n", word_for(*command), (*command)->summary);
    fputs("\nSee 'sleet COMMAND --help' for a command's flags, and 'sleet --version'.\n", out);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_commands(stderr);
        return CLI_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        print_commands(stdout);
        return cli_finish_output(CLI_OK);
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("sleet %s\n", sleet_version());
        return cli_finish_output(CLI_OK);
    }
    for (const cli_command *const *command = commands; *command; command++)
        if (strcmp(argv[1], word_for(*command)) == 0)
            return cli_run(*command, argc - 1, argv + 1);
    return cli_fail(CLI_USAGE, "unknown command '%.64s'; see sleet --help", argv[1]);
}
