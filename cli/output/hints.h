/* Remarks on standard error about input that is valid, but probably not what was meant. */
#ifndef OUTPUT_HINTS_H
#define OUTPUT_HINTS_H

#include <sleet.h>

#include <stdbool.h>

/* Remarks on an ID whose time is more than a year away. Returns whether it did. */
bool output_hint_future(int64_t id, int64_t unix_ms);

/* Reads a time, and remarks on a number that looks like seconds or a date. Returns 0, or reports
 * and returns CLI_USAGE. */
int output_read_time(const char *text, int64_t *unix_ms);

#endif
