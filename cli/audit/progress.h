/* How far an audit has come, on standard error. */
#ifndef AUDIT_PROGRESS_H
#define AUDIT_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t step;
    uint64_t due; /* the count at which to call audit_progress_show */
    bool terminal;
} audit_progress;

/* A terminal gets one line that changes; a log gets a line now and then. */
audit_progress audit_progress_start(bool quiet);

/* `total` is 0 while the files are being read. */
void audit_progress_show(audit_progress *progress, uint64_t done, uint64_t total);

/* Clears the terminal's line, if progress stands there. */
void audit_progress_clear(void);

#endif
