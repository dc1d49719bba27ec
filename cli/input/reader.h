/* The IDs of one file, however it was saved. docs/ids.md lists what is understood. Every line that
 * is not blank gives an ID, or is mentioned on standard error. */
#ifndef INPUT_READER_H
#define INPUT_READER_H

#include "lines.h"
#include "value.h"

typedef struct input_reader input_reader;

/* "-" is standard input. Both arguments must outlast the reader. Reports, and returns NULL, on
 * failure. */
input_reader *input_open(const char *path, const input_settings *settings);

/* The same for an open file, which the reader then owns. */
input_reader *input_adopt(int descriptor, const char *name, const input_settings *settings);

void input_close(input_reader *reader);

/* An ID and its line, or INPUT_END or INPUT_FAILED, after which it must not be called again. */
int64_t input_next(input_reader *reader, uint64_t *line_number);

/* What messages call the file. */
const char *input_name(const char *path);

#endif
