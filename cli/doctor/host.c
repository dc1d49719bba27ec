/* What the kernel says about its clock and its CPUs. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/timex.h>
#include <time.h>

#include "facts.h"

enum { LIST_SIZE = 8192, CPU_NUMBER_MAX = 1 << 20 };

int64_t doctor_wall_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* The kernel adds 500 us to the bound each second, however good the clock. So a limit below that
 * can be met only between an update by the time daemon and the next full second. */
doctor_time doctor_read_time(int64_t limit_ns)
{
    enum { LOOKS = 200, PAUSE_NS = 10000000 };
    doctor_time best = {.max_error_us = INT64_MAX};
    for (int look = 1;; look++) {
        struct timex clock = {.modes = 0}; /* only reads */
        int state = adjtimex(&clock);
        if (state < 0)
            return (doctor_time){.error = errno};
        if (clock.maxerror < best.max_error_us || state == TIME_ERROR)
            best = (doctor_time){0, state != TIME_ERROR, clock.maxerror, clock.esterror};
        if (!limit_ns || !best.synchronised || best.max_error_us <= limit_ns / 1000 ||
            look == LOOKS)
            return best;
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    }
}

static void read_list(const char *directory, const char *name, char list[LIST_SIZE])
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    FILE *file = fopen(path, "re");
    if (!file || !fgets(list, LIST_SIZE, file))
        *list = '\0';
    if (file)
        fclose(file);
}

/* How many CPUs of a list such as "2,8-11" lie from `lowest` to `highest`. The kernel writes an
 * empty one as "" or "(null)". */
static int64_t count_between(const char *list, int64_t lowest, int64_t highest)
{
    int64_t count = 0;
    for (char *end; *list >= '0' && *list <= '9'; list = end + (*end == ',')) {
        int64_t first = strtoll(list, &end, 10);
        int64_t last = *end == '-' ? strtoll(end + 1, &end, 10) : first;
        first = first > lowest ? first : lowest;
        last = last < highest ? last : highest;
        count += first <= last ? last - first + 1 : 0;
    }
    return count;
}

doctor_isolation doctor_read_isolation(const sleet *gen, const char *directory)
{
    char isolated[LIST_SIZE], tickless[LIST_SIZE];
    read_list(directory, "isolated", isolated);
    read_list(directory, "nohz_full", tickless);

    doctor_isolation found = {.isolated = count_between(isolated, 0, CPU_NUMBER_MAX)};
    const sleet_lane *lane;
    for (size_t i = 0; (lane = sleet_lane_at(gen, i)); i++) {
        if (!count_between(isolated, lane->cpu, lane->cpu))
            continue;
        found.served++;
        found.tickless += count_between(tickless, lane->cpu, lane->cpu);
    }
    return found;
}
