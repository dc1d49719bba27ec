#include "machines.h"

#include <stdlib.h>

enum { SLOT_BITS = 17, SLOTS = 1 << SLOT_BITS };
_Static_assert(SLOTS == 2 * AUDIT_MACHINES_MAX, "the table is at most half full");

audit_machines *audit_machines_new(const sleet_layout *layout)
{
    audit_machines *machines = calloc(1, sizeof *machines);
    const sleet_field *field;
    for (size_t i = 0; machines && (field = sleet_field_at(layout, i)); i++)
        if (field->role == SLEET_FIELD_DATACENTER || field->role == SLEET_FIELD_MACHINE)
            machines->mask |= ((INT64_C(1) << field->bits) - 1) << field->shift;
    return machines;
}

static audit_machine *find(audit_machines *machines, int64_t id)
{
    size_t index = (uint64_t)(id & machines->mask) * 0x9e3779b97f4a7c15 >> (64 - SLOT_BITS);
    for (; machines->slots[index].ids > 0; index = (index + 1) % SLOTS)
        if (((machines->slots[index].first ^ id) & machines->mask) == 0)
            return &machines->slots[index];
    if (machines->count == AUDIT_MACHINES_MAX)
        return &machines->others;
    machines->count++;
    return &machines->slots[index];
}

void audit_machines_add(audit_machines *machines, int64_t id, bool is_duplicate)
{
    audit_machine *machine = find(machines, id);
    if (machine->ids++ == 0)
        machine->first = id;
    machine->last = id;
    machine->duplicates += is_duplicate;
}

static int compare(const void *left, const void *right, void *mask)
{
    int64_t left_node = ((const audit_machine *)left)->first & *(const int64_t *)mask;
    int64_t right_node = ((const audit_machine *)right)->first & *(const int64_t *)mask;
    return (left_node > right_node) - (left_node < right_node);
}

void audit_machines_sort(audit_machines *machines)
{
    for (size_t index = 0, kept = 0; kept < machines->count; index++)
        if (machines->slots[index].ids > 0)
            machines->slots[kept++] = machines->slots[index];
    qsort_r(machines->slots, machines->count, sizeof *machines->slots, compare, &machines->mask);
}
