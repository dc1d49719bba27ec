/* What surrounds each call into a client library. Inside, no thread forks, so no child inherits a
 * lock of that library or of the TLS library; no new descriptor gets a number from 0 to 2; and a
 * write to a closed connection raises no SIGPIPE. Nothing inside may wait. */
#ifndef SLEET_GUARD_H
#define SLEET_GUARD_H

#include <sys/types.h>

#include "registry/store.h"

typedef struct {
    unsigned (*reserve_stdio_fds)(void);
    void (*release_stdio_fds)(unsigned reserved);
    unsigned reserved;
    bool had_broken_pipe;
} sleet_guard;

/* They do not nest. */
void sleet_guard_enter(sleet_guard *guard);
void sleet_guard_leave(const sleet_guard *guard);

/* The program may close a client library's descriptor, and open a file of its own under the same
 * number. The library would write to that file and close it, so it must not be called again. */
typedef struct {
    int number;
    dev_t device;
    ino_t inode;
} sleet_descriptor;

bool sleet_descriptor_note(sleet_descriptor *descriptor, int number);
bool sleet_descriptor_is_ours(const sleet_descriptor *descriptor);

#endif
