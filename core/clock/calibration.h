/* Turning the cycle counter into time since boot. */
#ifndef SLEET_CALIBRATION_H
#define SLEET_CALIBRATION_H

#include "base/common.h"

/* Four of the keeper's rounds. Also keeps counts times ns_per_count within 64 bits. */
#define SLEET_SCALE_LASTS_NS (400 * SLEET_MS_NS)

/* Each CPU's counter is held against the kernel's clock this often, and after any break in the
 * scales. It must be this close. */
#define SLEET_CHECK_LASTS_NS (500 * SLEET_MS_NS)
#define SLEET_CHECK_TOLERANCE_NS (20 * SLEET_US_NS)

/* A larger change of time voids the tick scales; a smaller one is the jitter of measuring. */
#define SLEET_BREAK_NS (2 * SLEET_US_NS)

/* Vouches for the counts from `count` up to `count + span`, and for no others. */
typedef struct {
    uint64_t count;
    uint64_t span;         /* 0 while the counter is not to be used */
    int64_t boot_ns;       /* at `count` */
    uint64_t ns_per_count; /* both times 2^32 */
    uint64_t counts_per_ns;
    /* The boot_ns of the earliest scale from which each has led on to the next. The keeper breaks
     * that chain when it moves to a CPU that counts differently. */
    int64_t unbroken_since_ns;
} sleet_counter_scale;

/* `count` must lie in the span. */
SLEET_INLINE int64_t sleet_counter_scale_at(const sleet_counter_scale *scale, uint64_t count)
{
    return scale->boot_ns + (int64_t)((count - scale->count) * scale->ns_per_count >> 32);
}

typedef struct {
    sleet_counter_scale scale;
    uint64_t wanted;  /* 0 with the kernel's clock: then the counter is never read */
    uint64_t trusted; /* by the kernel, when last asked */
    int64_t asked_boot_ns;
} sleet_calibration;

/* Takes 2 ms if the counter is wanted. */
void sleet_calibration_start(sleet_calibration *calibration, bool wanted);

/* Measures the rate since the last measurement, and vouches for a stretch from now. */
void sleet_calibrate(sleet_calibration *calibration);

#endif
