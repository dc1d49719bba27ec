/* The IDs or the times of one file, however it was saved. docs/ids.md lists what is understood.
 * Every line that is not blank gives a value, or is mentioned on standard error. */
#ifndef INPUT_READER_H
#define INPUT_READER_H

#include "reading.h"

/* "-" is standard input. False if the sink stopped it, or after reporting a failure. */
bool input_read(const char *path, const input_settings *settings, input_sink *sink);

#endif
