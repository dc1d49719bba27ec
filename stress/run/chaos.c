#include "run.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "common/random.h"
#include "common/stopwatch.h"

/* The mean time between the faults of one seat. */
enum { INTERVAL_US = 40000, LONGEST_STOP_MS = 100, LONGEST_SHARED_STOP_MS = 1000 };

/* With `share`, faults come no faster than for this many seats, or no keeper would get to work. */
enum { SHARED_SEATS_MAX = 8 };

bool chaos_init(stress_chaos *chaos, stress_crew *crew)
{
    const stress_settings *settings = crew->arena->settings;
    bool is_capped = settings->shares && settings->processes > SHARED_SEATS_MAX;
    *chaos = (stress_chaos){
        .interval_us = INTERVAL_US / (is_capped ? SHARED_SEATS_MAX : settings->processes),
        .crew = crew,
        .seats = calloc((size_t)settings->processes, sizeof *chaos->seats),
        .random = random_seed(&crew->random),
    };
    /* Adopts the lives that workers fork. */
    return chaos->seats && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
}

static const stress_settings *settings_of(const stress_chaos *chaos)
{
    return chaos->crew->arena->settings;
}

/* A life in the middle of a fork is left alone, or its child's process ID could be lost. */
static bool is_exposed(const stress_chaos *chaos, int seat)
{
    const crew_member *member = &chaos->crew->members[seat];
    return member->state == SEAT_FILLED && !member->is_forking && !member->is_killed &&
           chaos->seats[seat].pending == CHAOS_NONE;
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

static bool is_keeper(const stress_chaos *chaos, int seat)
{
    return chaos->crew->members[seat].pid == chaos->crew->arena->keeper_pid;
}

/* The keeper's seat, or -1 while it is dead, stopped or some other program. */
static int find_keeper(const stress_chaos *chaos)
{
    for (int seat = 0; seat < settings_of(chaos)->processes; seat++)
        if (is_exposed(chaos, seat) && is_keeper(chaos, seat) && !chaos->seats[seat].resume_ns)
            return seat;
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
    chaos->counts.keeper_kills += is_keeper(chaos, seat);
    chaos->counts.cycles += chaos->seats[seat].has_minted;
    crew_kill(chaos->crew, seat);
}

/* A keeper must often stay stopped for long enough to be replaced. */
static int64_t longest_stop_ms(const stress_settings *settings)
{
    int64_t window_ms = settings->description.window_ns / MILLISECOND;
    if (!settings->shares || window_ms < LONGEST_STOP_MS)
        return LONGEST_STOP_MS;
    return window_ms < LONGEST_SHARED_STOP_MS ? window_ms : LONGEST_SHARED_STOP_MS;
}

static void stop_life(stress_chaos *chaos, int seat)
{
    if (chaos->seats[seat].resume_ns)
        return;
    chaos->counts.stops++;
    chaos->counts.keeper_stops += is_keeper(chaos, seat);
    chaos->seats[seat].resume_ns =
        stopwatch_ns() +
        (1 + random_below(&chaos->random, longest_stop_ms(settings_of(chaos)))) * MILLISECOND;
    kill(chaos->crew->members[seat].pid, SIGSTOP);
}

static void restart_life(stress_chaos *chaos, int seat)
{
    chaos->counts.restarts += !atomic_exchange(&chaos->crew->arena->seats[seat].should_leave, true);
    arena_ring(&chaos->crew->arena->seats[seat]);
}

static void step_clock(stress_chaos *chaos, int seat)
{
    int64_t new_ns = pick_wall_offset_ns(chaos);
    int64_t old_ns = atomic_exchange(&chaos->crew->arena->seats[seat].wall_offset_ns, new_ns);
    chaos->counts.steps_back += new_ns < old_ns;
    chaos->counts.steps_forward += new_ns > old_ns;
}

static void strike(stress_chaos *chaos, int seat, chaos_fault fault)
{
    static void (*const faults[])(stress_chaos *, int) = {
        [CHAOS_KILL] = kill_life,
        [CHAOS_STOP] = stop_life,
        [CHAOS_RESTART] = restart_life,
        [CHAOS_STEP] = step_clock,
    };
    faults[fault](chaos, seat);
}

/* A life on a schedule is nearly always asleep. So half of the signals wait until it has woken, and
 * mints flat out. */
static void strike_member(stress_chaos *chaos, int seat, chaos_fault fault)
{
    int keeper = random_below(&chaos->random, 3) > 0 ? find_keeper(chaos) : -1;
    seat = keeper >= 0 ? keeper : seat;
    if (fault == CHAOS_STEP && settings_of(chaos)->step_ms == 0)
        fault = random_below(&chaos->random, 2) ? CHAOS_KILL : CHAOS_STOP;
    if (fault > CHAOS_STOP || settings_of(chaos)->rate == 0 || !chaos->seats[seat].has_minted ||
        random_below(&chaos->random, 2)) {
        strike(chaos, seat, fault);
        return;
    }
    chaos->seats[seat].pending = fault;
    chaos->crew->arena->seats[seat].is_sprinting = false;
    chaos->crew->arena->seats[seat].should_sprint = true;
    arena_ring(&chaos->crew->arena->seats[seat]);
}

static void strike_sprinter(stress_chaos *chaos, int seat)
{
    chaos->counts.sprints++;
    strike(chaos, seat, chaos->seats[seat].pending);
    chaos->seats[seat].pending = CHAOS_NONE;
    chaos->crew->arena->seats[seat].should_sprint = false;
}

static void inflict_fault(stress_chaos *chaos)
{
    static const chaos_fault faults[] = {
        CHAOS_KILL, CHAOS_KILL, CHAOS_KILL, CHAOS_STOP, CHAOS_RESTART, CHAOS_STEP, CHAOS_STEP,
    };
    /* Faults wait while nobody mints, so that a slow host is tested as well as a fast one. */
    int seat = pick_minter(chaos);
    if (seat < 0)
        return;
    /* Some fall on any life, which may be opening or waiting for a mark. */
    int other = (int)random_below(&chaos->random, settings_of(chaos)->processes);
    if (random_below(&chaos->random, 3) == 0 && is_exposed(chaos, other))
        seat = other;
    chaos_fault fault = faults[random_below(&chaos->random, sizeof faults / sizeof *faults)];
    (settings_of(chaos)->shares ? strike_member : strike)(chaos, seat, fault);
}

static void tend(stress_chaos *chaos, int seat, int64_t now_ns, bool is_over)
{
    const crew_member *member = &chaos->crew->members[seat];
    chaos_seat *state = &chaos->seats[seat];
    if (member->state == SEAT_FILLED && state->resume_ns && now_ns >= state->resume_ns) {
        state->resume_ns = 0;
        kill(member->pid, SIGCONT);
    }
    if (!state->has_minted && crew_has_minted(chaos->crew, seat))
        note_first_id(chaos, seat);
    if (is_over)
        return;
    if (member->state == SEAT_VACANT)
        refill(chaos, seat);
    else if (state->pending != CHAOS_NONE && chaos->crew->arena->seats[seat].is_sprinting)
        strike_sprinter(chaos, seat);
}

void chaos_work(stress_chaos *chaos, int64_t now_ns)
{
    int64_t seats = settings_of(chaos)->processes;
    bool is_over = now_ns >= chaos->crew->arena->end_ns;
    int64_t minting = 0;
    for (int seat = 0; seat < seats; seat++) {
        tend(chaos, seat, now_ns, is_over);
        minting += chaos->seats[seat].has_minted;
    }
    chaos->has_gathered |= minting == seats;
    bool shares = settings_of(chaos)->shares;
    /* Nothing could go on if every keeper were killed before its disk has answered. */
    bool must_wait = shares && (!chaos->has_gathered || chaos->crew->arena->is_at_fence);
    if (is_over || now_ns < chaos->next_fault_ns || must_wait)
        return;
    inflict_fault(chaos);
    chaos->next_fault_ns =
        now_ns + random_below(&chaos->random, 2 * chaos->interval_us) * MICROSECOND;
}
