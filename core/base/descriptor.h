/* Keeping off descriptors 0 to 2. A daemon that has closed them may still print, and would write
 * into whatever file of ours had got that number, even for an instant. */
#ifndef SLEET_DESCRIPTOR_H
#define SLEET_DESCRIPTOR_H

#include <sys/types.h>

/* Fills those of them that are closed with descriptors that can be neither read nor written, and
 * holds forks. The result is for sleet_release_stdio_fds, which undoes both and keeps errno. */
unsigned sleet_reserve_stdio_fds(void);
void sleet_release_stdio_fds(unsigned reserved);

/* openat between the two, with O_CLOEXEC. */
int sleet_open_at(int directory, const char *name, int flags, mode_t mode);

#endif
