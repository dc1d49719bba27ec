/* What only a cluster with a Kubernetes API server has. */
#ifndef TEST_APISERVER_H
#define TEST_APISERVER_H

#include "fleet/support/stores.h"

/* As the administrator, on a Lease of the namespace. `json` may be NULL. The reply lasts until the
 * next call. */
const char *call_lease(const char *method, const char *name, const char *json);

/* Takes the finalizer off, and deletes it. */
void force_delete(const char *name);

#endif
