/* A registry on a server, as one process last saw it: reading it, changing it, and the rule for
 * servers that forget. protocol.c decides what to change. */
#ifndef SLEET_REMOTE_H
#define SLEET_REMOTE_H

#include "registry/storage.h"

/* The window that a doubt allows for when the registry is lost, and with it all word of windows. */
#define SLEET_ASSUMED_LEASE_MS INT64_C(10000)

/* How far a holder's clock may be ahead of a server that forgets. */
#define SLEET_CLOCK_ALLOWANCE_MS INT64_C(1000)

typedef struct {
    const sleet_storage_operations *operations;
    sleet_storage *storage;
    int64_t lease_ms;
    bool holding; /* a claim: the protocol's to set */

    sleet_header stored;
    sleet_header header; /* as the next swap leaves it. It has another version if it differs */
    char known_history[SLEET_LAYOUT_HISTORY_SIZE]; /* the last that was not empty */
    int64_t now_ms;                                /* the server's clock in its last answer */
    int64_t answered_ns;                           /* our boot time then */
} sleet_remote;

/* Neighbouring machine IDs, as last seen. With none, it stands for the header alone. */
typedef struct {
    int era;
    sleet_record *records;
    size_t count;
} sleet_run;

/* Leaves the records as they are if it fails. */
int sleet_remote_get(sleet_remote *remote, sleet_run run, sleet_error *error);

/* The caller frees `run->records`, which are in no order. */
int sleet_remote_list(sleet_remote *remote, sleet_run *run, sleet_error *error);

enum { SLEET_LEAVE = 1 };

typedef struct {
    /* Alters a copy of a record and returns 0, or returns SLEET_LEAVE, or fails the change. */
    int (*plan)(void *context, sleet_record *record, sleet_error *error);
    /* Hears of each record that was written, or may have been. It may be NULL. */
    void (*note)(void *context, const sleet_record *record, bool is_confirmed);
    void *context;
} sleet_change;

/* Writes what the plan makes of each record, by rising machine ID and as many at once as the server
 * takes. After a conflict it reads them again, and asks the plan again. */
int sleet_remote_change(sleet_remote *remote, sleet_run run, sleet_change change,
                        sleet_error *error);

/* As swap_layout_history in store.h. */
int sleet_remote_swap_history(sleet_remote *remote, const char *expected, const char *text,
                              sleet_error *error);

/* When a lease that begins now ends, by the server's clock. It errs on the short side. */
int64_t sleet_remote_lease_end_ms(const sleet_remote *remote);

/* How long the present doubt lasts in all, or 0 if there is none. */
int64_t sleet_remote_doubt_ms(const sleet_remote *remote);

/* SLEET_EBUSY while the registry is in doubt. */
int sleet_remote_require_no_doubt(const sleet_remote *remote, sleet_error *error);

#endif
