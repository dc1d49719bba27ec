#include "clock/calibration.h"

#include <arch.h>
#include <stdlib.h>

#include "base/probes.h"
#include "base/system_clock.h"

#define SHORTEST_MEASUREMENT_NS SLEET_MS_NS
#define GOOD_MEASUREMENT_NS (50 * SLEET_MS_NS)
#define TRUST_LASTS_NS (500 * SLEET_MS_NS)

/* The narrowest of a few tries leaves out interrupts and cold caches. */
static void read_together(sleet_counter_scale *scale)
{
    uint64_t narrowest = UINT64_MAX;
    for (int tries = 0; tries < 5; tries++) {
        uint64_t before = sleet_arch_counter_in_order();
        int64_t boot_ns = sleet_boot_ns();
        uint64_t width = sleet_arch_counter_in_order() - before;
        if (width <= narrowest) {
            narrowest = width;
            scale->count = before + width / 2;
            scale->boot_ns = boot_ns;
        }
    }
}

/* 0 unless the counter ran at 1 MHz to 100 GHz. */
static uint64_t rate_between(const sleet_counter_scale *from, const sleet_counter_scale *to)
{
    uint64_t counts = to->count - from->count;
    int64_t ns = to->boot_ns - from->boot_ns;
    if (ns <= 0 || counts < (uint64_t)ns / 1000 + 1 || counts / 100 > (uint64_t)ns)
        return 0;
    return (uint64_t)(((sleet_wide)ns << 32) / counts);
}

/* Within 0.1%: twice what NTP's discipline changes the kernel's rate by. */
static bool rates_agree(uint64_t a, uint64_t b)
{
    return a && b && (a > b ? a - b : b - a) <= a / 1000;
}

static bool leads_on(const sleet_counter_scale *from, const sleet_counter_scale *to)
{
    return to->count - from->count < from->span &&
           llabs(sleet_counter_scale_at(from, to->count) - to->boot_ns) <= SLEET_BREAK_NS;
}

/* For a "counter" that is time since boot itself. */
static sleet_counter_scale one_to_one(void)
{
    const uint64_t one = UINT64_C(1) << 32;
    int64_t boot_ns = sleet_boot_ns();
    return (sleet_counter_scale){(uint64_t)boot_ns, SLEET_SCALE_LASTS_NS, boot_ns, one, one, 0};
}

void sleet_calibrate(sleet_calibration *calibration)
{
    sleet_counter_scale *scale = &calibration->scale;
    if (!calibration->wanted) {
        *scale = one_to_one();
        return;
    }
    sleet_counter_scale fresh = {0};
    read_together(&fresh);
    /* A short measurement gives a poor rate, so a scale that is still right is kept for a while. */
    if (fresh.boot_ns - scale->boot_ns <
        (leads_on(scale, &fresh) ? GOOD_MEASUREMENT_NS : SHORTEST_MEASUREMENT_NS))
        return;

    if (fresh.boot_ns - calibration->asked_boot_ns >= TRUST_LASTS_NS) {
        calibration->trusted = sleet_counter_is_trusted(NULL, 0);
        calibration->asked_boot_ns = fresh.boot_ns;
    }

    /* A jump, a suspend or a move to a CPU that counts differently spoils one measurement, so only
     * two in a row that agree are believed. */
    fresh.ns_per_count = rate_between(scale, &fresh);
    if (calibration->trusted && rates_agree(fresh.ns_per_count, scale->ns_per_count)) {
        fresh.counts_per_ns = UINT64_MAX / fresh.ns_per_count;
        fresh.span = ((uint64_t)SLEET_SCALE_LASTS_NS << 32) / fresh.ns_per_count;
    }
    fresh.unbroken_since_ns = leads_on(scale, &fresh) ? scale->unbroken_since_ns : fresh.boot_ns;
    *scale = fresh;
    SLEET_PROBE(recalibrate, fresh.ns_per_count, fresh.span);
}

void sleet_calibration_start(sleet_calibration *calibration, bool wanted)
{
    *calibration = (sleet_calibration){.wanted = wanted, .trusted = wanted};
    if (!wanted)
        return;
    read_together(&calibration->scale);
    calibration->asked_boot_ns = calibration->scale.boot_ns;
    for (int tries = 0; tries < 4 && !calibration->scale.span; tries++) {
        sleet_sleep_ns(SHORTEST_MEASUREMENT_NS);
        sleet_calibrate(calibration);
    }
}
