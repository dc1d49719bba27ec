/* The system calls of the directory store, which the linker sends here. */
#ifndef SIMULATION_FILES_H
#define SIMULATION_FILES_H

#include "process.h"

/* What the kernel does for a process that has died. */
void files_close_all(const process *owner);

/* Whether it has a record locked that is still in its place. */
bool files_holds_claim(const process *owner);

/* Sets `taken` for each machine ID whose record another segment has locked. */
void files_find_rival_locks(const lineage *own, bool taken[MACHINE_LIMIT]);

#endif
