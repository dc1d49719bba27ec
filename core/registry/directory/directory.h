/* The directory store: a file with the layout history, and a locked file for each machine ID. */
#ifndef SLEET_DIRECTORY_H
#define SLEET_DIRECTORY_H

#include "registry/directory/whereabouts.h"
#include "registry/store.h"

extern const sleet_store_operations sleet_directory_store;

/* How the path last led to the directory. */
sleet_view *sleet_directory_view(sleet_store *store);

/* Its `check`, for generators that ask for these machine IDs: for any, if wanted->machines is 0. */
int sleet_directory_check(sleet_store *store, const sleet_claim *wanted,
                          sleet_finding_visitor *visit, void *context, sleet_error *error);

#endif
