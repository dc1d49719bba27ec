/* Reading etcd://host:port[,host:port...]/prefix. */
#ifndef SLEET_ETCD_ADDRESS_H
#define SLEET_ETCD_ADDRESS_H

#include <sleet.h>

#include <stdbool.h>

enum { ETCD_ENDPOINTS_MAX = 16, ETCD_HOST_MAX = 253, ETCD_PREFIX_MAX = 200 };

typedef struct {
    bool tls;
    unsigned endpoint_count;
    char endpoints[ETCD_ENDPOINTS_MAX][ETCD_HOST_MAX + sizeof ":65535"];
    char prefix[ETCD_PREFIX_MAX + 1]; /* starts with a slash and does not end with one */
} etcd_address;

int sleet_etcd_parse_address(const char *text, etcd_address *address, sleet_error *error);

#endif
