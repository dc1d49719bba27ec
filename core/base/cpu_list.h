/* Lists of CPUs as the kernel writes them: "2,3,8-11". */
#ifndef SLEET_CPU_LIST_H
#define SLEET_CPU_LIST_H

#include <hwloc.h>
#include <stdbool.h>

enum { SLEET_CPU_NUMBER_MAX = 65535 };

/* Takes the whole text or nothing, and adds its CPUs to `cpus`, unless that is NULL. */
bool sleet_scan_cpu_list(const char *text, hwloc_bitmap_t cpus);

#endif
