/* Holding a machine ID for the whole host.
 *
 * Each user and each service has a `local` registry of its own, so its records cannot keep the
 * others out. But anybody may take a read lock on a byte of the directory /dev/shm, and see the
 * locks of all others there. Each machine ID has a range of bytes, in which each holder locks one.
 */
#ifndef SLEET_HOST_LOCK_H
#define SLEET_HOST_LOCK_H

#include "registry/directory/folder.h"
#include "registry/store.h"

typedef struct {
    sleet_handle directory; /* stays open between claims, as the process may change its root */
    const sleet_folder *folder;
    const char *layout_key;
    const sleet_segment_tag *segment;
} sleet_host_lock;

/* Locks one more machine ID. SLEET_EBUSY if the user of another registry has it. Does nothing for
 * a named directory, or on a host without /dev/shm. */
int sleet_host_lock_take(sleet_host_lock *lock, int64_t datacenter, int64_t machine,
                         sleet_error *error);

/* As that, but only looks. */
int sleet_host_lock_look(sleet_host_lock *lock, int64_t datacenter, int64_t machine,
                         sleet_error *error);

/* Whether the program has closed the descriptor, and so ended the locks. */
bool sleet_host_lock_is_lost(const sleet_host_lock *lock);

void sleet_host_lock_release(const sleet_host_lock *lock);

#endif
