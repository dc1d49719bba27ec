#include "segment/settings.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/cpu_list.h"
#include "base/error.h"
#include "base/sysfs.h"

#define BOOT_ID "/proc/sys/kernel/random/boot_id"

/* The snapshot counts in time since boot, which a time namespace shifts. False if there is no
 * telling: a kernel without such namespaces, or a jail without /proc. */
static bool read_boot_offset(char *offset, size_t size)
{
    char text[256];
    sleet_sysfs_read_all("/proc/self/timens_offsets", text, sizeof text);
    char *line = strchr(text, '\n'); /* the second is the boot clock's: a name and two numbers */
    long long seconds = line ? strtoll(line + strcspn(line, " "), &line, 10) : 0;
    snprintf(offset, size, "%lld.%09lds", seconds, line ? strtol(line, NULL, 10) : 0);
    return line != NULL;
}

/* The same for every spelling of one set. */
static bool spell_cpus(const char *cpus, char *text, size_t size)
{
    sleet_cpus set = {0};
    return !cpus || (sleet_scan_cpu_list(cpus, &set) && sleet_spell_cpu_list(&set, text, size));
}

static void spell_duration(int64_t ns, char *text, size_t size)
{
    bool whole = ns % SLEET_MS_NS == 0;
    snprintf(text, size, "%" PRId64 "%s", whole ? ns / SLEET_MS_NS : ns, whole ? "ms" : "ns");
}

int sleet_settings_write(sleet_segment_header *header, const sleet_options *options,
                         const char *identity, int64_t window_ns, sleet_error *error)
{
    sleet_sysfs_read(BOOT_ID, header->boot_id, sizeof header->boot_id);
    if (!*header->boot_id)
        return sleet_fail(error, SLEET_EIO, "share needs to read " BOOT_ID ": %s",
                          errno == ENOENT ? "is /proc mounted?" : strerror(errno));
    read_boot_offset(header->boot_offset, sizeof header->boot_offset);
    snprintf(header->key, sizeof header->key, "%s %" PRId64 " %" PRId64 " %" PRId64 "\n%s",
             options->layout.key, options->datacenter, options->machine, options->machines,
             identity);

    char cpus[1024] = "all", window[32], max_skew[32] = "off";
    if (!spell_cpus(options->cpus, cpus, sizeof cpus))
        return sleet_fail(error, SLEET_EINVAL,
                          "cpus=%.64s...: with share, expected at most %zu bytes", options->cpus,
                          sizeof cpus - 1);
    spell_duration(window_ns, window, sizeof window);
    if (options->max_skew_ns != INT64_MAX)
        spell_duration(options->max_skew_ns, max_skew, sizeof max_skew);
    snprintf(header->options, sizeof header->options, "order=%s window=%s max_skew=%s cpus=%s",
             options->order == SLEET_ORDER_STRICT ? "strict" : "thread", window, max_skew, cpus);
    return 0;
}

/* Each text is shown up to its first space. */
static int refuse(const char *what, const char *theirs, const char *ours, sleet_error *error)
{
    return sleet_fail(error, SLEET_EINVAL, "its members have %s%.*s, and this one has %s%.*s", what,
                      (int)sleet_min((int64_t)strcspn(theirs, " "), 48), theirs, what,
                      (int)sleet_min((int64_t)strcspn(ours, " "), 48), ours);
}

static int compare_offsets(const char *theirs, const char *ours, sleet_error *error)
{
    return strcmp(theirs, ours) == 0
               ? 0
               : refuse("a time namespace with the offset ", theirs, ours, error);
}

int sleet_settings_compare_time(const sleet_segment_header *theirs, sleet_error *error)
{
    char ours[sizeof theirs->boot_offset];
    return read_boot_offset(ours, sizeof ours) ? compare_offsets(theirs->boot_offset, ours, error)
                                               : 0;
}

int sleet_settings_compare(const sleet_segment_header *theirs, const sleet_segment_header *ours,
                           const sleet_options *options, sleet_error *error)
{
    if (strcmp(theirs->key, ours->key) != 0)
        return sleet_fail(error, SLEET_EINVAL, "it is for another registry or machine ID");
    if (theirs->stream_count != ours->stream_count)
        return sleet_fail(error, SLEET_EINVAL,
                          "its members have streams=%" PRIu32 ", and this one has streams=%" PRIu32,
                          theirs->stream_count, ours->stream_count);
    for (size_t at = 0, word = 0; theirs->options[at] || ours->options[at]; at++) {
        if (theirs->options[at] != ours->options[at])
            return refuse("", theirs->options + word, ours->options + word, error);
        word = ours->options[at] == ' ' ? at + 1 : word;
    }
    /* With `auto` a member follows the segment. */
    if (options->clock == (theirs->uses_counter ? SLEET_CLOCK_KERNEL : SLEET_CLOCK_TSC))
        return refuse("clock=", theirs->uses_counter ? "tsc" : "kernel",
                      theirs->uses_counter ? "kernel" : "tsc", error);
    return compare_offsets(theirs->boot_offset, ours->boot_offset, error);
}
