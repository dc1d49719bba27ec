/* One life of a worker process: it opens a generator, runs its threads and obeys its seat. */
#ifndef STRESS_WORKER_H
#define STRESS_WORKER_H

#include "arena.h"

/* What this process adds to the wall clock, or NULL. Set before it has threads. */
extern const _Atomic int64_t *worker_wall_offset_ns;

/* Call in a new child of the supervisor. On failure the seat says why. */
_Noreturn void worker_run(shared_arena *arena, int seat);

#endif
