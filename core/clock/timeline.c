#include "clock/timeline.h"

#include "base/system_clock.h"

/* A smaller change between the two clocks is put down to reading them one after the other. */
#define STEP_NS (200 * SLEET_US_NS)

/* A thousandth of a smaller step is over between two looks, so it is followed at the first. */
#define LARGE_STEP_NS (61 * SLEET_SECOND_NS)
#define PATIENCE_MAX_NS (60 * SLEET_SECOND_NS)

/* Reads both clocks at one instant, as nearly as a few tries allow. */
static void read_clocks(int64_t *boot_ns, int64_t *wall_ns)
{
    int64_t narrowest = INT64_MAX;
    for (int tries = 0; tries < 16 && narrowest > SLEET_US_NS; tries++) {
        int64_t before = sleet_boot_ns();
        int64_t wall = sleet_wall_ns();
        int64_t width = sleet_boot_ns() - before;
        if (tries == 0 || width < narrowest) {
            narrowest = width;
            *boot_ns = before + width / 2;
            *wall_ns = wall;
        }
    }
}

void sleet_timeline_start(sleet_timeline *timeline, int64_t max_skew_ns, int64_t end_ms)
{
    *timeline = (sleet_timeline){.max_skew_ns = max_skew_ns, .end_ms = end_ms};
    read_clocks(&timeline->map.boot_ns, &timeline->wall_ns);
    timeline->map.time_ns = timeline->now_ns = timeline->wall_ns;
}

int64_t sleet_timeline_patience_ns(const sleet_timeline *timeline)
{
    int64_t size_ns = timeline->wall_ns - timeline->map.time_ns;
    if (timeline->max_skew_ns != INT64_MAX || size_ns <= STEP_NS || SLEET_MUTATED(follows_at_once))
        return 0;
    if (timeline->wall_ns / SLEET_MS_NS >= timeline->end_ms)
        return INT64_MAX;
    return size_ns < LARGE_STEP_NS ? 0 : sleet_min(size_ns / 1000, PATIENCE_MAX_NS);
}

static void steer(sleet_timeline *timeline, int64_t boot_ns, int64_t wall_ns)
{
    /* The map runs on through a stall, as the measure of a later step forward. */
    int64_t time_ns = sleet_time_map_at(&timeline->map, boot_ns);
    timeline->map = (sleet_time_map){boot_ns, time_ns, 0};

    if (timeline->stall == SLEET_WALL_BEHIND) {
        if (wall_ns < timeline->now_ns)
            return;
        time_ns = sleet_min(time_ns, wall_ns);
    }
    int64_t lead_ns = time_ns - wall_ns;
    int64_t since_ns = timeline->behind_since_ns ? timeline->behind_since_ns : boot_ns;
    timeline->behind_since_ns = 0;
    if (lead_ns > timeline->max_skew_ns) {
        timeline->stall = SLEET_WALL_BEHIND;
    } else if (-lead_ns > timeline->max_skew_ns) {
        timeline->stall = SLEET_WALL_AHEAD;
    } else if (boot_ns - since_ns < sleet_timeline_patience_ns(timeline)) {
        timeline->behind_since_ns = SLEET_MUTATED(never_follows) ? boot_ns : since_ns;
    } else {
        timeline->stall = SLEET_RUNNING;
        timeline->map.time_ns = sleet_max(time_ns, wall_ns);
        timeline->map.lead_ns = sleet_max(lead_ns, 0);
    }
    timeline->now_ns = timeline->map.time_ns;
}

int64_t sleet_timeline_follow(sleet_timeline *timeline)
{
    int64_t boot_ns, wall_ns;
    read_clocks(&boot_ns, &wall_ns);
    int64_t step_ns = (wall_ns - timeline->wall_ns) - (boot_ns - timeline->map.boot_ns);
    timeline->wall_ns = wall_ns;
    if (step_ns >=
        LARGE_STEP_NS) /* it gains nothing from the time that an earlier one has lasted */
        timeline->behind_since_ns = 0;
    steer(timeline, boot_ns, wall_ns);

    timeline->steps_back += step_ns < -STEP_NS;
    timeline->steps_forward += step_ns > STEP_NS;
    return step_ns < -STEP_NS || step_ns > STEP_NS ? step_ns : 0;
}

void sleet_timeline_accept_step(sleet_timeline *timeline)
{
    timeline->stall = SLEET_RUNNING;
    timeline->map.time_ns = timeline->now_ns = timeline->wall_ns;
}
