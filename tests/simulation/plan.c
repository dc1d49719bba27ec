#include "plan.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "calls.h"
#include "chance.h"
#include "clocks.h"

__attribute__((format(printf, 2, 3))) static void add(life *plan, const char *format, ...)
{
    size_t used = strlen(plan->options);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(plan->options + used, sizeof plan->options - used, format, arguments);
    va_end(arguments);
}

/* From the first few machine IDs, so that rivals and successors want the same ones. */
static void add_identity(life *plan)
{
    int64_t count = sleet_min(1 << scenario.bits[SLEET_FIELD_MACHINE], 4);
    plan->machines = chance_one_in(3) ? chance_between(1, sleet_min(count, 3)) : 1;
    plan->machine = chance_one_in(3) ? -1 : chance_between(0, sleet_min(count - plan->machines, 1));
    add(plan, " datacenter=%" PRId64 " machines=%" PRId64, scenario.datacenter, plan->machines);
    if (plan->machine < 0)
        add(plan, " machine=auto");
    else
        add(plan, " machine=%" PRId64, plan->machine);
    add(plan, " streams=%" PRId64, CHANCE_PICK(0, 0, 1, 2, STREAMS_MAX));
    add(plan, "%s", chance_one_in(5) ? " order=strict" : "");
    add(plan, "%s", chance_one_in(10) ? " clock=kernel" : "");
}

static void add_membership(life *plan)
{
    static life usual;
    if (!*usual.options)
        add_identity(&usual);
    add(plan, " share=%s/share-%d", scenario.scratch, process_sandbox(this_task->process));
    if (chance_one_in(8)) {
        add_identity(plan);
        return;
    }
    add(plan, "%s", usual.options);
    plan->machine = usual.machine;
    plan->machines = usual.machines;
}

static void add_limits(life *plan)
{
    plan->timeout_ns = CHANCE_PICK(0, 1, 3, 3, 12, 40) * SLEET_MS_NS;
    add(plan, " window=%" PRId64 "ns timeout=%" PRId64 "ns", scenario.window_ns, plan->timeout_ns);
    if (scenario.max_skew_ns)
        add(plan, " max_skew=%" PRId64 "ns", scenario.max_skew_ns);
    if (scenario.phase != PHASE_FAULTS)
        return;
    if (chance_one_in(2)) {
        plan->open_timeout_ns = chance_between(0, 2 * scenario.window_ns);
        add(plan, " open_timeout=%" PRId64 "ns", plan->open_timeout_ns);
    }
    /* Closing leaves such a floor in the registry, so it lies no further ahead than a mark. */
    if (chance_one_in(plan->shares ? 3 : 8)) {
        int64_t ahead_ns = chance_between(0, scenario.window_ns);
        plan->after = calls_draw_foreign_id(clocks_wall_ns() + ahead_ns);
        add(plan, " after=%" PRId64, plan->after);
    }
}

life plan_draw(void)
{
    life plan = {.manual = chance_one_in(5),
                 .open_timeout_ns = scenario.window_ns + 3 * SLEET_SECOND_NS};
    plan.shares = scenario.shares && !chance_one_in(6);
    plan.idles = plan.shares && scenario_allows(FAULT_IDLE_MEMBERS) && chance_one_in(3);
    plan.manual |= plan.idles;
    plan.only_streams = chance_one_in(5);
    add(&plan, "registry='%s' layout=%s epoch=%" PRId64 " tick=%" PRId64 "ms", scenario.registry,
        scenario.fields, scenario.epoch_ms, scenario.tick_ms);
    (plan.shares ? add_membership : add_identity)(&plan);
    add_limits(&plan);
    add(&plan, "%s", plan.manual ? " keeper=manual" : "");
    return plan;
}

life plan_again(const life *former)
{
    life plan = *former;
    plan.gen = NULL;
    plan.keeper = NULL;
    plan.segment = NULL;
    plan.view = NULL;
    plan.lineage = NULL;
    memset(plan.streams, 0, sizeof plan.streams);
    return plan;
}
