/* Checks that no snapshot is reused or freed while a thread is reading it. */
#ifndef SIMULATION_RECLAMATION_H
#define SIMULATION_RECLAMATION_H

#include "tasks.h"

typedef struct {
    unsigned char bytes[READ_DEPTH_MAX][sizeof(sleet_snapshot)];
} held_snapshots;

/* How many read sections this thread is in. */
int reclamation_depth(void);

/* Call it first at every scheduling point. At the first one inside a read section no other thread
 * has run yet, so the published snapshot is the one that this thread loaded. */
void reclamation_notice_reader(void);

/* Before and after other threads run. */
void reclamation_remember(held_snapshots *held);
void reclamation_check(const held_snapshots *held);

#endif
