/* Prints an audit's results as they come, as text or as one JSON object. */
#ifndef AUDIT_FINDINGS_H
#define AUDIT_FINDINGS_H

#include "output/output.h"

typedef struct {
    const sleet_layout *layout;
    sleet_form form; /* of the IDs in the files, so that they can be searched for */
    bool json;
    output_fields nodes;
    struct audit_machines *machines; /* NULL when out of memory; the caller frees it */
    uint64_t repeated;               /* IDs reported */
    uint64_t places;                 /* listed for the last of them */
} audit_findings;

audit_findings audit_findings_of(const sleet_layout *layout, sleet_form form, bool json);

/* For every ID, in rising order. */
void audit_count(audit_findings *findings, int64_t id, bool is_duplicate);

/* For each repeated ID: its start, some of its places, and its end with the count of all. */
void audit_start_duplicate(audit_findings *findings, int64_t id);
void audit_print_place(audit_findings *findings, const char *file, uint64_t line);
void audit_end_duplicate(const audit_findings *findings, uint64_t count);

/* `bad_lines` is NULL unless such lines are skipped. */
void audit_print_summary(const audit_findings *findings, int files, const uint64_t *bad_lines);

#endif
