/* Cuts records into sorted runs, for the merge. */
#ifndef AUDIT_RUNS_H
#define AUDIT_RUNS_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t id;
    uint64_t place; /* the line's number, counted through all files */
} audit_record;

enum {
    AUDIT_RUN_MIN = 8192,   /* only the last run is shorter */
    AUDIT_SORT_MAX = 32768, /* these and their scratch copy stay in the second-level cache */
};

/* Puts the first records in order, equal IDs as they came, and returns how many those are. */
size_t audit_make_run(audit_record *records, size_t count, audit_record scratch[AUDIT_SORT_MAX]);

#endif
