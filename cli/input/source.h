/* The flags and operands with which a command is given IDs. */
#ifndef INPUT_SOURCE_H
#define INPUT_SOURCE_H

#include "common/arguments.h"
#include "reader.h"

/* clang-format off */
#define INPUT_FLAGS \
    {"from", 0, "FORM", "the IDs' form: " CLI_FORMS}, \
    {"column", 'c', "NAME|N", "the IDs' column, counted from 1, or JSON path such as data.id"}, \
    {"match", 0, "REGEX", "take each match of a POSIX extended expression, or its first group"}, \
    {"skip-bad", 0, NULL, "name and count unreadable lines, and go on"}
#define INPUT_FILE_FLAG {"file", 'f', "FILE", "read the IDs from this file"}
/* clang-format on */

/* Reads INPUT_FLAGS. `layout` may be NULL. Returns 0, or reports and returns CLI_USAGE. */
int input_settings_from(const cli_arguments *arguments, const sleet_layout *layout,
                        input_settings *settings);

/* Calls `visit` for each ID of the operands, or else of --file or standard input, until standard
 * output fails. Returns the exit status. */
int input_each(const cli_arguments *arguments, const sleet_layout *layout,
               void (*visit)(int64_t id, void *context), void *context);

#endif
