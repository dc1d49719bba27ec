/* The kinds of registry, by how their addresses begin. */
#ifndef SLEET_SCHEME_H
#define SLEET_SCHEME_H

#include "registry/storage.h"

typedef struct {
    const char *prefix;                /* "" for a directory */
    const struct sleet_module *module; /* NULL for the directory store, which is built in */
    int64_t window_ns;                 /* by default */
    const char *secrets; /* the options that take its credentials, or NULL if its address does */
} sleet_scheme;

/* The directory's, if no other matches. */
const sleet_scheme *sleet_scheme_of(const char *address);

/* Loads its module on first use, and keeps it. NULL on failure. */
const sleet_storage_operations *sleet_scheme_storage(const sleet_scheme *scheme,
                                                     sleet_error *error);

#endif
