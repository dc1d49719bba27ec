/* The system calls of the directory store, which the linker sends here. */
#ifndef SIMULATION_FILES_H
#define SIMULATION_FILES_H

#include "process.h"

/* What the kernel does for a process that has died. */
void files_close_all(const process *owner);

/* Whether it has a record locked that is still in its place. */
bool files_holds_claim(const process *owner);

/* The number of the claim under which it has this machine ID's record open, or 0. */
int files_claim_number(const process *owner, int64_t machine);

#endif
