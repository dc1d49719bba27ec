/* What a fork must not catch half done, and what a cancelled thread must not leave so.
 *
 * A child has only the forking thread, so a lock that another thread held stays held in it for
 * good. sleet has one lock, which `fork` takes too. All that locks anything else (hwloc, libcurl,
 * the loader) or changes a process-wide list happens under it. */
#ifndef SLEET_FORK_H
#define SLEET_FORK_H

#include <stdbool.h>

/* They nest. Hold them briefly, and never over a wait for a disk or a network: `fork` waits. */
void sleet_hold_forks(void);
void sleet_allow_forks(void);

typedef struct sleet_fork_handler {
    void (*in_child)(void);
    struct sleet_fork_handler *next;
    bool listed;
} sleet_fork_handler;

/* Has a static handler run in every child from now on. Forks must be held. False if memory is out.
 */
bool sleet_watch_forks(sleet_fork_handler *handler);

/* Around every public call that can reach a cancellation point, so that it ends whole. */
int sleet_hold_cancellation(void);
void sleet_allow_cancellation(int former_state);

#endif
