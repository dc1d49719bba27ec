/* What an open checks of a segment: the settings that its members must have in common, and its
 * contents, while they mint. */
#ifndef SLEET_SETTINGS_H
#define SLEET_SETTINGS_H

#include "options/options.h"
#include "segment/format.h"
#include "segment/segment.h"

/* Sets the header's boot, key and options to this process's. `identity` is the registry's. */
int sleet_settings_write(sleet_segment_header *header, const sleet_options *options,
                         const char *identity, int64_t window_ns, sleet_error *error);

/* SLEET_EINVAL, naming both sides, unless a member that wrote `ours` can use `theirs`. */
int sleet_settings_compare(const sleet_segment_header *theirs, const sleet_segment_header *ours,
                           const sleet_options *options, sleet_error *error);

/* The part of that which can change in a forked child. */
int sleet_settings_compare_time(const sleet_segment_header *theirs, sleet_error *error);

/* SLEET_EIO if its words contradict each other or the options, as after a stray write. SLEET_ECLOCK
 * if it is sound, but its time is far ahead of the wall clock or has run out. Its header must have
 * been checked.
 */
int sleet_segment_check(const sleet_segment *segment, const sleet_options *options,
                        int64_t window_ns, sleet_error *why);

#endif
