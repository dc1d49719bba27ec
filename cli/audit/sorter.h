/* Sorts any number of records in a fixed amount of memory. Sorting, unlike hashing, has no input
 * that overfills one partition, and gives the duplicates in order of time. */
#ifndef AUDIT_SORTER_H
#define AUDIT_SORTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t id;
    uint64_t place; /* the line's number, counted through all files */
} audit_record;

/* The temporary file, which the first write makes. Starts as a directory and a descriptor of -1. */
typedef struct {
    const char *directory;
    int descriptor;
    uint64_t count; /* records written */
} audit_spill;

/* Takes the next records. Returns false to stop. */
typedef bool audit_sink(const audit_record *records, size_t count, void *context);

typedef struct {
    audit_record *records;
    size_t count;
    size_t capacity;
    audit_record *scratch;
    struct audit_run *runs; /* first those in the file; behind them, briefly, those in memory */
    size_t spilled_runs;
    audit_spill spill;
} audit_sorter;

/* These report, and return false, on failure. Close the sorter even then. */

bool audit_sorter_open(audit_sorter *sorter, size_t memory, const char *directory);
bool audit_sorter_spill(audit_sorter *sorter);

static inline bool audit_sorter_add(audit_sorter *sorter, audit_record record)
{
    if (sorter->count == sorter->capacity && !audit_sorter_spill(sorter))
        return false;
    sorter->records[sorter->count++] = record;
    return true;
}

/* Feeds `sink` all records by rising ID, equal IDs as they were added. False also if it stops. */
bool audit_sorter_finish(audit_sorter *sorter, audit_sink *sink, void *context);

void audit_sorter_close(audit_sorter *sorter);

#endif
