/* What people do to a registry and its holders while they mint. */
#ifndef SIMULATION_ACCIDENTS_H
#define SIMULATION_ACCIDENTS_H

/* Deletes a record or the whole registry, or moves it away to be put back later. */
void accidents_remove(void);

/* Puts back what was moved away, over whatever has taken its place. */
void accidents_put_back(void);

/* Clones a process with a private claim. Two copies of the library's memory cannot live in one
 * simulator, so the clone is only what the registry sees of it: it extends one record as the
 * original would, until it finds another's write. */
void accidents_clone(void);

#endif
