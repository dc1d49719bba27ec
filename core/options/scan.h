/* The syntax of an option string, and of the values that several options share. */
#ifndef SLEET_SCAN_H
#define SLEET_SCAN_H

#include <sleet.h>

#include "base/common.h"
#include "base/cpu_list.h"

/* Cuts the next name=value pair out of *text, in place. Returns 1, 0 at the end, or a code.
 * `is_name` tells an option's name, so that "a= b=1" is two pairs. */
int sleet_scan_pair(char **text, bool (*is_name)(const char *word, size_t length), char **name,
                    char **value, sleet_error *error);

/* These take the whole text or nothing. */
bool sleet_scan_number(const char *text, int64_t lowest, int64_t highest, int64_t *number);
bool sleet_scan_duration(const char *text, int64_t *ns);

#endif
