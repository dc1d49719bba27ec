/* Turning the cycle counter into time since boot. */
#ifndef SLEET_CALIBRATION_H
#define SLEET_CALIBRATION_H

#include "common.h"

/* Vouches for the counts from `count` up to `count + span`, and for no others. */
typedef struct {
    uint64_t count;
    uint64_t span;         /* 0 while the counter is not to be used */
    int64_t boot_ns;       /* at `count` */
    uint64_t ns_per_count; /* both times 2^32 */
    uint64_t counts_per_ns;
} sleet_scale;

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
