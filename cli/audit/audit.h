/* Finds the duplicates among the IDs of some files: reads them all, sorts, compares neighbours. */
#ifndef AUDIT_AUDIT_H
#define AUDIT_AUDIT_H

#include "input/reader.h"

typedef struct {
    const char *const *paths;
    int path_count;
    const sleet_layout *layout;
    input_settings input;
    size_t memory;
    const char *temporary_directory;
    uint64_t places_max; /* to list for one ID; at least 2 */
    bool json;
    bool quiet;
} audit_request;

/* Prints the findings, and returns the exit status. */
int audit_files(const audit_request *request);

#endif
