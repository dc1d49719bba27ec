/* The layout that a command's flags name. */
#ifndef INPUT_LAYOUT_H
#define INPUT_LAYOUT_H

#include "common/arguments.h"

/* Runs `work` with the layout open. Returns the exit status. */
int input_with_layout(const cli_arguments *arguments,
                      int (*work)(const cli_arguments *arguments, const sleet_layout *layout));

#endif
