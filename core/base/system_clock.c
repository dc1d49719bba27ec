#include "base/system_clock.h"

#include <arch.h>
#include <errno.h>
#include <stdio.h>
#include <time.h>

#include "base/descriptor.h"
#include "base/fork.h"

/* A pause that overran by more than this was not waiting: the process was stopped. */
#define OVERRUN_NS (50 * SLEET_MS_NS)

int64_t sleet_wall_ns(void)
{
    /* The year 2255: a clock set to nonsense leaves room to add a window or a timeout. */
    const int64_t last_second = INT64_C(9000000000);
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    return sleet_min(now.tv_sec, last_second) * SLEET_SECOND_NS + now.tv_nsec;
}

int64_t sleet_sleep_ns(int64_t ns)
{
    int64_t start = sleet_boot_ns();
    struct timespec span = {ns / SLEET_SECOND_NS, ns % SLEET_SECOND_NS};
    int cancellation = sleet_hold_cancellation();
    bool slept = clock_nanosleep(CLOCK_MONOTONIC, 0, &span, NULL) == 0;
    sleet_allow_cancellation(cancellation);
    return sleet_min(sleet_max(sleet_boot_ns() - start, slept ? ns : 1), ns + OVERRUN_NS);
}

int64_t sleet_spin_ns(int64_t ns)
{
    enum { SAME_READINGS_MAX = 1000 };
    int64_t start = sleet_boot_ns();
    int64_t now = start;
    for (int same = 0; now - start < ns;) {
        sleet_arch_relax();
        int64_t before = now;
        now = sleet_boot_ns();
        same = now > before ? 0 : same + 1;
        if (same == SAME_READINGS_MAX) /* the clock is coarse, or stands still */
            return sleet_sleep_ns(SLEET_MS_NS);
    }
    return sleet_min(now - start, ns + OVERRUN_NS);
}

static bool has_word(const char *words, const char *word)
{
    while (*words) {
        size_t length = strcspn(words, " ");
        if (length == strlen(word) && strncmp(words, word, length) == 0)
            return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

bool sleet_counter_is_trusted(char *reason, size_t size)
{
#define SOURCES "/sys/devices/system/clocksource/clocksource0/"
    const char *counter = sleet_arch_counter_name();
    if (!counter) {
        snprintf(reason, size, "sleet reads no cycle counter on this CPU");
        return false;
    }
    char current[40];
    sleet_sysfs_read(SOURCES "current_clocksource", current, sizeof current);
    if (!*current) {
        snprintf(reason, size, "/sys does not tell whether the kernel trusts %s: %s", counter,
                 strerror(errno));
        return false;
    }
    if (has_word(current, counter)) {
        snprintf(reason, size, "the kernel's clock source is %s", counter);
        return true;
    }

    /* A guest may prefer its hypervisor's clock. The kernel drops a source that it has found to be
     * unstable from this list. */
    char available[256];
    sleet_sysfs_read(SOURCES "available_clocksource", available, sizeof available);
    bool trusted = has_word(available, counter) && sleet_arch_counter_is_steady();
    snprintf(reason, size, "the kernel's clock source is %s, and it %s %s", current,
             trusted ? "also offers a steady" : "offers no steady", counter);
    return trusted;
}
