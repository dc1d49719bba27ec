/* From the registry option to a place. */
#ifndef SLEET_ADDRESS_H
#define SLEET_ADDRESS_H

#include <limits.h>

#include "registry/scheme.h"

typedef enum { SLEET_AT_NONE, SLEET_AT_LOCAL, SLEET_AT_DIRECTORY, SLEET_AT_MODULE } sleet_place;

typedef struct {
    sleet_place place;
    const sleet_scheme *scheme;
    bool named; /* by the option or the variable, rather than by default */
    char text[PATH_MAX];
    char secret[PATH_MAX]; /* for a module alone: the address with its credentials and parameters */
} sleet_address;

/* `name` is the option's value, or NULL. */
int sleet_address_resolve(sleet_address *address, const char *name, const char *layout_key,
                          sleet_error *error);

/* As sleet_registry_storage. */
const char *sleet_address_storage(const sleet_address *address);

/* Why a generator with these options must not use a registry that nobody has named, or NULL.
 * With no options, it judges only the storage. */
const sleet_registry_finding *sleet_address_objection(const sleet_address *address,
                                                      const sleet_options *options);

#endif
