/* The stores that there are. */
#ifndef SLEET_STORES_H
#define SLEET_STORES_H

#include "registry/store.h"

extern const sleet_store_operations sleet_directory_store;

/* Loads the module on first use, and keeps it. NULL on failure. */
const sleet_store_operations *sleet_etcd_store(sleet_error *error);

#endif
