#include "base/cpu_list.h"

#include <stdlib.h>

static bool take_cpu(const char **text, unsigned long *cpu)
{
    if (**text < '0' || **text > '9')
        return false;
    char *end;
    *cpu = strtoul(*text, &end, 10);
    *text = end;
    return *cpu <= SLEET_CPU_NUMBER_MAX;
}

/* hwloc's own reader takes "3-" for every CPU from 3 up, and "010" for 8. */
bool sleet_scan_cpu_list(const char *text, hwloc_bitmap_t cpus)
{
    do {
        unsigned long first;
        if (!take_cpu(&text, &first))
            return false;
        unsigned long last = first;
        if (*text == '-' && (++text, !take_cpu(&text, &last)))
            return false;
        if (last < first || (*text && *text != ','))
            return false;
        if (cpus && hwloc_bitmap_set_range(cpus, (unsigned)first, (int)last) != 0)
            return false;
    } while (*text++);
    return true;
}
