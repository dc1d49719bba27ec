/* Reading and writing Lease objects, each of which has a record in an annotation. No read names a
 * resourceVersion, so each sees every write that ended before it began. */
#ifndef SLEET_KUBE_LEASE_H
#define SLEET_KUBE_LEASE_H

#include "api.h"

enum { KUBE_NAME_SIZE = 128 };

/* The object, or NULL if there is none. It lasts until the next call with this name. */
int sleet_kube_fetch(kube_api *api, const char *name, const json_t **object, sleet_error *error);

/* As a swap in storage.h, which moves `version` from the one that the Lease must have to the one
 * that it gets. It releases `spec`, for which NULL stands for a lack of memory. */
int sleet_kube_put(kube_api *api, const char *name, const char *record, json_t *spec,
                   int64_t *version, sleet_error *error);

/* All the Leases of the registry, as an array that the caller releases. */
int sleet_kube_list(kube_api *api, json_t **objects, sleet_error *error);

/* Each is "" or 0 where it is missing. */
const char *sleet_kube_metadata(const json_t *object, const char *name);
const char *sleet_kube_record_text(const json_t *object);
int64_t sleet_kube_version(const json_t *object);

#endif
