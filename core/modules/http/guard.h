/* What surrounds each call into libcurl. Inside, no thread forks, so no child inherits a lock of
 * libcurl or of the TLS library; no new descriptor gets a number from 0 to 2; and a write to a
 * closed connection raises no SIGPIPE. Nothing inside may wait. */
#ifndef SLEET_HTTP_GUARD_H
#define SLEET_HTTP_GUARD_H

#include "registry/store.h"

typedef struct {
    unsigned (*reserve_stdio_fds)(void);
    void (*release_stdio_fds)(unsigned reserved);
    unsigned reserved;
    bool had_broken_pipe;
} http_guard;

/* They do not nest. */
void sleet_http_enter(http_guard *guard);
void sleet_http_leave(const http_guard *guard);

#endif
