/* The syntax of an option string, and of the values that several options share. */
#ifndef SLEET_SCAN_H
#define SLEET_SCAN_H

#include <hwloc.h>
#include <sleet.h>

#include "base/common.h"

enum { SLEET_CPU_NUMBER_MAX = 65535 };

/* Cuts the next name=value pair out of *text, in place. Returns 1, 0 at the end, or a code. */
int sleet_scan_pair(char **text, char **name, char **value, sleet_error *error);

/* These take the whole text or nothing. */
bool sleet_scan_number(const char *text, int64_t lowest, int64_t highest, int64_t *number);
bool sleet_scan_duration(const char *text, int64_t *ns);

/* Adds the CPUs of a list such as "2,3,8-11" to `cpus`, unless that is NULL. */
bool sleet_scan_cpu_list(const char *text, hwloc_bitmap_t cpus);

#endif
