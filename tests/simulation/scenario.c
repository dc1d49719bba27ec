#include "scenario.h"

#include <stdio.h>

#include "chance.h"

run_scenario scenario;

static void write_fields(const sleet_role order[SLEET_ROLES])
{
    static const char *const names[] = {"time", "datacenter", "machine", "sequence"};
    for (int i = SLEET_ROLES, shift = 0; i-- > 0; shift += scenario.bits[order[i]])
        scenario.shift[order[i]] = shift;
    char *end = scenario.fields;
    for (int i = 0; i < SLEET_ROLES; i++)
        if (scenario.bits[order[i]])
            end += sprintf(end, "%s%s:%d", i ? "," : "", names[order[i]], scenario.bits[order[i]]);
}

/* Mostly with few more slots than lanes, so that blocks and ticks fill all the time. */
static void draw_layout(void)
{
    sleet_role order[] = {SLEET_FIELD_TIME, SLEET_FIELD_DATACENTER, SLEET_FIELD_MACHINE,
                          SLEET_FIELD_SEQUENCE};
    int *bits = memcpy(scenario.bits, (int[]){41, 5, 5, 12}, sizeof scenario.bits);
    scenario.tick_ms = 1;
    if (!chance_one_in(8)) {
        int lane_bits = 31 - __builtin_clz((unsigned)scenario.lanes);
        bits[SLEET_FIELD_SEQUENCE] = (int)sleet_min(chance_between(1, 6) + lane_bits, 12);
        bits[SLEET_FIELD_MACHINE] = (int)chance_between(0, 3);
        bits[SLEET_FIELD_DATACENTER] = (int)chance_between(0, 2);
        scenario.tick_ms = CHANCE_PICK(1, 1, 1, 2, 10);
        for (int i = SLEET_ROLES - 1; i > 1; i--) {
            int64_t other = chance_between(1, i);
            sleet_role kept = order[i];
            order[i] = order[other];
            order[other] = kept;
        }
    }
    scenario.datacenter = chance_between(0, (1 << bits[SLEET_FIELD_DATACENTER]) - 1);
    scenario.epoch_ms = INT64_C(1288834974650);
    scenario.runs_out = chance_one_in(25);
    if (scenario.runs_out) {
        bits[SLEET_FIELD_TIME] = 30;
        int64_t ticks_left =
            chance_between(1, scenario.duration_ns / SLEET_MS_NS) / scenario.tick_ms;
        scenario.epoch_ms = START_MS + (ticks_left - (1 << 30)) * scenario.tick_ms;
    }
    write_fields(order);
}

static void draw_host(void)
{
    scenario.lanes = (int)CHANCE_PICK(1, 2, 2, 3, 4, 4, 8, 0, 0, LANES_MAX);
    if (!scenario.lanes)
        scenario.lanes = (int)chance_between(1, LANES_MAX);
    scenario.first_cpu = (int)CHANCE_PICK(0, 0, 37);
    scenario.cpu_stride = (int)chance_between(1, 2);
    scenario.busy_lanes = (int)chance_spread(1, scenario.lanes);
    scenario.has_guests = chance_one_in(3);
    scenario.has_cpu_register = !chance_one_in(8);
}

/* Members of a segment meet a few faults that are dangerous together, and no others that could
 * excuse the outcome. */
static void draw_theme(void)
{
    scenario.shares = true;
    scenario.faults &= FAULT_DRIFT | FAULT_MIGRATION | FAULT_SIGNAL;
    scenario.faults |= (unsigned)CHANCE_PICK(
        FAULT_CRASH, FAULT_CRASH | FAULT_IDLE_MEMBERS, FAULT_CRASH | FAULT_SEGMENT,
        FAULT_REMOVAL | FAULT_IDLE_MEMBERS, FAULT_REMOVAL | FAULT_IDLE_MEMBERS,
        FAULT_LOCAL_LOCKS | FAULT_FREEZE, FAULT_COUNTER);
}

/* Each run leaves out some kinds: one fault can hide another, and the fewer there are, the more the
 * checks can demand. */
static void draw_faults(void)
{
    int64_t odds = CHANCE_PICK(1, 2, 2, 3, 5, 10);
    for (int kind = 0; kind < FAULT_KINDS; kind++)
        scenario.faults |= (unsigned)chance_one_in(odds) << kind;
    /* Under these the ledger has to excuse some IDs, so most runs go without. */
    if (chance_one_in(2))
        scenario.faults &= ~(unsigned)FAULT_REMOVAL;
    if (chance_one_in(2))
        scenario.faults &= ~(unsigned)FAULT_CLONE;
    if (chance_one_in(2))
        scenario.faults &= ~(unsigned)FAULT_LOCAL_LOCKS;
    if (chance_one_in(4))
        draw_theme();
    if (scenario.faults & FAULT_LOCAL_LOCKS) /* it could tear both copies of a record */
        scenario.faults &= ~(unsigned)FAULT_POWER_CUT;
    if (scenario.max_skew_ns && chance_one_in(2)) { /* only then is there a bound to check */
        scenario.faults &= ~(unsigned)(FAULTS_THAT_HOLD_THE_KEEPER | FAULT_COUNTER);
        scenario.faults |= FAULT_STEP_BACK;
    }
    scenario.point_ns = chance_spread(4, 100);
    scenario.switch_odds = chance_spread(2, 40);
    scenario.stall_odds = chance_spread(60, 4000);
    scenario.stalls_readers = chance_one_in(3);
    scenario.kills_writers = chance_one_in(4);
    scenario.migration_odds = chance_spread(10, 1000);
    scenario.signal_odds = chance_spread(20, 1000);
    scenario.disk_odds = chance_spread(10, 200);
}

void scenario_draw(const char *scratch)
{
    scenario.scratch = scratch;
    snprintf(scenario.registry, sizeof scenario.registry, "%s/registry", scratch);
    snprintf(scenario.boot_id_path, sizeof scenario.boot_id_path, "%s/boot_id", scratch);
    scenario.window_ns = CHANCE_PICK(10, 40, 40, 200, 200, 200, 1000, 2000) * SLEET_MS_NS;
    scenario.duration_ns = scenario.window_ns * chance_between(3, 16);
    if (chance_one_in(5))
        scenario.max_skew_ns = chance_spread(SLEET_MS_NS, SLEET_SECOND_NS);
    draw_host();
    draw_layout();
    scenario.shares = chance_one_in(2);
    draw_faults();
    scenario.processes = (int)CHANCE_PICK(1, 1, 2, 2, PROCESSES_MAX);
    if (scenario.shares)
        scenario.processes = (int)chance_between(2, PROCESSES_MAX);
    for (int i = 1; i < scenario.processes && scenario.faults & FAULT_LOCAL_LOCKS; i++)
        scenario.sandboxes[i] = (int)chance_between(i == 1, i);
    scenario.threads = chance_one_in(40) ? scenario.lanes : (int)chance_between(1, 8);
    if (scenario.threads > 8)
        scenario.busy_lanes = scenario.lanes;
}

bool scenario_allows(unsigned faults)
{
    return scenario.phase == PHASE_FAULTS && scenario.faults & faults;
}

/* Lanes are in the order of the topology, which is not that of the CPUs' numbers. */
uint32_t scenario_cpu_of_lane(int lane)
{
    int place = (lane + scenario.lanes / 2) % scenario.lanes;
    return (uint32_t)(scenario.first_cpu + place * scenario.cpu_stride);
}

bool scenario_has_lane(uint32_t cpu)
{
    int offset = (int)cpu - scenario.first_cpu;
    return offset >= 0 && offset % scenario.cpu_stride == 0 &&
           offset / scenario.cpu_stride < scenario.lanes;
}

/* In a hole among the lanes' numbers, or above them all. */
uint32_t scenario_guest_cpu(void)
{
    uint32_t cpu = (uint32_t)CHANCE_PICK(0, 1, CPU_LIMIT - 2);
    return scenario_has_lane(cpu) ? CPU_LIMIT - 1 : cpu;
}

uint32_t scenario_draw_cpu(void)
{
    if (scenario.has_guests && chance_one_in(4))
        return scenario_guest_cpu();
    /* The last lane is always among the busy ones: its block borders on the spares. */
    int busy = (int)chance_between(1, scenario.busy_lanes);
    return scenario_cpu_of_lane(busy * scenario.lanes / scenario.busy_lanes - 1);
}

int64_t scenario_field(int64_t id, sleet_role role)
{
    return id >> scenario.shift[role] & ((INT64_C(1) << scenario.bits[role]) - 1);
}

int64_t scenario_tick_start_ms(int64_t id)
{
    return scenario.epoch_ms + (id >> scenario.shift[SLEET_FIELD_TIME]) * scenario.tick_ms;
}
