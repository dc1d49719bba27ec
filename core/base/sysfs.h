#ifndef SLEET_SYSFS_H
#define SLEET_SYSFS_H

#include <stddef.h>

/* The first line of a file under /sys, without its end; empty if it cannot be read. */
void sleet_sysfs_read(const char *path, char *line, size_t size);

#endif
