/* Counts of IDs for each machine, in a table of fixed size. */
#ifndef AUDIT_MACHINES_H
#define AUDIT_MACHINES_H

#include <sleet.h>

#include <stdbool.h>

/* A layout may name far more, and IDs read under the wrong layout seem to use them all. */
enum { AUDIT_MACHINES_MAX = 65536 };

typedef struct {
    uint64_t ids;
    uint64_t duplicates; /* the IDs that repeat an earlier one */
    int64_t first;
    int64_t last;
} audit_machine;

typedef struct {
    int64_t mask; /* an ID's datacenter and machine */
    size_t count;
    audit_machine others; /* all that came after the table was full */
    audit_machine slots[2 * AUDIT_MACHINES_MAX];
} audit_machines;

/* NULL when out of memory. Free it with free. */
audit_machines *audit_machines_new(const sleet_layout *layout);

/* IDs must come in rising order. */
void audit_machines_add(audit_machines *machines, int64_t id, bool is_duplicate);

/* Ends the counting: the first `count` slots then hold the machines in rising order. */
void audit_machines_sort(audit_machines *machines);

#endif
