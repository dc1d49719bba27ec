/* Reading and writing Lease objects. No read names a resourceVersion, so each sees every write that
 * ended before it began. */
#ifndef SLEET_KUBE_LEASE_H
#define SLEET_KUBE_LEASE_H

#include "api.h"
#include "format.h"

/* Starts as {0} and a name. The holder releases `object`. */
typedef struct {
    char name[KUBE_NAME_SIZE];
    json_t *object; /* as last seen; NULL if it did not exist */
} kube_lease;

int sleet_kube_fetch(kube_api *api, kube_lease *lease, sleet_error *error);

/* Sets its record and its `spec`, which this releases; NULL stands for a lack of memory.
 * SLEET_EAGAIN if the Lease has changed to another record: it has then been fetched again. */
int sleet_kube_put(kube_api *api, kube_lease *lease, const char *record, json_t *spec,
                   sleet_error *error);

/* All the Leases of the registry, as an array that the caller releases. */
int sleet_kube_list(kube_api *api, json_t **objects, sleet_error *error);

/* Each is "" where it is missing. */
const char *sleet_kube_metadata(const json_t *object, const char *name);
const char *sleet_kube_record_text(const json_t *object);

#endif
