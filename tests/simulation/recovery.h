/* The end of a run: the faults stop, and in the time that the design allows, all must be well. */
#ifndef SIMULATION_RECOVERY_H
#define SIMULATION_RECOVERY_H

/* On the director's task. Leaves every generator closed. */
void recovery_check(void);

#endif
