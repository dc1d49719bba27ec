#include "chaos.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "random.h"
#include "stopwatch.h"

/* The mean time between the faults of one seat. */
enum { INTERVAL_US = 40000, LONGEST_STOP_MS = 100 };

bool chaos_init(stress_chaos *chaos, stress_crew *crew)
{
    *chaos = (stress_chaos){
        .crew = crew,
        .seats = calloc((size_t)crew->arena->settings->processes, sizeof *chaos->seats),
        .random = random_seed(&crew->random),
    };
    /* Adopts the lives that workers fork. */
    return chaos->seats && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
}

void chaos_free(stress_chaos *chaos)
{
    free(chaos->seats);
}

static const stress_settings *settings_of(const stress_chaos *chaos)
{
    return chaos->crew->arena->settings;
}

/* A life in the middle of a fork is left alone, or its child's process ID could be lost. */
static bool is_exposed(const stress_chaos *chaos, int seat)
{
    const crew_member *member = &chaos->crew->members[seat];
    return member->state == SEAT_FILLED && !member->is_forking && !member->is_killed;
}

/* A seat whose life is minting, or -1. */
static int pick_minter(stress_chaos *chaos)
{
    int seats = (int)settings_of(chaos)->processes;
    int start = (int)random_below(&chaos->random, seats);
    for (int i = 0; i < seats; i++) {
        int seat = (start + i) % seats;
        if (is_exposed(chaos, seat) && chaos->seats[seat].has_minted)
            return seat;
    }
    return -1;
}

static int64_t pick_wall_offset_ns(stress_chaos *chaos)
{
    int64_t step_ms = settings_of(chaos)->step_ms;
    if (step_ms == 0)
        return 0;
    int64_t whole_ms = random_below(&chaos->random, 2 * step_ms) - step_ms;
    return whole_ms * MILLISECOND + random_below(&chaos->random, MILLISECOND);
}

static void refill(stress_chaos *chaos, int seat)
{
    shared_seat *shared = &chaos->crew->arena->seats[seat];
    int64_t contested = settings_of(chaos)->contested_machines;
    shared->machine = contested > 0 ? random_below(&chaos->random, contested) : -1;
    shared->wall_offset_ns = pick_wall_offset_ns(chaos);
    chaos->seats[seat] = (chaos_seat){0};

    int parent = random_below(&chaos->random, 3) == 0 ? pick_minter(chaos) : -1;
    if (parent >= 0)
        crew_order_fork(chaos->crew, seat, parent);
    else
        crew_spawn(chaos->crew, seat);
}

static void note_first_id(stress_chaos *chaos, int seat)
{
    chaos->seats[seat].has_minted = true;
    int64_t node = chaos->crew->arena->seats[seat].node;
    for (size_t i = 0; i < chaos->used_node_count; i++) {
        if (llabs(chaos->used_nodes[i] - node) < settings_of(chaos)->description.machines) {
            chaos->counts.takeovers++;
            return;
        }
    }
    if (chaos->used_node_count < CHAOS_NODES_MAX)
        chaos->used_nodes[chaos->used_node_count++] = node;
}

static void kill_life(stress_chaos *chaos, int seat)
{
    chaos->counts.kills++;
    chaos->counts.cycles += chaos->seats[seat].has_minted;
    crew_kill(chaos->crew, seat);
}

static void stop_life(stress_chaos *chaos, int seat)
{
    if (chaos->seats[seat].resume_ns)
        return;
    chaos->counts.stops++;
    chaos->seats[seat].resume_ns =
        stopwatch_ns() + (1 + random_below(&chaos->random, LONGEST_STOP_MS)) * MILLISECOND;
    kill(chaos->crew->members[seat].pid, SIGSTOP);
}

static void restart_life(stress_chaos *chaos, int seat)
{
    chaos->counts.restarts += !atomic_exchange(&chaos->crew->arena->seats[seat].should_leave, true);
}

static void step_clock(stress_chaos *chaos, int seat)
{
    int64_t new_ns = pick_wall_offset_ns(chaos);
    int64_t old_ns = atomic_exchange(&chaos->crew->arena->seats[seat].wall_offset_ns, new_ns);
    chaos->counts.steps_back += new_ns < old_ns;
    chaos->counts.steps_forward += new_ns > old_ns;
}

static void inflict_fault(stress_chaos *chaos)
{
    static void (*const faults[])(stress_chaos *, int) = {
        kill_life, kill_life, kill_life, stop_life, restart_life, step_clock, step_clock,
    };
    /* Faults wait while nobody mints, so that a slow host is tested as well as a fast one. */
    int seat = pick_minter(chaos);
    if (seat < 0)
        return;
    /* Some fall on any life, which may be opening or waiting for a mark. */
    int other = (int)random_below(&chaos->random, settings_of(chaos)->processes);
    if (random_below(&chaos->random, 3) == 0 && is_exposed(chaos, other))
        seat = other;
    faults[random_below(&chaos->random, sizeof faults / sizeof *faults)](chaos, seat);
}

void chaos_work(stress_chaos *chaos, int64_t now_ns)
{
    int64_t seats = settings_of(chaos)->processes;
    bool is_over = now_ns >= chaos->crew->arena->end_ns;
    for (int seat = 0; seat < seats; seat++) {
        const crew_member *member = &chaos->crew->members[seat];
        chaos_seat *state = &chaos->seats[seat];
        if (member->state == SEAT_FILLED && state->resume_ns && now_ns >= state->resume_ns) {
            state->resume_ns = 0;
            kill(member->pid, SIGCONT);
        }
        if (!state->has_minted && crew_has_minted(chaos->crew, seat))
            note_first_id(chaos, seat);
        if (member->state == SEAT_VACANT && !is_over)
            refill(chaos, seat);
    }
    if (is_over || now_ns < chaos->next_fault_ns)
        return;
    inflict_fault(chaos);
    chaos->next_fault_ns =
        now_ns + random_below(&chaos->random, 2 * INTERVAL_US) * MICROSECOND / seats;
}
