/* The text of --help. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "arguments.h"

void cli_print_help(const cli_command *command);

#endif
