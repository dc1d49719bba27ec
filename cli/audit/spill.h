/* The temporary file. It has no name, so it goes with the process, however that ends. */
#ifndef AUDIT_SPILL_H
#define AUDIT_SPILL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t id;
    uint64_t place; /* the line's number, counted through all files */
} audit_record;

/* The one given, else $TMPDIR, else /tmp. */
const char *audit_temporary_directory(const char *given);

/* Its descriptor, or -1 with errno set. */
int audit_temporary_file(const char *directory);

/* Starts as a directory and a descriptor of -1. The first write makes the file. */
typedef struct {
    const char *directory;
    int descriptor;
    uint64_t count; /* records written */
} audit_spill;

/* These report, and return false, on failure. */
bool audit_spill_write(audit_spill *spill, const audit_record *records, size_t count);
bool audit_spill_read(const audit_spill *spill, uint64_t first, audit_record *records,
                      size_t count);

void audit_spill_close(audit_spill *spill);

#endif
