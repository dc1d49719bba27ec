#include "ledger.h"

#include <inttypes.h>
#include <stdlib.h>

#include "chance.h"
#include "clocks.h"
#include "journal.h"
#include "process.h"

static struct {
    int64_t durable_mark_ms;
    int64_t highest_written_ms;
    int64_t excused_until_ms;
    int64_t last_used_ms;
    const lineage *last_claimant;
} machines[MACHINE_LIMIT];

typedef struct {
    int64_t id; /* no ID is 0 */
    const lineage *minter;
} entry;

/* Open addressing. */
typedef struct {
    entry *places;
    size_t size, count;
} id_table;

static entry *place_of(const id_table *table, int64_t id)
{
    size_t at = chance_scatter((uint64_t)id) & (table->size - 1);
    while (table->places[at].id && table->places[at].id != id)
        at = (at + 1) & (table->size - 1);
    return &table->places[at];
}

/* Enters the ID, and returns the last segment that gave it before, or NULL. */
static const lineage *swap_minter(int64_t id, const lineage *minter)
{
    static id_table seen;
    if (2 * seen.count >= seen.size) {
        id_table larger = {.size = seen.size ? 4 * seen.size : 8192, .count = seen.count};
        larger.places = calloc(larger.size, sizeof *larger.places);
        REQUIRE(larger.places, "no room for the IDs");
        for (size_t i = 0; i < seen.size; i++)
            if (seen.places[i].id)
                *place_of(&larger, seen.places[i].id) = seen.places[i];
        free(seen.places);
        seen = larger;
    }
    entry *place = place_of(&seen, id), former = *place;
    *place = (entry){id, minter};
    seen.count += !former.id;
    return former.minter;
}

static void find_neighbour(claim *fresh)
{
    for (int i = 0; i < scenario.processes; i++) {
        const life *other = processes[i].life;
        if (!other || !other->gen || !other->shares || other->lineage == fresh->lineage ||
            other->lineage->sandbox != fresh->lineage->sandbox)
            continue;
        for (const claim *theirs = other->lineage->claims; theirs; theirs = theirs->earlier) {
            if (theirs->machine == fresh->machine && theirs->mark_ms > theirs->floor_ms &&
                theirs->mark_ms > fresh->neighbour_mark_ms) {
                fresh->neighbour = theirs;
                fresh->neighbour_mark_ms = theirs->mark_ms;
            }
        }
    }
}

claim *ledger_add_claim(life *holder, int64_t machine, int64_t floor_ms)
{
    TRACE("machine %" PRId64 " is locked for a claim above %" PRId64, machine, floor_ms);
    if (holder->gen)
        REACHED(CLAIMED_AGAIN);
    claim *fresh = malloc(sizeof *fresh);
    REQUIRE(fresh, "no room for a claim");
    *fresh = (claim){.lineage = holder->lineage,
                     .machine = machine,
                     .floor_ms = floor_ms,
                     .is_shared = holder->shares,
                     .made_ns = tasks_now_ns,
                     .earlier = holder->lineage->claims};
    if (holder->shares)
        find_neighbour(fresh);
    if (fresh->neighbour_mark_ms > floor_ms)
        REACHED(NEIGHBOUR_FLOOR);
    machines[machine].last_claimant = holder->lineage;
    return holder->lineage->claims = fresh;
}

void ledger_note_write(claim *writer, int64_t mark_ms)
{
    int64_t *highest_ms = &machines[writer->machine].highest_written_ms;
    *highest_ms = sleet_max(*highest_ms, mark_ms);
    writer->written_ms = sleet_max(writer->written_ms, mark_ms);
}

static bool is_excused(int64_t machine, int64_t time_ms)
{
    return time_ms <= machines[machine].excused_until_ms;
}

void ledger_set_durable_mark(int64_t machine, int64_t mark_ms, claim *writer)
{
    TRACE("machine %" PRId64 " has the durable mark %" PRId64, machine, mark_ms);
    journal_digest(mark_ms);
    int64_t used_ms = machines[machine].last_used_ms;
    REQUIRE(mark_ms >= used_ms || is_excused(machine, used_ms),
            "fence: the mark of machine %" PRId64 " fell to %" PRId64 ", below an ID of %" PRId64,
            machine, mark_ms, used_ms);
    machines[machine].durable_mark_ms = mark_ms;
    if (!writer)
        return;
    int64_t held_ms = sleet_max(mark_ms, machines[machine].excused_until_ms);
    writer->mark_ms = sleet_max(writer->mark_ms, sleet_min(held_ms, writer->written_ms));
}

void ledger_excuse(int64_t machine)
{
    machines[machine].excused_until_ms = machines[machine].highest_written_ms;
    TRACE("machine %" PRId64 " is excused up to %" PRId64, machine,
          machines[machine].excused_until_ms);
}

/* Only if there was a file with a member to be found, whenever the claimant looked. */
static bool is_neighbours_tick(const claim *held, int64_t time_ms)
{
    if (time_ms > held->neighbour_mark_ms || time_ms > held->neighbour->opened_ms ||
        held->neighbour->lineage->is_hidden)
        return false;
    for (int i = 0; i < scenario.processes; i++) {
        const life *other = processes[i].life;
        if (other && other->lineage == held->neighbour->lineage && other->gen && !other->closing &&
            !other->shuts_down && other->opened_ns <= held->made_ns)
            return true;
    }
    return false;
}

/* Any of its claims will do: a thread can be stopped for as long as it takes to lose one. Returns
 * NULL, or what is wrong. */
static const char *find_claim(const life *minter, int64_t machine, int64_t from_ms, int64_t to_ms)
{
    const char *fault = "in none of its segment's claims";
    for (const claim *held = minter->lineage->claims; held; held = held->earlier) {
        if (held->machine != machine || from_ms <= held->floor_ms || to_ms > held->mark_ms)
            continue;
        if (!is_neighbours_tick(held, from_ms))
            return NULL;
        fault = "under the mark of a live segment in the same directory";
    }
    return fault;
}

void ledger_check_span(const life *writer, int64_t from_id, int64_t to_id, const char *what)
{
    int64_t machine = scenario_field(to_id, SLEET_FIELD_MACHINE);
    int64_t from_ms = scenario_tick_start_ms(from_id) + scenario.tick_ms;
    int64_t to_ms = scenario_tick_start_ms(to_id);
    const char *fault = find_claim(writer, machine, from_ms, to_ms);
    REQUIRE(!fault, "fence: %s opens %" PRId64 " to %" PRId64 " of machine %" PRId64 ", %s", what,
            from_ms, to_ms, machine, fault);
}

void ledger_enter_fence(const life *writer, int64_t from_id, int64_t to_id)
{
    ledger_check_span(writer, from_id, to_id, "a snapshot");
    int64_t first = scenario_field(to_id, SLEET_FIELD_MACHINE),
            to_ms = scenario_tick_start_ms(to_id);
    for (claim *held = writer->lineage->claims; held; held = held->earlier)
        if (held->machine >= first && held->machine < first + writer->machines &&
            to_ms <= held->mark_ms)
            held->opened_ms = sleet_max(held->opened_ms, to_ms);
}

void ledger_enter(const life *minter, int64_t id)
{
    REACHED(ID);
    journal_digest(id);
    int64_t machine = scenario_field(id, SLEET_FIELD_MACHINE);
    int64_t time_ms = scenario_tick_start_ms(id);
    REQUIRE(id > 0 &&
                id >> scenario.shift[SLEET_FIELD_TIME] == scenario_field(id, SLEET_FIELD_TIME) &&
                scenario_field(id, SLEET_FIELD_DATACENTER) == scenario.datacenter,
            "layout: %" PRId64 " has a wrong datacenter, or too many bits", id);
    const lineage *former = swap_minter(id, minter->lineage);
    REQUIRE(!former || (former != minter->lineage && is_excused(machine, time_ms)),
            "duplicate: %" PRId64, id);
    if (former)
        REACHED(EXCUSED_DUPLICATE);
    REQUIRE(time_ms <= machines[machine].durable_mark_ms || is_excused(machine, time_ms),
            "fence: %" PRId64 " of %" PRId64 " is past the durable mark %" PRId64
            " of machine %" PRId64,
            id, time_ms, machines[machine].durable_mark_ms, machine);
    const char *fault = find_claim(minter, machine, time_ms, time_ms);
    REQUIRE(!fault, "fence: %" PRId64 " of %" PRId64 " lies %s", id, time_ms, fault);

    machines[machine].last_used_ms = sleet_max(machines[machine].last_used_ms, time_ms);
    if (machines[machine].last_claimant != minter->lineage)
        REACHED(DISPLACED);
}

/* ---- The time that IDs bear ------------------------------------------------------------------ */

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
    if (clocks_may_be_ignored())
        behind_ns = 0;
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
