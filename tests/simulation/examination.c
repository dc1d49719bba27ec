#include "examination.h"

#include <inttypes.h>

#include "calls.h"
#include "chance.h"
#include "clocks.h"
#include "journal.h"

/* How far generator time may be from the wall clock, and a little more. */
#define EDGE_NS (60 * SLEET_US_NS)

/* Longer than a tick scale holds. */
#define QUIET_NS (450 * SLEET_MS_NS)

static int64_t drained;

/* A stream's scale serves every CPU, so its time is only as right as their counters agree. */
static bool examines_streams(void)
{
    return !clocks_were_skewed_since(0);
}

/* A lane's CPU has its counter checked, but not again while the lane keeps its quick path. */
static bool examines_lanes(const life *own)
{
    return own->description.streams ? !clocks_were_skewed_since(own->lineage->made_ns)
                                    : examines_streams();
}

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
    int kinds = examines_streams() ? CALL_KINDS : CALL_STREAM_NEXT;
    for (int round = 0; round < 2 * kinds; round++) {
        await_tick(EDGE_NS);
        await_tick(round < kinds ? EDGE_NS : scenario.tick_ms * SLEET_MS_NS - EDGE_NS);
        do
            this_task->cpu = scenario_draw_cpu();
        while (!examines_streams() && !scenario_has_lane(this_task->cpu));
        int64_t result = calls_make((call_kind)(round % kinds));
        REQUIRE(scenario.runs_out ? result == SLEET_EEXHAUSTED : result > 0, "recovery: %s",
                result > 0 ? "an ID after the layout's end" : sleet_strerror((int)result));
    }
}

static void drain(void)
{
    REQUIRE(sleet_pin(this_task->process->life->gen, this_task->cpu) == 0, "sleet_pin failed");
    /* Time stands still, or the widest tick would end before one thread had used it up. */
    scenario.point_ns = 0;
    for (drained = 0; calls_make(CALL_TRY_NEXT) > 0;)
        drained++;
    scenario.point_ns = 1;
}

static void require_share(uint32_t cpu, int64_t expected, const char *whose)
{
    task_join(task_start(this_task->process, cpu, drain));
    REQUIRE(drained == expected, "share: %s got %" PRId64 " IDs of a tick, not %" PRId64, whose,
            drained, expected);
}

static void require_stream_shares(const sleet_description *description)
{
    for (int64_t key = 0; key < description->streams && examines_streams(); key++) {
        for (drained = 0; calls_make_on(CALL_STREAM_TRY_NEXT, (uint64_t)key) > 0;)
            drained++;
        REQUIRE(drained == description->block,
                "share: a stream got %" PRId64 " IDs of a tick, not %" PRId64, drained,
                description->block);
        REACHED(STREAM_SHARE);
    }
}

/* One thread takes all that it can get; then a guest, the streams, and threads pinned to the next
 * lanes. */
static void check_shares(const sleet_description *description)
{
    int first = (int)chance_between(0, scenario.lanes - 1);
    for (int64_t key = 0; key < description->streams && examines_streams(); key++)
        calls_make_on(CALL_STREAM_NEXT, (uint64_t)key); /* finding it may use an ID */
    await_tick(EDGE_NS); /* the last batch may have run into this one */
    await_tick(EDGE_NS);
    bool strict = strcmp(description->order, "strict") == 0;
    require_share(scenario_cpu_of_lane(first), (1 + description->spares) * description->block,
                  "the first thread");
    require_share(scenario_guest_cpu(), 0, "a late guest");
    require_stream_shares(description);
    if (strict)
        return;
    for (int i = 1; i < sleet_min(scenario.lanes, 4); i++) {
        require_share(scenario_cpu_of_lane((first + i) % scenario.lanes), description->block,
                      "a pinned thread");
        REACHED(SHARE);
    }
}

/* The keeper renews the scales. */
static void check_quiet_call(const life *own)
{
    sleet_statistics statistics;
    REQUIRE(sleet_stats(own->gen, &statistics, sizeof statistics) == 0, "sleet_stats failed");
    if (!own->description.streams || !statistics.counter_in_use || !examines_streams() ||
        !chance_one_in(3))
        return;
    this_task->cpu = scenario_cpu_of_lane(0);
    call_kind kind = chance_one_in(2) ? CALL_NEXT : CALL_STREAM_NEXT;
    await_tick(EDGE_NS);
    calls_make_on(kind, 0);
    task_sleep(QUIET_NS);
    const uint64_t *quick = &journal->counts[kind == CALL_NEXT ? EVENT_SCALED : EVENT_STREAM_QUICK];
    uint64_t before = *quick;
    calls_make_on(kind, 0);
    REQUIRE(*quick > before, "a quiet lane or stream takes the slow path");
    REACHED(QUIET);
}

void examination_run(void)
{
    if (!examines_lanes(this_task->process->life))
        return;
    REACHED(EXAMINED);
    check_calls();
    if (scenario.runs_out)
        return;
    check_shares(&this_task->process->life->description);
    check_quiet_call(this_task->process->life);
}
