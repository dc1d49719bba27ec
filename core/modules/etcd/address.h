/* Reading etcd://host:port[,host:port...]/prefix. */
#ifndef SLEET_ETCD_ADDRESS_H
#define SLEET_ETCD_ADDRESS_H

#include "modules/http/client.h"

enum { ETCD_PREFIX_MAX = 200 };

/* Fills the client's endpoints. The prefix starts with a slash and does not end with one. */
int sleet_etcd_parse_address(const char *text, http_client *http, char prefix[ETCD_PREFIX_MAX + 1],
                             sleet_error *error);

#endif
