#include "examination.h"

#include <inttypes.h>

#include "calls.h"
#include "chance.h"
#include "clocks.h"
#include "journal.h"

/* How far generator time may be from the wall clock, and a little more. */
#define EDGE_NS (60 * SLEET_US_NS)

static int64_t drained;

/* Sleeps until so long after the start of the next tick. */
static void await_tick(int64_t offset_ns)
{
    int64_t tick_ns = scenario.tick_ms * SLEET_MS_NS;
    task_sleep(tick_ns - (clocks_wall_ns() - scenario.epoch_ms * SLEET_MS_NS) % tick_ns +
               offset_ns);
}

/* Each in a tick of its own, and near an edge, where an error of the clock shows. */
static void check_calls(void)
{
    for (int round = 0; round < 2 * CALL_KINDS; round++) {
        await_tick(EDGE_NS);
        await_tick(round < CALL_KINDS ? EDGE_NS : scenario.tick_ms * SLEET_MS_NS - EDGE_NS);
        this_task->cpu = scenario_draw_cpu();
        int64_t result = calls_make((call_kind)(round % CALL_KINDS));
        REQUIRE(scenario.runs_out ? result == SLEET_EEXHAUSTED : result > 0, "recovery: %s",
                result > 0 ? "an ID after the layout's end" : sleet_strerror((int)result));
    }
}

static void drain(void)
{
    REQUIRE(sleet_pin(this_task->process->life->gen, this_task->cpu) == 0, "sleet_pin failed");
    for (drained = 0; calls_make(CALL_TRY_NEXT) > 0;)
        drained++;
}

static void require_share(uint32_t cpu, int64_t expected, const char *whose)
{
    task_join(task_start(this_task->process, cpu, drain));
    REQUIRE(drained == expected, "share: %s got %" PRId64 " IDs of a tick, not %" PRId64, whose,
            drained, expected);
}

/* One thread takes all that it can get; then a guest, and threads pinned to the next lanes. */
static void check_shares(const sleet_description *description)
{
    int first = (int)chance_between(0, scenario.lanes - 1);
    await_tick(EDGE_NS); /* the last batch may have run into this one */
    await_tick(EDGE_NS);
    bool strict = strcmp(description->order, "strict") == 0;
    bool is_guest =
        !strict && !description->assured_per_second; /* it cannot use the lanes' commit */
    require_share(scenario_cpu_of_lane(first),
                  (!is_guest + description->spares) * description->block, "the first thread");
    require_share(scenario_guest_cpu(), 0, "a late guest");
    if (strict || is_guest)
        return;
    for (int i = 1; i < sleet_min(scenario.lanes, 4); i++) {
        require_share(scenario_cpu_of_lane((first + i) % scenario.lanes), description->block,
                      "a pinned thread");
        REACHED(SHARE);
    }
}

void examination_run(void)
{
    REACHED(EXAMINED);
    check_calls();
    if (!scenario.runs_out)
        check_shares(&this_task->process->life->description);
}
