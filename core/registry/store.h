/* What a registry's storage must do. A directory and etcd each implement it; choosing a machine ID,
 * checking layouts and migrating are built on top, once.
 *
 * The one rule: a mark that `extend` has confirmed is seen by every later claim of that machine ID,
 * unless its holder's `release` lowered it. Nothing else bears on uniqueness.
 *
 * One thread at a time uses a store. Every call returns within a bounded time, the disk allowing.
 */
#ifndef SLEET_STORE_H
#define SLEET_STORE_H

#include <sleet.h>

#include <stdbool.h>

enum { SLEET_CHARTER_SIZE = 2048 };

typedef struct sleet_store sleet_store;

/* A store copies what it keeps. Absent strings are empty. */
typedef struct {
    const char *address; /* a full path, or etcd://... or etcds://... */
    const char *layout_key;
    bool private_directory; /* `local`: no other user may be able to alter it */
    int64_t window_ns;
    const char *etcd_ca;
    const char *etcd_cert;
    const char *etcd_key;
    const char *etcd_user;
    const char *etcd_password_file;
} sleet_store_settings;

/* Machine IDs first.machine to first.machine + machines - 1. Each layout in the charter is an era,
 * numbered from 0, with machine IDs of its own. */
typedef struct {
    int era;
    sleet_node first; /* with the claimant's since_ms, pid, host and label */
    int64_t machines;
} sleet_claim;

typedef void sleet_node_visitor(const sleet_node *node, void *context);

typedef struct {
    /* Whether a claim outlives its dead holder until a lease ends. Then opening waits for a held
     * machine ID, and `auto` takes the one that has been unused for longest. */
    bool leased;

    /* Checks the settings. Creates nothing, and need not reach anything. */
    int (*open)(const sleet_store_settings *settings, sleet_store **store, sleet_error *error);

    /* After `release`, or with no claim. */
    void (*close)(sleet_store *store);

    /* Instead of `release` and `close`, in a forked child: must leave the parent's claim and
     * connections alone. Another thread may have been inside any call at the fork. */
    void (*abandon)(sleet_store *store);

    /* The charter is a short text that names the layouts (charter.h); "" if there is none yet.
     * A read sees every swap that ended before it began. */
    int (*read_charter)(sleet_store *store, char text[SLEET_CHARTER_SIZE], sleet_error *error);

    /* Durably replaces the charter if it still reads `expected`; SLEET_EAGAIN if not. */
    int (*swap_charter)(sleet_store *store, const char *expected, const char *text,
                        sleet_error *error);

    /* Visits every machine ID with a record, once, in any order. Sees every mark that was confirmed
     * before it began. */
    int (*list)(sleet_store *store, int era, sleet_node_visitor *visit, void *context,
                sleet_error *error);

    /* Takes all of the machine IDs or none, and gives the highest of their marks (0 for none).
     * SLEET_EBUSY, with `obstacle` filled, if one is held or reserved; SLEET_EIO for a damaged
     * record. A store has one claim at most. */
    int (*claim)(sleet_store *store, const sleet_claim *claim, int64_t *mark_ms,
                 sleet_node *obstacle, sleet_error *error);

    /* Renews the claim and durably sets its marks to `mark_ms`, which is at least what `claim` gave
     * and what any `extend` since has asked for. SLEET_ELEASE: the claim is gone, and the store is
     * ready for another. SLEET_EIO: not confirmed, try again. */
    int (*extend)(sleet_store *store, int64_t mark_ms, sleet_error *error);

    /* Gives up the claim, if there is one. While it is still held, and `mark_ms` is not
     * SLEET_KEEP_MARK, sets its marks to that first. A failure only leaves the marks high. */
    void (*release)(sleet_store *store, int64_t mark_ms);

    /* Sets a machine ID that nobody holds to node->state, RESERVED (with its holder fields) or
     * FREE, and raises its mark to node->mark_ms. SLEET_EBUSY, with `obstacle` filled, if it is
     * held. */
    int (*reserve)(sleet_store *store, int era, const sleet_node *node, sleet_node *obstacle,
                   sleet_error *error);
} sleet_store_operations;

#define SLEET_KEEP_MARK INT64_C(-1)

/* The etcd module exports one sleet_store_operations under this name. Both numbers rise whenever
 * this file's types change. */
#define SLEET_ETCD_MODULE "libsleet-etcd.so.1"
#define SLEET_ETCD_SYMBOL "sleet_etcd_store_1"

#endif
