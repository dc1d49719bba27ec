/* Child processes. They die with this one, and failure to start one ends the program. */
#ifndef BENCH_PROCESS_H
#define BENCH_PROCESS_H

#include "generator.h"

#include <sys/types.h>

/* As fork. Only the main thread may call it, and the child must leave by _exit. */
pid_t bench_fork(void);

/* Zeroed memory that children share; munmap frees it. */
void *bench_map_shared(size_t size);

/* Starts a process that opens a generator, mints one ID and then sleeps. Returns once it has
 * minted, or 0 after bench_fail. */
pid_t bench_start_holder(bench_run *run, const bench_options *options);

/* kill -9, and waits until it is gone. */
void bench_kill(pid_t child);

#endif
