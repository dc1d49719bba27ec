/* What an open can check of a segment's contents, while its members mint. */
#ifndef SLEET_HEALTH_H
#define SLEET_HEALTH_H

#include "options/options.h"
#include "segment/segment.h"

/* SLEET_EIO if its words contradict each other or the options, as after a stray write. SLEET_ECLOCK
 * if it is sound, but its time is far ahead of the wall clock or has run out. Its header must have
 * been checked.
 */
int sleet_segment_check(const sleet_segment *segment, const sleet_options *options,
                        int64_t window_ns, sleet_error *why);

#endif
