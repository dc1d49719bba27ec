#include "clocks.h"

#include "chance.h"
#include "scenario.h"
#include "tasks.h"

static int64_t wall_error_ns, highest_wall_error_ns, last_step_ns = -1;
static int64_t stepped_forward_ns, glitch_ns, glitch_end_ns;
static int64_t booted_ns;

static struct {
    int64_t nominal_rate, rate; /* counts a nanosecond, times 2^32 */
    int64_t since_ns;
    uint64_t count; /* at since_ns */
    uint64_t skew[CPU_LIMIT];
    bool is_skewed;
    int64_t skewed_ns; /* when it last was */
    bool trusted;
} counter;

static uint64_t counts_in(int64_t ns)
{
    __extension__ typedef __int128 wide;
    return (uint64_t)((wide)ns * counter.rate >> 32);
}

void clocks_boot(void)
{
    booted_ns = tasks_now_ns - chance_spread(SLEET_SECOND_NS, 1000000 * SLEET_SECOND_NS);
    memset(&counter, 0, sizeof counter);
    int64_t megahertz = CHANCE_PICK(24, 1000, 2100, 3700);
    counter.rate = counter.nominal_rate = (megahertz << 32) / 1000;
    counter.since_ns = tasks_now_ns;
    /* Now and then it is about to wrap. */
    counter.count = counts_in(chance_one_in(8) ? -scenario.window_ns : clocks_boot_ns());
    counter.trusted = !chance_one_in(12);
}

int64_t clocks_wall_ns(void)
{
    return START_MS * SLEET_MS_NS + tasks_now_ns + wall_error_ns;
}

int64_t clocks_shown_wall_ns(void)
{
    bool glitches = tasks_now_ns < glitch_end_ns && scenario.phase == PHASE_FAULTS;
    return clocks_wall_ns() + (glitches ? clocks_set_back_ns() + glitch_ns : 0);
}

int64_t clocks_boot_ns(void)
{
    return tasks_now_ns - booted_ns;
}

uint64_t clocks_counter(uint32_t cpu)
{
    return counter.count + counts_in(tasks_now_ns - counter.since_ns) + counter.skew[cpu];
}

bool clocks_counter_is_trusted(void)
{
    return counter.trusted;
}

int64_t clocks_set_back_ns(void)
{
    return highest_wall_error_ns - wall_error_ns;
}

int64_t clocks_last_step_ns(void)
{
    return last_step_ns;
}

bool clocks_has_stepped_forward(void)
{
    return stepped_forward_ns > 0;
}

int64_t clocks_patience_ns(void)
{
    /* And a round of the keeper, to see that the time is over. */
    const int64_t minute_ns = 60 * SLEET_SECOND_NS;
    return stepped_forward_ns <= minute_ns || scenario.max_skew_ns
               ? 0
               : sleet_min(stepped_forward_ns / 1000, minute_ns) + 200 * SLEET_MS_NS;
}

bool clocks_may_be_ignored(void)
{
    return scenario.runs_out && !scenario.max_skew_ns && stepped_forward_ns > 0;
}

bool clocks_were_skewed_since(int64_t ns)
{
    return counter.is_skewed && counter.skewed_ns >= ns;
}

void clocks_step_wall(int64_t ns)
{
    stepped_forward_ns += sleet_max(ns, 0);
    wall_error_ns += ns;
    highest_wall_error_ns = sleet_max(highest_wall_error_ns, wall_error_ns);
    last_step_ns = sleet_max(last_step_ns, tasks_now_ns);
}

bool clocks_glitch(int64_t ns, int64_t lasts_ns)
{
    if (glitch_ns)
        return false;
    glitch_ns = ns;
    last_step_ns = glitch_end_ns = tasks_now_ns + lasts_ns;
    return true;
}

void clocks_drift(int64_t parts_per_million)
{
    counter.count += counts_in(tasks_now_ns - counter.since_ns);
    counter.since_ns = tasks_now_ns;
    counter.rate = counter.nominal_rate + counter.nominal_rate * parts_per_million / 1000000;
}

void clocks_shift_counters(int64_t ns)
{
    counter.count += counts_in(ns);
}

void clocks_shift_counter(uint32_t cpu, int64_t ns)
{
    counter.skew[cpu] += counts_in(ns);
    counter.is_skewed = true;
    counter.skewed_ns = tasks_now_ns;
}

void clocks_toggle_trust(void)
{
    counter.trusted = !counter.trusted;
}
