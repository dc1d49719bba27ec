#include "doctor.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/report.h"
#include "output/output.h"

#define YEAR_MS INT64_C(31557600000)

__attribute__((format(printf, 3, 4))) static doctor_finding
find(doctor_status status, const char *advice, const char *format, ...)
{
    doctor_finding finding = {.status = status, .advice = advice};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding.text, sizeof finding.text, format, arguments);
    va_end(arguments);
    return finding;
}

#define fine(...) find(DOCTOR_OK, NULL, __VA_ARGS__)
#define NOTHING_TO_SAY ((doctor_finding){0})

/* linuxptp and systemd-timesyncd write a bound of 0, to which the kernel adds 500 us a second. They
 * write no estimate, or one of 0. */
static bool is_measured(const doctor_time *time)
{
    const int64_t unknown_us = 16000000;
    return time->max_error_us % 500 != 0 ||
           (time->max_error_us > 0 && time->estimated_error_us % unknown_us != 0);
}

static doctor_finding judge_time(const doctor_facts *facts)
{
    /* The kernel's bound grows by 0.5 ms a second between updates, which may be 1,024 s apart. */
    const int64_t usual_ns = 1000000000;
    int64_t limit_ns = facts->max_clock_error_ns ? facts->max_clock_error_ns : usual_ns;
    doctor_status missed = facts->max_clock_error_ns ? DOCTOR_FAILED : DOCTOR_WARNING;
    const doctor_time *time = &facts->time;
    if (time->error)
        return find(missed, "run `chronyc tracking`, or this command, on the host itself",
                    "adjtimex does not tell whether the clock is synchronised: %s",
                    strerror(time->error));
    char bound[96];
    snprintf(bound, sizeof bound, "the kernel bounds its error at %s us",
             cli_with_commas(time->max_error_us).text);
    if (!time->synchronised)
        return find(missed,
                    "run chrony, with rtcsync; IDs stay unique, but their times may be wrong",
                    "the clock is not synchronised; %s", bound);
    cli_digits limit = cli_spell_duration((double)limit_ns / 1e9);
    if (time->max_error_us > limit_ns / 1000)
        return find(missed,
                    "see with `chronyc tracking` whether the time source is near and answers; the "
                    "kernel adds 500 us each second between updates, so poll it often",
                    "the clock may be off by more than %s: %s", limit.text, bound);
    if (!facts->max_clock_error_ns)
        return fine("the clock is synchronised; %s", bound);
    if (!is_measured(time))
        return find(DOCTOR_WARNING,
                    "with linuxptp, read the offsets that ptp4l and phc2sys log, or let chrony "
                    "follow the PTP clock",
                    "%s, but that proves nothing: linuxptp and systemd-timesyncd write 0 there, "
                    "whatever the clock's error",
                    bound);
    return fine("the clock is within %s: %s. An ID's time is still no regulatory timestamp",
                limit.text, bound);
}

static doctor_finding judge_counter(const doctor_facts *facts)
{
    const sleet_description *generator = &facts->generator;
    if (strcmp(generator->clock, "manual") == 0)
        return fine("the caller gives the time, as asked");
    if (strcmp(generator->clock, "kernel") != 0)
        return fine("the cycle counter is used: %s", generator->clock_reason);
    if (facts->clock_chosen)
        return fine("clock_gettime is used, as asked");
    return find(DOCTOR_WARNING,
                "this costs only speed; look for 'clocksource' in dmesg, and give a virtual "
                "machine an invariant TSC",
                "clock_gettime stands in for the cycle counter: %s", generator->clock_reason);
}

static doctor_finding judge_agreement(const doctor_facts *facts)
{
    /* Well above what calibration drifts by while the CPUs are visited. */
    const int64_t most_ns = 250000;
    const doctor_agreement *agreement = &facts->agreement;
    if (agreement->error.code)
        return find(DOCTOR_FAILED, "mend that first: no generator opens here",
                    "cannot compare the CPUs: %s", agreement->error.message);
    if (agreement->apart_ns > most_ns)
        return find(DOCTOR_WARNING,
                    "run this again, in case the clock stepped; if it stays, set clock=kernel",
                    "CPU %d stamps times at least %" PRId64 " us ahead of CPU %d",
                    agreement->ahead_cpu, agreement->apart_ns / 1000, agreement->behind_cpu);
    if (agreement->compared < facts->generator.lanes)
        return find(DOCTOR_NOTE, "run this where threads may be pinned to all of them",
                    "only %" PRId64 " of %" PRId64 " CPUs could be compared", agreement->compared,
                    facts->generator.lanes);
    return fine("no CPU's time differs from another's (%" PRId64 " compared)", agreement->compared);
}

static doctor_finding judge_isolation(const doctor_facts *facts)
{
    const doctor_isolation *cpus = &facts->isolation;
    if (cpus->isolated == 0)
        return find(DOCTOR_NOTE,
                    "for the steadiest latency, boot with isolcpus= and nohz_full= for the CPUs "
                    "that mint",
                    "no CPU is isolated");
    if (cpus->served < cpus->isolated)
        return find(DOCTOR_WARNING,
                    "if threads mint there, add those CPUs to `cpus` and to the cgroup's cpuset",
                    "%" PRId64 " of %" PRId64 " isolated CPUs have no lane, and so no assured rate",
                    cpus->isolated - cpus->served, cpus->isolated);
    if (cpus->tickless < cpus->served)
        return find(DOCTOR_NOTE, "boot with nohz_full= for those CPUs",
                    "the timer tick interrupts %" PRId64 " of %" PRId64 " isolated CPUs",
                    cpus->served - cpus->tickless, cpus->served);
    return fine("each isolated CPU has a lane and no timer tick (%" PRId64 " of them)",
                cpus->served);
}

#define FEWER_SHARES "ask for fewer `cpus` or `streams`, or take a layout with more sequence bits"

static doctor_finding judge_rate(const doctor_facts *facts)
{
    const sleet_description *generator = &facts->generator;
    int64_t wanted = facts->wanted_per_second;
    char assured[160];
    snprintf(assured, sizeof assured,
             "%" PRId64 " IDs/s are assured to each CPU%s (%" PRId64 " served, %" PRId64 " wanted)",
             generator->assured_per_second, generator->streams ? " and stream" : "",
             generator->lanes + generator->streams, wanted);
    if (generator->assured_per_second >= wanted)
        return fine("%s", assured);
    if (generator->assured_per_second == 0 &&
        generator->total_per_second / generator->lanes >= wanted)
        return find(
            DOCTOR_WARNING, "use order=thread, and a stream where IDs must rise across threads",
            "no CPU has an assured share of the %" PRId64 " IDs/s", generator->total_per_second);
    return find(DOCTOR_FAILED,
                facts->layout.machines > 1 ? "own more machine IDs with `machines`, " FEWER_SHARES
                                           : FEWER_SHARES,
                "only %s", assured);
}

static doctor_finding judge_streams(const doctor_facts *facts)
{
    if (facts->wanted_streams == 0)
        return NOTHING_TO_SAY;
    if (facts->generator.streams > 0)
        return fine("each stream has its own share of the IDs (%" PRId64 " of them)",
                    facts->generator.streams);
    return find(DOCTOR_WARNING,
                "their IDs still rise; for shares of their own, leave out order=strict and "
                "clock=manual, or " FEWER_SHARES,
                "streams=%" PRId64 " has no effect: all keys and all CPUs use one counter",
                facts->wanted_streams);
}

static bool lies_on(const doctor_facts *facts, const char *storage)
{
    return strcmp(facts->registry.storage, storage) == 0;
}

static doctor_finding judge_registry(const doctor_facts *facts)
{
    const doctor_registry *registry = &facts->registry;
    const char *name = facts->generator.registry;
    if (lies_on(facts, "none"))
        return find(DOCTOR_WARNING, "set `registry` to a directory or a server",
                    "none: IDs can repeat if a twin has the same machine ID, or after a restart "
                    "with the clock behind");
    if (registry->error.code == SLEET_EINVAL || registry->error.code == SLEET_EEXHAUSTED)
        return find(DOCTOR_FAILED, "use the options that the registry's other generators use", "%s",
                    registry->error.message);
    if (registry->error.code)
        return find(DOCTOR_FAILED,
                    *name == '/' ? "check the directory, its files and their owner"
                    : strncmp(name, "etcd", 4) == 0
                        ? "check the address, the credentials and `etcdctl endpoint health`"
                    : strncmp(name, "kubernetes", 10) == 0
                        ? "check the server, the token and the service account's rights to Leases"
                        : "check the address, the credentials and the server",
                    "%s", registry->error.message);
    return fine("%.300s is reachable", name);
}

static doctor_finding judge_storage(const doctor_facts *facts)
{
    if (lies_on(facts, "memory"))
        return find(
            DOCTOR_WARNING, "move the registry to a disk",
            "the registry is in memory: after a reboot with the clock behind, IDs can repeat");
    if (lies_on(facts, "container"))
        return find(DOCTOR_WARNING, "mount a volume there, or name a server as the registry",
                    "the registry is in a container's own files: it ends with the container, and "
                    "no other container sees it");
    if (lies_on(facts, "network"))
        return find(DOCTOR_WARNING, "use a local disk for one host, and a server for several",
                    "the registry is on a network or FUSE file system, which may lose locks");
    if (lies_on(facts, ""))
        return find(DOCTOR_NOTE, "see the registry check", "the registry could not be opened");
    if (lies_on(facts, "none"))
        return find(DOCTOR_NOTE, "never restart with the clock behind the last ID",
                    "no marks are kept of how far in time IDs have been minted");
    return fine("the registry is on %s", lies_on(facts, "disk") ? "a local disk" : "a server");
}

static int64_t machines_in_reach(const doctor_facts *facts)
{
    return facts->layout.machines *
           (facts->generator.datacenter < 0 ? facts->layout.datacenters : 1);
}

static doctor_finding judge_machines(const doctor_facts *facts)
{
    const doctor_registry *registry = &facts->registry;
    const sleet_node *ahead = &registry->first_ahead;
    bool anywhere = facts->generator.datacenter < 0;
    int64_t all = machines_in_reach(facts);
    const char *where = anywhere || facts->layout.datacenters == 1 ? "" : " of this datacenter";
    if (registry->error.code || lies_on(facts, "none"))
        return find(DOCTOR_NOTE, "see the registry check", "there are no records to read");
    if (registry->damaged)
        return find(DOCTOR_FAILED,
                    "find them with `sleet nodes`; sleet-doctor(1) says how to clear them safely",
                    "damaged records: %" PRId64, registry->damaged);
    if (registry->ahead)
        return find(DOCTOR_WARNING, output_way_out(&facts->layout),
                    "machine IDs with a mark far in the future: %" PRId64 "; datacenter=%" PRId64
                    " machine=%" PRId64 " has its mark %s ahead, at %s",
                    registry->ahead, ahead->datacenter, ahead->machine,
                    cli_spell_duration((double)(ahead->mark_ms - facts->now_ms) / 1000).text,
                    output_time(ahead->mark_ms).text);
    if (registry->taken >= all && registry->claim.outcome != DOCTOR_JOINS)
        return find(DOCTOR_WARNING,
                    "stop a generator or free a reservation before starting another",
                    "all %" PRId64 " machine IDs%s are held or reserved", all, where);
    return fine("%" PRId64 " of %" PRId64 " machine IDs%s are held or reserved", registry->taken,
                all, where);
}

static const char grant_access[] =
    "leave the record in place, as it may be in use; run this as its owner, or give a group that "
    "both users are in the rights to the registry's directory and files";

static doctor_finding judge_access(const doctor_facts *facts)
{
    if (facts->registry.unreadable == 0)
        return NOTHING_TO_SAY;
    return find(DOCTOR_WARNING, grant_access, "records that are unreadable for this user: %" PRId64,
                facts->registry.unreadable);
}

static doctor_finding judge_years(const doctor_facts *facts)
{
    const char *advice = "plan the move to another layout with `sleet migrate`";
    output_text end = output_time(facts->layout.end_ms);
    int64_t left_ms = facts->layout.end_ms - facts->now_ms;
    if (left_ms <= 0)
        return find(DOCTOR_FAILED, "take another layout, or a later epoch for IDs of a new kind",
                    "the layout ran out at %s", end.text);
    if (left_ms < 5 * YEAR_MS)
        return find(left_ms < YEAR_MS ? DOCTOR_FAILED : DOCTOR_WARNING, advice,
                    "the layout runs out in %" PRId64 " days, at %s", left_ms / 86400000, end.text);
    return fine("%" PRId64 " years are left, until %s", left_ms / YEAR_MS, end.text);
}

/* A holder is only a warning: it may be the very service whose options are being checked. */
static doctor_finding judge_obstacle(const doctor_facts *facts)
{
    const sleet_node *node = &facts->registry.claim.node;
    char name[80];
    snprintf(name, sizeof name, "datacenter=%" PRId64 " machine=%" PRId64, node->datacenter,
             node->machine);
    if (node->unreadable)
        return find(DOCTOR_FAILED, grant_access, "the record of %s is unreadable for this user",
                    name);
    bool has_others = facts->layout.machines > 1;
    switch (node->state) {
    case SLEET_NODE_HELD:
        if (*node->share)
            return find(DOCTOR_WARNING,
                        "to join them, use their `share` and `machines`, on their host",
                        "%s is held by the processes that share %s, and kept by %s", name,
                        node->share, output_holder(node).text);
        return find(
            DOCTOR_WARNING,
            has_others
                ? "unless that is this service, take another machine ID, or give both `share`"
                : "unless that is this service, give both `share`",
            "%s is held by %s", name, output_holder(node).text);
    case SLEET_NODE_RESERVED:
        return find(DOCTOR_FAILED,
                    has_others ? "take another machine ID, or end that with `sleet nodes --free`"
                               : "end that with `sleet nodes --free`",
                    "%s is reserved by %s", name, output_holder(node).text);
    case SLEET_NODE_FREE:
        return find(facts->open_timeout_chosen ? DOCTOR_WARNING : DOCTOR_FAILED,
                    output_is_ahead(node, facts->now_ms, facts->generator.window_ns / 1000000)
                        ? output_way_out(&facts->layout)
                        : "check the clock; then wait until that time, or raise `open_timeout`",
                    "%s cannot mint before its mark, %s", name, output_time(node->mark_ms).text);
    default:
        return NOTHING_TO_SAY; /* judge_machines fails on any damage */
    }
}

static doctor_finding judge_claim(const doctor_facts *facts)
{
    const sleet_description *generator = &facts->generator;
    if (facts->registry.claim.outcome != DOCTOR_BLOCKED)
        return NOTHING_TO_SAY;
    if (generator->machine >= 0 && generator->datacenter >= 0)
        return judge_obstacle(facts);
    if (facts->registry.taken >= machines_in_reach(facts))
        return NOTHING_TO_SAY; /* judge_machines has said it */
    return find(DOCTOR_WARNING, "see with `sleet nodes` who has them",
                "`auto` finds no room for machines=%" PRId64, generator->machines);
}

static doctor_finding judge_alignment(const doctor_facts *facts)
{
    int64_t machine = facts->generator.machine, machines = facts->generator.machines;
    if (machine < 0 || machines < 2 || machine % machines == 0)
        return NOTHING_TO_SAY;
    return find(DOCTOR_WARNING,
                "multiply each generator's number by `machines`: where they have no registry in "
                "common, an overlap repeats IDs",
                "machine=%" PRId64 " is no multiple of machines=%" PRId64 ": it owns %" PRId64
                " to %" PRId64 ", and overlaps a generator with the next or the previous number",
                machine, machines, machine, machine + machines - 1);
}

static doctor_finding judge_share(const doctor_facts *facts)
{
    const doctor_claim *claim = &facts->registry.claim;
    if (facts->share_error.code)
        return find(
            DOCTOR_FAILED,
            "`share` needs a registry, and a directory on tmpfs that only its members can alter",
            "%s", facts->share_error.message);
    if (strcmp(facts->generator.share, "off") == 0)
        return NOTHING_TO_SAY;
    if (claim->outcome != DOCTOR_JOINS)
        return fine("%.300s is fit for sharing", facts->generator.share);
    return fine("datacenter=%" PRId64 " machine=%" PRId64 " is shared in %s, and kept by %s",
                claim->node.datacenter, claim->node.machine, claim->node.share,
                output_holder(&claim->node).text);
}

size_t doctor_judge(const doctor_facts *facts, doctor_finding findings[DOCTOR_FINDINGS_MAX])
{
    static const struct {
        const char *name;
        doctor_finding (*judge)(const doctor_facts *facts);
    } checks[] = {
        {"time", judge_time},           {"counter", judge_counter},
        {"agreement", judge_agreement}, {"isolation", judge_isolation},
        {"rate", judge_rate},           {"registry", judge_registry},
        {"storage", judge_storage},     {"machines", judge_machines},
        {"years", judge_years},         {"claim", judge_claim},
        {"alignment", judge_alignment}, {"share", judge_share},
        {"access", judge_access},       {"streams", judge_streams},
    };
    enum { CHECKS = sizeof checks / sizeof *checks };
    _Static_assert(CHECKS + DOCTOR_FAULTS_MAX == DOCTOR_FINDINGS_MAX, "room for each finding");

    size_t count = 0;
    for (size_t i = 0; i < CHECKS; i++) {
        findings[count] = checks[i].judge(facts);
        findings[count].check = checks[i].name;
        count += *findings[count].text != '\0';
    }
    for (size_t i = 0; i < facts->registry.fault_count; i++) {
        const doctor_fault *fault = &facts->registry.faults[i];
        findings[count] =
            find(fault->fails ? DOCTOR_FAILED : DOCTOR_WARNING, fault->remedy, "%s", fault->text);
        findings[count++].check = "health";
    }
    return count;
}
