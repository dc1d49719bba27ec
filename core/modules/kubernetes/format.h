/* The names of the Leases, and the record that each has in an annotation. docs/kubernetes.md is
 * their reference. */
#ifndef SLEET_KUBE_FORMAT_H
#define SLEET_KUBE_FORMAT_H

#include "registry/store.h"

enum { KUBE_NAME_SIZE = 128, KUBE_RECORD_SIZE = 3 * SLEET_LAYOUT_HISTORY_SIZE + 64 };

typedef struct {
    sleet_node node;  /* HELD until it is let go, also after `until_ms` */
    int64_t nonce;    /* of the claim or the back-fill that wrote it, else 0 */
    int64_t until_ms; /* while HELD: when the claim ends, by the API server's clock */
} kube_record;

void sleet_kube_layout_history_name(const char *registry, char name[KUBE_NAME_SIZE]);
void sleet_kube_node_name(const char *registry, int era, int64_t datacenter, int64_t machine,
                          char name[KUBE_NAME_SIZE]);

/* False for a name that sleet_kube_node_name does not write with this registry and era. */
bool sleet_kube_parse_name(const char *name, const char *registry, int era, sleet_node *node);

/* The parsers give false for a damaged or a newer record. It has no datacenter or machine. */
void sleet_kube_write_record(const kube_record *record, char text[KUBE_RECORD_SIZE]);
bool sleet_kube_parse_record(const char *text, kube_record *record);

void sleet_kube_write_layout_history(const char *history, char text[KUBE_RECORD_SIZE]);
bool sleet_kube_parse_layout_history(const char *text, char history[SLEET_LAYOUT_HISTORY_SIZE]);

#endif
