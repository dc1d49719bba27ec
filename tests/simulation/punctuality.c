#include "punctuality.h"

#include <inttypes.h>

#include "clocks.h"
#include "journal.h"
#include "process.h"

/* On a quiet host; under drift and stalls; and for as long as a snapshot can vouch for a counter
 * that has jumped. */
#define QUIET_ERROR_NS (50 * SLEET_US_NS)
#define BUSY_ERROR_NS SLEET_MS_NS
#define WILD_ERROR_NS (500 * SLEET_MS_NS)

/* A keeper that nothing holds up has seen a step by then; a takeover takes less than a window more.
 */
#define NOTICE_NS (110 * SLEET_MS_NS)

static void require_within(int64_t error_ns, int64_t bound_ns, const char *which_way)
{
    REQUIRE(error_ns <= bound_ns, "time: an ID is %" PRId64 " ns %s; the bound is %" PRId64,
            error_ns, which_way, bound_ns);
}

void punctuality_check(int64_t earlier, int64_t first, int64_t last, int64_t start_ns)
{
    int64_t wall_at_start_ns = clocks_wall_ns() - (tasks_now_ns - start_ns);
    int64_t ahead_ns = scenario_tick_start_ms(last) * SLEET_MS_NS - clocks_wall_ns();
    int64_t behind_ns =
        !first
            ? 0
            : wall_at_start_ns - (scenario_tick_start_ms(first) + scenario.tick_ms) * SLEET_MS_NS;
    if (scenario.runs_out && !scenario.max_skew_ns && clocks_has_stepped_forward())
        behind_ns = 0; /* a step past the layout's end is never followed */
    if (scenario.phase == PHASE_EXAMINATION) {
        require_within(ahead_ns, QUIET_ERROR_NS, "ahead after recovery");
        require_within(behind_ns, QUIET_ERROR_NS, "behind after recovery");
        return;
    }

    bool wild = scenario.faults & FAULT_COUNTER;
    require_within(ahead_ns - clocks_set_back_ns(), wild ? WILD_ERROR_NS : BUSY_ERROR_NS,
                   "ahead of all that the wall clock has shown");
    if (wild)
        return;
    bool stepped = clocks_last_step_ns() >= 0;
    const lineage *segment = this_task->process->life->lineage;
    int64_t since_ns = sleet_max(clocks_last_step_ns(),
                                 scenario.faults & FAULT_IDLE_MEMBERS ? segment->unkept_ns : 0);
    bool noticed = !(scenario.faults & FAULTS_THAT_HOLD_THE_KEEPER) &&
                   start_ns > since_ns + NOTICE_NS + clocks_patience_ns() +
                                  (scenario.shares ? scenario.window_ns : 0);
    /* A keeper that is stopped as it publishes a slower map leaves readers on the faster one. And
     * after a step forward, a thread may keep to its old tick for a millisecond. */
    bool may_leap = stepped && !noticed && scenario.faults & FAULT_STEP_FORWARD;
    if (earlier && first && !may_leap &&
        !(scenario.faults & (FAULT_STALL | FAULT_FREEZE | FAULT_SUSPEND))) {
        int64_t back_ms = scenario_tick_start_ms(earlier) - scenario_tick_start_ms(first);
        require_within(back_ms * SLEET_MS_NS, scenario.tick_ms * SLEET_MS_NS,
                       "before an earlier one");
    }
    bool only_back = scenario.phase == PHASE_FAULTS && !(scenario.faults & FAULT_STEP_FORWARD);
    if (!stepped || noticed || only_back)
        require_within(behind_ns, BUSY_ERROR_NS, "behind the wall clock");
    if (stepped && noticed && scenario.max_skew_ns) {
        REACHED(SKEW_BOUND);
        require_within(ahead_ns, scenario.max_skew_ns + BUSY_ERROR_NS, "ahead despite max_skew");
    }
}
