/* What a registry's store must do. There are two: the directory, and protocol.c for every kind of
 * server. Choosing a machine ID, checking layouts and migrating are built on top, once.
 *
 * The one rule: a mark that `extend` has confirmed is seen by every later claim of that machine ID,
 * unless its holder's `release` lowered it. Nothing else bears on uniqueness. A lock or a lease
 * keeps claimants out, but does not prove ownership: a store writes only while the record is its
 * claim's.
 *
 * One thread at a time uses a store. Every call returns within a bounded time, the disk allowing.
 */
#ifndef SLEET_STORE_H
#define SLEET_STORE_H

#include <sleet.h>

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "options/options.h"

enum { SLEET_LAYOUT_HISTORY_SIZE = 2048, SLEET_IDENTITY_SIZE = 512 };

typedef struct sleet_store sleet_store;

/* Lets a store tell the locks of the claimant's own segment from others. */
typedef struct {
    uint64_t hash; /* 0 for no segment */
    /* It has lost a claim, so its members' locks may be left over from that. Otherwise such a lock
     * is of a member that is making the first claim, and must be respected. */
    bool has_lost;
} sleet_segment_tag;

/* A store copies what it keeps. */
typedef struct {
    const char *address;                            /* a full path, or a module's scheme://... */
    const struct sleet_storage_operations *storage; /* that module's, or NULL */
    const char *layout_key;
    bool private_directory; /* `local`: no other user may be able to alter it */
    int64_t window_ns;
    /* The options of SLEET_SCOPE_REGISTRY that were given, up to one with no name. */
    const sleet_given_option *options;
    const sleet_segment_tag *segment; /* or NULL. It is not copied, as it changes later */
    /* The library's own (base/descriptor.h), for a module to call its dependencies between. */
    unsigned (*reserve_stdio_fds)(void);
    void (*release_stdio_fds)(unsigned reserved);
} sleet_store_settings;

/* An option's value, or "" if it was not given. */
static inline const char *sleet_store_setting(const sleet_store_settings *settings,
                                              const char *name)
{
    for (const sleet_given_option *option = settings->options; option && option->name; option++)
        if (strcmp(option->name, name) == 0)
            return option->value;
    return "";
}

/* Machine IDs first.machine to first.machine + machines - 1. Each layout in the layout history is
 * an era, numbered from 0, with machine IDs of its own. */
typedef struct {
    int era;
    sleet_node first; /* with the claimant's since_ms, pid, host, label and share */
    int64_t machines;
    /* 0 for a private claim. A shared claim belongs to a segment, and has any number of holders,
     * each with a store of its own. This random positive number names it; no two claims have one.
     */
    int64_t nonce;
    /* If not 0, the claimant has lost a claim and must not fight back. It leaves a record alone
     * that names another holder and has a mark above this, even if no lock protects it. */
    int64_t yield_above_ms;
} sleet_claim;

/* Fails with `code`, for a machine ID that another has written to without being kept out. */
static inline int sleet_fail_rival(sleet_error *error, int code, const sleet_node *rival)
{
    char who[96] = "another process";
    if (rival->pid)
        snprintf(who, sizeof who, "pid %" PRId64 " on %.48s", rival->pid, rival->host);
    return sleet_fail(error, code,
                      "datacenter=%" PRId64 " machine=%" PRId64 " was taken by %s. If that still "
                      "runs, the registry's locks do not reach across sandboxes or hosts, or it is "
                      "a clone: give each its own machine ID",
                      rival->datacenter, rival->machine, who);
}

typedef void sleet_node_visitor(const sleet_node *node, void *context);
typedef void sleet_finding_visitor(const sleet_registry_finding *finding, void *context);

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

    /* A short text that names the layouts (layout_history.h); "" if there is none
     * yet. A read sees every swap that ended before it began. */
    int (*read_layout_history)(sleet_store *store, char text[SLEET_LAYOUT_HISTORY_SIZE],
                               sleet_error *error);

    /* Durably replaces the layout history if it still reads `expected`; SLEET_EAGAIN if not. */
    int (*swap_layout_history)(sleet_store *store, const char *expected, const char *text,
                               sleet_error *error);

    /* Visits every machine ID with a record, once, in any order. Sees every mark that was confirmed
     * before it began. */
    int (*list)(sleet_store *store, int era, sleet_node_visitor *visit, void *context,
                sleet_error *error);

    /* Takes all of the machine IDs or none, and gives the highest of their marks (0 for none).
     * SLEET_EBUSY, with `obstacle` filled, if one is held or reserved; SLEET_EIO for a damaged
     * record. An obstacle whose state is FREE is a rival, which `error` explains. A store has one
     * claim at most. */
    int (*claim)(sleet_store *store, const sleet_claim *claim, int64_t *mark_ms,
                 sleet_node *obstacle, sleet_error *error);

    /* Becomes one more holder of the shared claim with this nonce, and gives the highest of its
     * marks. SLEET_ELEASE unless the store proves that nobody has claimed, reserved or back-filled
     * any of its machine IDs since it was made. Writes nothing, and waits for no disk. */
    int (*join)(sleet_store *store, const sleet_claim *claim, int64_t *mark_ms, sleet_error *error);

    /* Renews the claim and durably sets its marks to `mark_ms`, which is at least what `claim` gave
     * and what any `extend` since has asked for. SLEET_ELEASE: the claim is gone or another has
     * written, and the store is ready for another claim. SLEET_EIO: not confirmed, try again.
     *
     * Holders of a shared claim may call this at once, each with any mark, and may be stopped
     * before any write and wake much later. So there it makes the marks at least `mark_ms`, never
     * lowers one, and names the caller as the holder. */
    int (*extend)(sleet_store *store, int64_t mark_ms, sleet_error *error);

    /* Gives up the claim, if there is one. While it is still held, and `mark_ms` is not
     * SLEET_KEEP_MARK, sets its marks to that first. A failure only leaves the marks high.
     * Of a shared claim it gives up this holder's part alone: marks and lease stay as they are. */
    void (*release)(sleet_store *store, int64_t mark_ms);

    /* Sets a machine ID that nobody holds to node->state, RESERVED (with its holder fields) or
     * FREE, and raises its mark to node->mark_ms. SLEET_EBUSY, with `obstacle` filled, if it is
     * held. */
    int (*reserve)(sleet_store *store, int era, const sleet_node *node, sleet_node *obstacle,
                   sleet_error *error);

    /* In one atomic step: if nobody holds the machine ID and its mark is below `below_ms`, raises
     * that to node->mark_ms, and keeps any reservation. Otherwise SLEET_EBUSY, with `obstacle`
     * filled. Of two calls with one `below_ms`, at most one returns 0. */
    int (*backfill)(sleet_store *store, int era, const sleet_node *node, int64_t below_ms,
                    sleet_node *obstacle, sleet_error *error);

    /* A text that is equal for two stores if they keep the same records, however their addresses
     * are spelt, and otherwise differs. It may create the registry. */
    int (*identify)(sleet_store *store, char identity[SLEET_IDENTITY_SIZE], sleet_error *error);

    /* Visits each fault that only this kind of store knows of. Changes nothing. */
    int (*check)(sleet_store *store, int era, sleet_finding_visitor *visit, void *context,
                 sleet_error *error);
} sleet_store_operations;

#define SLEET_KEEP_MARK INT64_C(-1)

/* A module is the file libsleet-NAME.so.VERSION, and exports one sleet_storage_operations as
 * sleet_NAME_store_VERSION. The version rises whenever the types here or in storage.h change. */
#define SLEET_MODULE_VERSION "4"

#endif
