/* The store for every registry on a server. Its settings name the module's storage. */
#ifndef SLEET_PROTOCOL_H
#define SLEET_PROTOCOL_H

#include "registry/storage.h"

extern const sleet_store_operations sleet_protocol_store;

/* A server that forgets sends these with every answer, so they cost no round trip. */

/* As it was when the last list was read, or the last mark written. */
const char *sleet_protocol_layout_history(const sleet_store *store);

/* If the last answer found the registry in doubt: how long that lasts in all. Otherwise 0. Until
 * it ends, SLEET_EBUSY is the result of all that would change the registry, and of a join that
 * cannot be proved. Only holders go on. */
int64_t sleet_protocol_doubt_ns(const sleet_store *store);

#endif
