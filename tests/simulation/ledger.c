#include "ledger.h"

#include <inttypes.h>
#include <stdlib.h>

#include "chance.h"
#include "journal.h"

static struct {
    int64_t durable_mark_ms;
    int64_t last_used_ms;
    const lineage *last_claimant;
    int claims, last_to_extend;
} machines[MACHINE_LIMIT];

/* Open addressing. No ID is 0. */
typedef struct {
    int64_t *places;
    size_t size, count;
} id_set;

static bool insert(id_set *set, int64_t id)
{
    size_t at = chance_scatter((uint64_t)id) & (set->size - 1);
    for (; set->places[at]; at = (at + 1) & (set->size - 1))
        if (set->places[at] == id)
            return false;
    set->places[at] = id;
    set->count++;
    return true;
}

static bool is_new(int64_t id)
{
    static id_set seen;
    if (2 * seen.count >= seen.size) {
        id_set larger = {.size = seen.size ? 4 * seen.size : 16384};
        larger.places = calloc(larger.size, sizeof *larger.places);
        REQUIRE(larger.places, "no room for the IDs");
        for (size_t i = 0; i < seen.size; i++)
            if (seen.places[i])
                insert(&larger, seen.places[i]);
        free(seen.places);
        seen = larger;
    }
    return insert(&seen, id);
}

claim *ledger_add_claim(life *holder, int64_t machine, int64_t floor_ms)
{
    TRACE("machine %" PRId64 " is claimed above %" PRId64, machine, floor_ms);
    if (holder->gen)
        REACHED(CLAIMED_AGAIN);
    claim *fresh = malloc(sizeof *fresh);
    REQUIRE(fresh, "no room for a claim");
    *fresh = (claim){.machine = machine,
                     .floor_ms = floor_ms,
                     .number = ++machines[machine].claims,
                     .is_shared = holder->shares,
                     .earlier = holder->lineage->claims};
    machines[machine].last_claimant = holder->lineage;
    return holder->lineage->claims = fresh;
}

void ledger_set_durable_mark(int64_t machine, int64_t mark_ms, claim *writer)
{
    TRACE("machine %" PRId64 " has the durable mark %" PRId64, machine, mark_ms);
    journal_digest(mark_ms);
    REQUIRE(mark_ms >= machines[machine].last_used_ms,
            "fence: the mark of machine %" PRId64 " fell to %" PRId64 ", below an ID of %" PRId64,
            machine, mark_ms, machines[machine].last_used_ms);
    machines[machine].durable_mark_ms = mark_ms;
    if (!writer)
        return;
    REQUIRE(mark_ms >= writer->floor_ms,
            "fence: the mark of machine %" PRId64 " fell to %" PRId64 ", below the floor %" PRId64,
            machine, mark_ms, writer->floor_ms);
    REQUIRE(writer->number >= machines[machine].last_to_extend,
            "claim: one of machine %" PRId64 " goes on after a later one has raised the mark",
            machine);
    if (mark_ms > writer->floor_ms)
        machines[machine].last_to_extend = writer->number;
    writer->mark_ms = sleet_max(writer->mark_ms, mark_ms);
}

/* Any of its claims will do: a thread can be stopped for as long as it takes to lose one. */
static bool is_within_a_claim(const life *minter, int64_t machine, int64_t from_ms, int64_t to_ms)
{
    for (const claim *held = minter->lineage->claims; held; held = held->earlier)
        if (held->machine == machine && held->floor_ms < from_ms && to_ms <= held->mark_ms)
            return true;
    return false;
}

void ledger_check_limit(const life *writer, int64_t word, int64_t limit)
{
    REQUIRE(is_within_a_claim(writer, scenario_field(limit, SLEET_FIELD_MACHINE),
                              scenario_tick_start_ms(word) + scenario.tick_ms,
                              scenario_tick_start_ms(limit)),
            "fence: a tick scale leads from %" PRId64 " to %" PRId64 ", outside any claim", word,
            limit);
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
    REQUIRE(is_new(id), "duplicate: %" PRId64, id);
    REQUIRE(time_ms <= machines[machine].durable_mark_ms,
            "fence: %" PRId64 " of %" PRId64 " is past the durable mark %" PRId64
            " of machine %" PRId64,
            id, time_ms, machines[machine].durable_mark_ms, machine);
    REQUIRE(is_within_a_claim(minter, machine, time_ms, time_ms),
            "fence: %" PRId64 " of %" PRId64 " lies in none of its segment's claims", id, time_ms);

    machines[machine].last_used_ms = sleet_max(machines[machine].last_used_ms, time_ms);
    if (machines[machine].last_claimant != minter->lineage)
        REACHED(DISPLACED);
}
