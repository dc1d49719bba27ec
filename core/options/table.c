#include "options/table.h"

#include <inttypes.h>

#include "base/error.h"
#include "options/scan.h"

#define HOUR_NS (3600 * SLEET_SECOND_NS)

/* Every reader has the same parameters, and most need few of them. */
#define READER(name)                                                                         \
    static int name(__attribute__((unused)) const sleet_option_row *row,                     \
                    __attribute__((unused)) const sleet_options *options, const char *value, \
                    void *place, __attribute__((unused)) sleet_error *why)
#define REFUSE(...) sleet_fail(why, SLEET_EINVAL, __VA_ARGS__)

READER(read_text)
{
    *(const char **)place = value;
    return 0;
}

/* Only the registry's store knows what these mean. */
READER(read_for_store)
{
    sleet_given_option *given = place;
    while (given->name)
        given++;
    *given = (sleet_given_option){row->about.name, value};
    return 0;
}

READER(read_share)
{
    if (!*value)
        return REFUSE("expected off, host or a directory on tmpfs");
    return strcmp(value, "off") == 0 ? 0 : read_text(row, options, value, place, why);
}

/* Stores the index of the value among the row's "a|b|c". */
READER(read_choice)
{
    const char *choice = row->about.value;
    for (unsigned index = 0; *choice; index++) {
        size_t length = strcspn(choice, "|");
        if (strlen(value) == length && strncmp(value, choice, length) == 0) {
            *(unsigned *)place = index;
            return 0;
        }
        choice += length + (choice[length] == '|');
    }
    return REFUSE("expected one of %s", row->about.value);
}
_Static_assert(sizeof(sleet_order) == sizeof(unsigned), "read_choice stores an unsigned");

static int read_node(const char *value, int64_t count, int64_t *place, sleet_error *why)
{
    if (strcmp(value, "auto") == 0)
        *place = count > 1 ? SLEET_AUTO : 0;
    else if (!sleet_scan_number(value, 0, count - 1, place))
        return count > 1 ? REFUSE("expected a number from 0 to %" PRId64 ", or auto", count - 1)
                         : REFUSE("this layout has no such field; leave it out, or give 0");
    return 0;
}

READER(read_datacenter)
{
    return read_node(value, options->layout.info.datacenters, place, why);
}

READER(read_machine)
{
    return read_node(value, options->layout.info.machines, place, why);
}

READER(read_machines)
{
    int64_t count = options->layout.info.machines;
    int64_t first = sleet_max(options->machine, 0);
    int64_t most = sleet_min(count - first, SLEET_MACHINES_MAX);
    if (sleet_scan_number(value, 1, most, place))
        return 0;
    if (first > 0)
        return REFUSE("expected 1 to %" PRId64 " with machine=%" PRId64
                      ", as machine IDs run from 0 to %" PRId64,
                      most, first, count - 1);
    return REFUSE("expected a number from 1 to %" PRId64, most);
}

READER(read_streams)
{
    if (!sleet_scan_number(value, 0, SLEET_STREAMS_MAX, place))
        return REFUSE("expected a number from 0 to %d; any number of keys can share them",
                      SLEET_STREAMS_MAX);
    *(int64_t *)place = sleet_max(*(int64_t *)place, 1);
    return 0;
}

READER(read_cpus)
{
    if (!sleet_scan_cpu_list(value, NULL))
        return REFUSE("expected CPU numbers from 0 to %d, in a list such as 2,3,8-11",
                      SLEET_CPU_NUMBER_MAX);
    return read_text(row, options, value, place, why);
}

READER(read_epoch)
{
    /* As milliseconds these lie between 1970-01-02 and 1973, or after the year 5000. */
    const int64_t seconds_from = 100000000, seconds_to = 100000000000;
    const int64_t microseconds_from = seconds_to * 1000;
    int64_t *epoch_ms = place;
    if (!sleet_scan_number(value, 0, INT64_MAX, epoch_ms))
        return sleet_parse_time(value, epoch_ms, NULL) == 0 && *epoch_ms >= 0
                   ? 0
                   : REFUSE("expected Unix milliseconds or an RFC 3339 date, from 1970 on");
    if (*epoch_ms >= seconds_from && *epoch_ms < seconds_to)
        return REFUSE("that looks like seconds, and epoch takes milliseconds: did you mean "
                      "epoch=%" PRId64 "?",
                      *epoch_ms * 1000);
    if (*epoch_ms < microseconds_from)
        return 0;
    bool nano = *epoch_ms >= microseconds_from * 1000;
    return REFUSE("that is in the future and looks like %sseconds, and epoch takes milliseconds: "
                  "did you mean epoch=%" PRId64 "?",
                  nano ? "nano" : "micro", *epoch_ms / (nano ? 1000000 : 1000));
}

READER(read_tick)
{
    int64_t ns;
    if (!sleet_scan_duration(value, &ns) || ns == 0 || ns > HOUR_NS || ns % SLEET_MS_NS)
        return REFUSE("expected whole milliseconds from 1ms to 1h, such as 10ms");
    *(int64_t *)place = ns / SLEET_MS_NS;
    return 0;
}

READER(read_window)
{
    int64_t *ns = place;
    if (!sleet_scan_duration(value, ns) || *ns < 10 * SLEET_MS_NS || *ns > HOUR_NS)
        return REFUSE("expected a duration from 10ms to 1h, such as 2s");
    return 0;
}

READER(read_duration)
{
    int64_t *ns = place;
    if (!sleet_scan_duration(value, ns) || *ns > 1000 * HOUR_NS)
        return REFUSE("expected a duration from 0 to 1000h, with a unit: ns, us, ms, s, m or h");
    return 0;
}

READER(read_max_skew)
{
    int64_t *ns = place;
    if (strcmp(value, "off") == 0)
        return 0;
    if (read_duration(row, options, value, place, why) != 0)
        return REFUSE("expected off, or a duration up to 1000h, such as 100ms");
    /* Below this, the jitter of reading two clocks would pass for a step. */
    *ns = sleet_max(*ns, SLEET_MS_NS);
    return 0;
}

READER(read_after)
{
    if (strcmp(value, "none") != 0 && !sleet_scan_number(value, 0, INT64_MAX, place))
        return REFUSE("expected an ID: a number from 0 to %" PRId64, INT64_MAX);
    return 0;
}

READER(read_keeper)
{
    if (strcmp(value, "manual") == 0)
        *(int64_t *)place = SLEET_MANUAL;
    else if (strcmp(value, "thread") != 0 &&
             !sleet_scan_number(value, 0, SLEET_CPU_NUMBER_MAX, place))
        return REFUSE("expected thread, manual or a CPU number");
    return 0;
}

READER(read_label)
{
    size_t most = sizeof((sleet_node *)0)->label - 1;
    if (strlen(value) > most)
        return REFUSE("expected at most %zu bytes", most);
    return read_text(row, options, value, place, why);
}

#define AT(member) offsetof(sleet_options, member)
enum {
    LAYOUT = SLEET_SCOPE_LAYOUT,
    REGISTRY = SLEET_SCOPE_REGISTRY,
    GENERATOR = SLEET_SCOPE_GENERATOR
};

/* The manual has each row with the comment above it: after a change, run ./dev docs. */
/* clang-format off */
const sleet_option_row sleet_option_table[] = {
    {{"datacenter", "N|auto", "0", "the datacenter ID", GENERATOR},
     read_datacenter, AT(datacenter)},
    /* It can be left out if the layout has no machine field. `auto` needs you to name the
     * registry, by the option or by `$SLEET_REGISTRY`. */
    {{"machine", "N|auto", "must be given", "the machine ID; auto takes a free one", GENERATOR},
     read_machine, AT(machine)},
    /* Up to 1,024, or 127 with etcd or Kubernetes. Each adds 4,096 IDs a millisecond in the
     * standard layout. */
    {{"machines", "N", "1", "how many consecutive machine IDs to own", GENERATOR},
     read_machines, AT(machines)},
    /* Each of these CPUs has a share of every tick's IDs that nothing else can take, so fewer CPUs
     * have larger shares. Threads on other CPUs mint too, but with no assured share. With `share`,
     * the default is all of the host's CPUs. */
    {{"cpus", "LIST", "all that the cgroup allows", "the CPUs that have their own share of the IDs, such as 2,3,8-11", GENERATOR},
     read_cpus, AT(cpus)},
    /* With `thread`, different threads' IDs are ordered only by tick. With `strict`, every ID
     * exceeds all that were returned before the call began, and all threads contend for one
     * counter. A stream gives that order to some calls, without slowing the others. */
    {{"order", "thread|strict", "thread", "whose IDs rise: each thread's, or all threads' together", GENERATOR},
     read_choice, AT(order)},
    /* The presets are `twitter`, `discord`, `sonyflake`, `instagram`, `mastodon`, `tsid`, `baidu` and
     * `js53`. A list of fields goes from the high bits to the low. It starts with `time`, and has
     * `sequence` and up to two fields that name the node. Such a layout has Twitter's epoch and
     * tick unless you give others. A named directory or a server refuses a second layout, epoch or
     * tick, but `local` starts a new registry for each. */
    {{"layout", "NAME|FIELDS", "twitter", "a preset, or fields such as time:41,machine:2,sequence:20", LAYOUT},
     read_text, AT(layout_text)},
    /* It must be in the past. A number that looks like seconds is refused. Changing it can repeat
     * earlier IDs, and `local` does not notice: make any change with `sleet migrate`. */
    {{"epoch", "TIME", "the layout's", "when time starts, in Unix ms or RFC 3339", LAYOUT},
     read_epoch, AT(epoch_ms)},
    /* Whole milliseconds, from `1ms` to `1h`. Like the epoch, change it only with `sleet migrate`. */
    {{"tick", "DURATION", "the layout's", "what the time field counts", LAYOUT},
     read_tick, AT(tick_ms)},
    /* The registry hands out machine IDs. For each it keeps a high-water mark: no ID of that
     * machine bears a later time. In a container it must be named, if only as `local`. `etcds://` and `rediss://` add TLS. Put `./` before a relative directory
     * that has a colon in its name; this rule keeps a mistyped address from becoming a private
     * directory. */
    {{"registry", "WHERE", "$SLEET_REGISTRY, else local", SLEET_REGISTRY_CHOICES, REGISTRY},
     read_text, AT(registry)},
    /* Up to 63 bytes. */
    {{"label", "TEXT", "none", "what the registry shows beside the holder's host and process", REGISTRY},
     read_label, AT(label)},
    /* From `10ms` to `1h`. Minting goes on through an outage of the registry that lasts up to half
     * the window. After a crash, opening the same machine ID waits for up to a whole window, unless
     * the generator has `share`. */
    {{"window", "DURATION", "2s, or 10s on a server", "how far ahead in time the registry lets a generator mint", GENERATOR},
     read_window, AT(window_ns)},
    /* A call that would have to wait longer fails at once. */
    {{"timeout", "DURATION", "2s", "the longest that a minting call waits", GENERATOR},
     read_duration, AT(timeout_ns)},
    {{"open_timeout", "DURATION", "window + 3s", "the longest that opening waits for an earlier holder's time or lease to end", GENERATOR},
     read_duration, AT(open_timeout_ns)},
    /* Opening waits until the clock has passed that ID's tick. */
    {{"after", "ID", "none", "an ID that all new ones must exceed", GENERATOR},
     read_after, AT(after)},
    /* After a larger step back, minting stops until the wall clock has caught up. After a larger
     * step forward, it stops until the clock is set back, or every generator from before the step
     * has been closed. Calls give `SLEET_ECLOCK` meanwhile. sleet looks for steps ten times a
     * second, and a thread may finish the tick that it is in. Less than `1ms` counts as `1ms`. */
    {{"max_skew", "DURATION|off", "off", "stop minting when the wall clock steps further than this", GENERATOR},
     read_max_skew, AT(max_skew_ns)},
    /* `auto` takes the CPU's cycle counter, `tsc`, if the kernel trusts it. If the kernel does not,
     * `auto` takes `kernel`, and `tsc` is refused. `manual` is for tests and replay. It claims no
     * machine ID, so nothing keeps another generator from minting the same IDs. */
    {{"clock", "auto|tsc|kernel|manual", "auto", "the cycle counter, clock_gettime, or the times that the caller gives", GENERATOR},
     read_choice, AT(clock)},
    /* The keeper calibrates the clock and renews the claim in the registry. With `manual` there is
     * no thread, and the program calls `sleet_maintain`. */
    {{"keeper", "thread|manual|CPU", "thread", "who does the background work; a number pins its thread to that CPU", GENERATOR},
     read_keeper, AT(keeper)},
    /* Up to 63 bytes. */
    {{"registry_name", "NAME", "ids", "which of the registries in one PostgreSQL or Redis database to use", REGISTRY},
     read_for_store, AT(of_registry)},
    {{"redis_ca", "FILE", "the system's", "the certificates that vouch for rediss:// servers", REGISTRY},
     read_for_store, AT(of_registry)},
    {{"redis_cert", "FILE", "none", "the client certificate for rediss://", REGISTRY},
     read_for_store, AT(of_registry)},
    {{"redis_key", "FILE", "in redis_cert", "the client certificate's key", REGISTRY},
     read_for_store, AT(of_registry)},
    {{"etcd_ca", "FILE", "the system's", "the certificates that vouch for etcds:// servers", REGISTRY},
     read_for_store, AT(of_registry)},
    {{"etcd_cert", "FILE", "none", "the client certificate for etcds://", REGISTRY},
     read_for_store, AT(of_registry)},
    {{"etcd_key", "FILE", "none", "the client certificate's key", REGISTRY},
     read_for_store, AT(of_registry)},
    {{"etcd_user", "NAME", "none", "the etcd user", REGISTRY},
     read_for_store, AT(of_registry)},
    {{"etcd_password_file", "FILE", "$SLEET_ETCD_PASSWORD", "where the etcd user's password is", REGISTRY},
     read_for_store, AT(of_registry)},
    /* `host` is a directory of the user's own on the host's tmpfs. For containers or several users,
     * name a directory. Processes share if they have the same registry, layout, `datacenter`,
     * `machine` and `machines`; the registry cannot be `none`. They must also agree on `order`,
     * `window`, `max_skew`, `cpus` and `streams`, or opening fails. */
    {{"share", "off|host|DIRECTORY", "off", "mint under one machine ID with the host's other processes", GENERATOR},
     read_share, AT(share)},
    {{"kubernetes_server", "URL", "the pod's", "the API server of a kubernetes:// registry", REGISTRY},
     read_for_store, AT(of_registry)},
    {{"kubernetes_ca", "FILE", "the pod's", "the certificates that vouch for the API server", REGISTRY},
     read_for_store, AT(of_registry)},
    {{"kubernetes_token_file", "FILE", "the pod's", "where the service account's token is", REGISTRY},
     read_for_store, AT(of_registry)},
    /* A stream's IDs rise, whichever thread or process asks. There may be up to 1,024, and each has
     * a share of every tick, as a CPU does. 0 means 1. */
    {{"streams", "N", "1", "how many streams the keys are spread over", GENERATOR},
     read_streams, AT(streams)},
};
/* clang-format on */
_Static_assert(SLEET_COUNT(sleet_option_table) == SLEET_OPTION_COUNT, "a row for each option");

const sleet_option *sleet_option_at(size_t index)
{
    return index < SLEET_OPTION_COUNT ? &sleet_option_table[index].about : NULL;
}
