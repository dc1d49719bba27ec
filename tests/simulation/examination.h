/* What a generator must do on a quiet host: serve every call, and share out each tick as it says.
 */
#ifndef SIMULATION_EXAMINATION_H
#define SIMULATION_EXAMINATION_H

/* On a thread of the generator's process. */
void examination_run(void);

#endif
