/* What the members of a segment must have in common. */
#ifndef SLEET_SETTINGS_H
#define SLEET_SETTINGS_H

#include "options/options.h"
#include "segment/format.h"

/* Sets the header's boot, key and options to this process's. `identity` is the registry's. */
int sleet_settings_write(sleet_segment_header *header, const sleet_options *options,
                         const char *identity, int64_t window_ns, sleet_error *error);

/* SLEET_EINVAL, naming both sides, unless a member that wrote `ours` can use `theirs`. */
int sleet_settings_compare(const sleet_segment_header *theirs, const sleet_segment_header *ours,
                           const sleet_options *options, sleet_error *error);

/* The part of that which can change in a forked child. */
int sleet_settings_compare_time(const sleet_segment_header *theirs, sleet_error *error);

#endif
