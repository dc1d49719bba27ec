/* The keys and values that sleet keeps in etcd. docs/internals/formats.md is their reference.
 *
 * The version is in the values. Were it in the keys, an old reader would take a new record for
 * none at all. */
#ifndef SLEET_ETCD_FORMAT_H
#define SLEET_ETCD_FORMAT_H

#include "registry/storage.h"

enum { ETCD_PREFIX_MAX = 200, ETCD_KEY_SIZE = ETCD_PREFIX_MAX + 80, ETCD_VALUE_SIZE = 640 };

/* A machine ID's keys. A reader passes over a key that it does not know, but takes a value with a
 * field that it does not know for damaged. */
typedef enum { ETCD_CLAIM, ETCD_MARK, ETCD_SHARE, ETCD_BACKFILL } etcd_key_kind;

/* The keys from `first` up to, and without, `end`. */
typedef struct {
    char first[ETCD_KEY_SIZE];
    char end[ETCD_KEY_SIZE];
} etcd_span;

void sleet_etcd_registry_key(const char *prefix, const char *name, char key[ETCD_KEY_SIZE]);
void sleet_etcd_node_key(const char *prefix, int era, int64_t datacenter, int64_t machine,
                         etcd_key_kind kind, char key[ETCD_KEY_SIZE]);

etcd_span sleet_etcd_era_span(const char *prefix, int era);
etcd_span sleet_etcd_node_span(const char *prefix, int era, int64_t datacenter, int64_t machine,
                               int64_t machines);

/* False for a key that sleet_etcd_node_key does not write with this prefix and era. */
bool sleet_etcd_parse_key(const char *key, const char *prefix, int era, int64_t *datacenter,
                          int64_t *machine, etcd_key_kind *kind);

/* A claim's value holds the holder. A mark's holds mark_ms and, if RESERVED, the holder too. A
 * share's holds the segment's directory. */
void sleet_etcd_write_value(const sleet_node *node, etcd_key_kind kind,
                            char value[ETCD_VALUE_SIZE]);

/* The value of the key that signs a back-fill or a reservation, and of the registry's identity. */
void sleet_etcd_write_nonce(int64_t nonce, char value[ETCD_VALUE_SIZE]);

/* Fills all but the datacenter and the machine. False for a damaged or a newer value. */
bool sleet_etcd_parse_value(const char *value, etcd_key_kind kind, sleet_node *node);

#endif
