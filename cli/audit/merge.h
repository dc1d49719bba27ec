/* Merges sorted runs, in memory or in the temporary file. */
#ifndef AUDIT_MERGE_H
#define AUDIT_MERGE_H

#include "spill.h"

typedef struct {
    const audit_record *next; /* what is in memory */
    const audit_record *end;
    uint64_t first_spilled; /* what is still in the file */
    uint64_t spilled;
    audit_record *buffer; /* where to read that */
    size_t buffer_count;
} audit_run;

/* Takes the next records. Returns false to stop. */
typedef bool audit_sink(const audit_record *records, size_t count, void *context);

/* Feeds `sink` all records by rising ID; equal IDs in the order of their runs. Returns false if the
 * sink stopped it, or after reporting a failure. */
bool audit_merge(audit_run *runs, size_t count, const audit_spill *spill, audit_sink *sink,
                 void *context);

#endif
