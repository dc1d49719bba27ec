/* Turning the cycle counter into time since boot. */
#ifndef SLEET_CALIBRATION_H
#define SLEET_CALIBRATION_H

#include "base/common.h"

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
} sleet_scale;

/* `count` must lie in the span. */
SLEET_INLINE int64_t sleet_scale_at(const sleet_scale *scale, uint64_t count)
{
    return scale->boot_ns + (int64_t)((count - scale->count) * scale->ns_per_count >> 32);
}

typedef struct {
    sleet_scale scale;
    bool wanted;  /* false with the kernel's clock: then the counter is never read */
    bool trusted; /* by the kernel, when last asked */
    int64_t asked_boot_ns;
} sleet_calibration;

/* Takes 2 ms if the counter is wanted. */
void sleet_calibration_start(sleet_calibration *calibration, bool wanted);

/* Measures the rate since the last measurement, and vouches for a stretch from now. */
void sleet_calibrate(sleet_calibration *calibration);

#endif
