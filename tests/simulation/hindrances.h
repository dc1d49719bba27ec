/* What has lately stood in a generator's way. Promise 8 gives it two windows from the end of the
 * last hindrance; after that, SLEET_ELEASE has no excuse. */
#ifndef SIMULATION_HINDRANCES_H
#define SIMULATION_HINDRANCES_H

#include "process.h"

/* A fault that lasts for `ns` from now, and may keep any generator from extending its mark. */
void hindrances_note_fault(int64_t ns);

/* A thread of the process is held up for `ns`. That hinders only the members of its segment. */
void hindrances_note_delay(const process *victim, int64_t ns);

/* A rival has got the lock that this generator holds. With `auto` it finds another machine ID at
 * once, but has to wait for its old mark. */
void hindrances_note_displacing(const life *holder);

/* The generator does the keeper's work no longer. One takeover fits into a window, so only a series
 * of them is a hindrance. */
void hindrances_note_leaving(const life *leaver);

/* Notes the hindrances that last as long as others make them: a rival that has the machine ID, a
 * segment whose members all idle, and a stall by max_skew. */
void hindrances_look(void);

/* Allowed on top of the two windows, which may be as short as a tick: for the disk, and for the
 * next tick to begin. */
int64_t hindrances_slack_ns(void);

/* The true time by which the generator must mint, unless it is hindered again. */
int64_t hindrances_deadline_ns(const life *hindered);

/* When the last fault or delay of any process ends. */
int64_t hindrances_end_ns(void);

/* Whether a member of its segment is open, and has a keeper's thread or calls sleet_maintain. */
bool hindrances_has_keeper(const life *member);

/* Whether the generator's options leave it no machine IDs but some that are `taken`. */
bool hindrances_leave_no_machine(const life *claimant, const bool taken[MACHINE_LIMIT]);

#endif
