/* Opening files, and keeping off descriptors 0 to 2. A daemon that has closed them may still print,
 * and would write into whatever file of ours had got that number, even for an instant. */
#ifndef SLEET_DESCRIPTOR_H
#define SLEET_DESCRIPTOR_H

#include <stddef.h>
#include <sys/types.h>

/* Fills those of them that are closed with descriptors that can be neither read nor written, and
 * holds forks. The result is for sleet_release_stdio_fds, which undoes both and keeps errno. */
unsigned sleet_reserve_stdio_fds(void);
void sleet_release_stdio_fds(unsigned reserved);

/* openat between the two, with O_CLOEXEC. */
int sleet_open_at(int directory, const char *name, int flags, mode_t mode);

/* A small file under /sys or /proc; empty, with errno set, if it cannot be read. */
void sleet_sysfs_read_all(const char *path, char *text, size_t size);

/* Its first line, without the line's end. */
void sleet_sysfs_read(const char *path, char *line, size_t size);

#endif
