#ifndef SLEET_SYSFS_H
#define SLEET_SYSFS_H

#include <stddef.h>

/* A small file under /sys or /proc; empty, with errno set, if it cannot be read. */
void sleet_sysfs_read_all(const char *path, char *text, size_t size);

/* Its first line, without the line's end. */
void sleet_sysfs_read(const char *path, char *line, size_t size);

#endif
