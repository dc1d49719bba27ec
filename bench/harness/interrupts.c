#include "interrupts.h"

#include <stdlib.h>
#include <string.h>

/* Offline CPUs have no column, so the header has to be read. Returns how many there are. */
static int read_header(const char *line, unsigned cpu, int *column)
{
    int columns = 0;
    for (; (line = strstr(line, "CPU")); columns++) {
        line += strlen("CPU");
        if (strtoul(line, NULL, 10) == cpu)
            *column = columns;
    }
    return columns;
}

static void add_row(char *line, int columns, int column, bench_interrupts *counts)
{
    char *at = strchr(line, ':');
    if (!at)
        return;
    at++;
    int64_t count = 0;
    for (int i = 0; i < columns; i++) {
        const char *start = at;
        int64_t number = strtoll(start, &at, 10);
        if (at == start)
            return; /* a total for the whole machine, such as ERR */
        if (i == column)
            count = number;
    }
    /* x86 counts a TLB shootdown as a function call too. */
    if (strstr(at, "TLB shootdowns"))
        return;
    if (strcasestr(at, "timer"))
        counts->timer += count;
    else if (strstr(at, "Rescheduling") || strstr(at, "Function call"))
        counts->from_cpus += count;
    else
        counts->other += count;
}

bool bench_read_interrupts(FILE *table, unsigned cpu, bench_interrupts *counts)
{
    *counts = (bench_interrupts){0};
    char *line = NULL;
    size_t size = 0;
    int column = -1;
    int columns = getline(&line, &size, table) > 0 ? read_header(line, cpu, &column) : 0;
    while (column >= 0 && getline(&line, &size, table) > 0)
        add_row(line, columns, column, counts);
    free(line);
    return column >= 0;
}
