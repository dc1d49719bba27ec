/* The flags and operands with which a command is given IDs. */
#ifndef INPUT_SOURCE_H
#define INPUT_SOURCE_H

#include "reader.h"

/* clang-format off */
#define INPUT_PLACE_FLAGS(values, path) \
    {"column", 'c', "NAME|N", "the " values "' column, counted from 1, or JSON path such as " path}, \
    {"match", 0, "REGEX", "take each match of a POSIX extended expression, or its first group"}, \
    {"quotes", 0, "csv|none", "whether a table's quotes enclose cells, or are mere text"}
#define INPUT_FLAGS \
    {"from", 0, "FORM", "the IDs' form: " CLI_FORMS}, INPUT_PLACE_FLAGS("IDs", "data.id"), \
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
