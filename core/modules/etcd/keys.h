/* Reading etcd's keys, and writing them in transactions. Reads are linearizable, etcd's default. */
#ifndef SLEET_ETCD_KEYS_H
#define SLEET_ETCD_KEYS_H

#include "client.h"
#include "registry/storage.h"

typedef struct {
    char key[ETCD_KEY_SIZE];               /* empty unless it is text and fits */
    char value[SLEET_LAYOUT_HISTORY_SIZE]; /* likewise */
    int64_t revision;                      /* of its last change */
    int64_t lease;
} etcd_entry;

typedef void etcd_entry_visitor(const etcd_entry *entry, void *context);

/* Visits a span's keys in rising order, or its first key alone if `end` is empty. Whatever changes
 * unseen has a revision above `*revision`. */
int sleet_etcd_scan(etcd_client *client, const etcd_span *span, etcd_entry_visitor *visit,
                    void *context, int64_t *revision, sleet_error *error);

/* One key. Its revision is 0 if it does not exist. */
int sleet_etcd_get(etcd_client *client, const char *key, etcd_entry *entry, sleet_error *error);

/* Starts as {0}. Each list may have 128 entries, with etcd's default --max-txn-ops. */
typedef struct {
    json_t *conditions;
    json_t *writes;
    bool out_of_memory;
} etcd_transaction;

/* Revision 0 stands for a key that does not exist. */
void sleet_etcd_if_revision(etcd_transaction *transaction, const char *key, int64_t revision);
void sleet_etcd_if_lease(etcd_transaction *transaction, const char *key, int64_t lease);
void sleet_etcd_if_unchanged(etcd_transaction *transaction, const etcd_span *span,
                             int64_t revision);

/* Lease 0 makes a lasting key. */
void sleet_etcd_put(etcd_transaction *transaction, const char *key, const char *value,
                    int64_t lease);

/* Releases the transaction, and gives the revision of its writes. The result is that of a swap in
 * storage.h. A write whose lease has ended is a conflict too. */
int sleet_etcd_commit(etcd_client *client, etcd_transaction *transaction, int64_t *revision,
                      sleet_error *error);

/* Visits the records of a span. A held one's nonce is its lease. Each has as its version the
 * revision at which they were read, which `revision` gets too. */
int sleet_etcd_read_nodes(etcd_client *client, int era, const etcd_span *span,
                          sleet_record_visitor *visit, void *context, int64_t *revision,
                          sleet_error *error);

#endif
