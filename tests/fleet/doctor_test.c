/* sleet doctor's judgements, each both ways, and the probes that a test can give a known answer. */
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <sys/timex.h>
#include <unistd.h>

#include "common/stopwatch.h"
#include "doctor/doctor.h"
#include "support/support.h"

#define YEAR_MS INT64_C(31557600000)

static const doctor_facts sound = {
    .generator = {.datacenter = -1,
                  .machine = -1,
                  .machines = 1,
                  .share = "off",
                  .lanes = 4,
                  .assured_per_second = 10000,
                  .total_per_second = 40000,
                  .order = "thread",
                  .clock = "tsc",
                  .clock_reason = "the clock's reason",
                  .registry = "/var/lib/sleet"},
    .layout = {.end_ms = 60 * YEAR_MS, .datacenters = 2, .machines = 4},
    .now_ms = 55 * YEAR_MS,
    .wanted_per_second = 10000,
    .time = {.synchronised = true, .max_error_us = 1000000},
    .agreement = {.compared = 4, .apart_ns = 250000, .ahead_cpu = 3, .behind_cpu = 1},
    .isolation = {2, 2, 2},
    .registry = {.storage = "disk", .taken = 7},
};

static void assert_judged(const doctor_facts *facts, const char *check, doctor_status status,
                          const char *text)
{
    doctor_finding findings[DOCTOR_FINDINGS_MAX];
    size_t i = doctor_judge(facts, findings) - 1;
    while (i > 0 && strcmp(findings[i].check, check) != 0)
        i--;
    doctor_finding finding = findings[i];
    assert_string_equal(finding.check, check);
    assert_contains(finding.text, text);
    assert_int_equal(finding.status, status);
    assert_int_equal(finding.advice != NULL, status != DOCTOR_OK);
}

/* Judges the sound host after the changes to `facts`. */
#define assert_finds(check, status, text, ...)      \
    do {                                            \
        doctor_facts facts = sound;                 \
        __VA_ARGS__;                                \
        assert_judged(&facts, check, status, text); \
    } while (0)

/* It stands at the edge of every limit, and the cases below one step beyond. */
TEST(a_sound_host_passes_every_check)
{
    doctor_finding findings[DOCTOR_FINDINGS_MAX];
    assert_int_equal(doctor_judge(&sound, findings), 9);
    for (size_t i = 0; i < 9; i++)
        assert_judged(&sound, findings[i].check, DOCTOR_OK, "");
}

TEST(judges_the_clocks)
{
    assert_finds("time", DOCTOR_WARNING, "not synchronised", facts.time.synchronised = false);
    assert_finds("time", DOCTOR_WARNING,
                 "more than 1 s: the kernel bounds its error at 1,000,001 us",
                 facts.time.max_error_us++);
    assert_finds("time", DOCTOR_WARNING, "not permitted", facts.time.error = EPERM);
    assert_finds("counter", DOCTOR_WARNING, "the clock's reason", facts.generator.clock = "kernel");
    assert_finds("counter", DOCTOR_OK, "as asked", facts.generator.clock = "kernel",
                 facts.clock_chosen = true);
    assert_finds("agreement", DOCTOR_WARNING, "CPU 3 stamps times at least 250 us ahead of CPU 1",
                 facts.agreement.apart_ns++);
    assert_finds("agreement", DOCTOR_NOTE, "only 3 of 4", facts.agreement.compared--);
    assert_finds("agreement", DOCTOR_FAILED, "why",
                 facts.agreement.error = (sleet_error){-1, "why"});
    assert_finds("years", DOCTOR_WARNING, "in 1826 days", facts.now_ms++);
    assert_finds("years", DOCTOR_WARNING, "in 365 days", facts.now_ms = 59 * YEAR_MS);
    assert_finds("years", DOCTOR_FAILED, "in 365 days", facts.now_ms = 59 * YEAR_MS + 1);
    assert_finds("years", DOCTOR_FAILED, "ran out at 2030", facts.now_ms = 60 * YEAR_MS + 1,
                 facts.layout.end_ms = facts.now_ms);
}

TEST(judges_the_clocks_error_against_a_limit)
{
#define assert_bound(status, text, ...)                                   \
    assert_finds("time", status, text, facts.max_clock_error_ns = 600000, \
                 facts.time = (doctor_time){__VA_ARGS__})
    assert_bound(DOCTOR_OK, "within 600 us: the kernel bounds its error at 600 us", 0, true, 600,
                 3);
    assert_bound(DOCTOR_OK, "no regulatory timestamp", 0, true, 500, 3);
    assert_bound(DOCTOR_FAILED, "at 601 us", 0, true, 601, 3);
    assert_bound(DOCTOR_FAILED, "not synchronised", 0, false, 40, 3);
    assert_bound(DOCTOR_FAILED, "not permitted", .error = EPERM);
    /* As linuxptp leaves them, after chrony or alone, and as systemd-timesyncd does. */
    assert_bound(DOCTOR_WARNING, "proves nothing", 0, true, 0, 3);
    assert_bound(DOCTOR_WARNING, "proves nothing", 0, true, 500, 16000000);
    assert_bound(DOCTOR_WARNING, "proves nothing", 0, true, 500, 0);
}

static int looks;

/* A kernel whose time daemon writes 40 us just before the third look. */
int adjtimex(struct timex *ntx)
{
    assert_int_equal(ntx->modes, 0);
    ntx->maxerror = ++looks == 3 ? 40 : 540;
    return TIME_OK;
}

TEST(watches_the_bound_until_the_daemon_has_written_it)
{
    assert_int_equal(doctor_read_time(0).max_error_us, 540);
    assert_int_equal(doctor_read_time(100000).max_error_us, 40);
    assert_int_equal(looks, 3);
    looks = 0;
    assert_int_equal(doctor_read_time(39999).max_error_us, 40);
    assert_true(looks > 3);
}

TEST(judges_the_cpus)
{
    assert_finds("isolation", DOCTOR_NOTE, "no CPU", facts.isolation = (doctor_isolation){0});
    assert_finds("isolation", DOCTOR_WARNING, "1 of 3 isolated", facts.isolation.isolated++);
    assert_finds("isolation", DOCTOR_NOTE, "interrupts 1 of 2", facts.isolation.tickless--);
    assert_finds("rate", DOCTOR_FAILED, "only 9999", facts.generator.assured_per_second--);
    assert_finds("rate", DOCTOR_WARNING, "no CPU has", facts.generator.assured_per_second = 0);
    assert_finds("rate", DOCTOR_FAILED, "only 0", facts.generator.assured_per_second = 0,
                 facts.generator.total_per_second--);
}

TEST(judges_the_registry)
{
    const sleet_error unreadable = {SLEET_EIO, "why"};
    assert_finds("registry", DOCTOR_WARNING, "twin", facts.registry.storage = "none");
    assert_finds("registry", DOCTOR_FAILED, "why", facts.registry.error = unreadable);
    assert_finds("storage", DOCTOR_OK, "a server", facts.registry.storage = "server");
    assert_finds("storage", DOCTOR_NOTE, "no marks", facts.registry.storage = "none");
    assert_finds("storage", DOCTOR_WARNING, "memory", facts.registry.storage = "memory");
    assert_finds("storage", DOCTOR_WARNING, "ends with the container",
                 facts.registry.storage = "container");
    assert_finds("storage", DOCTOR_WARNING, "network", facts.registry.storage = "network");
    assert_finds("machines", DOCTOR_WARNING, "all 8", facts.registry.taken++);
    assert_finds("machines", DOCTOR_WARNING, "all 4", facts.generator.datacenter = 1,
                 facts.registry.taken = 4);
    assert_finds("machines", DOCTOR_WARNING, "future: 1", facts.registry.ahead++);
    assert_finds("machines", DOCTOR_FAILED, "damaged records: 1", facts.registry.damaged++);
    assert_finds("access", DOCTOR_WARNING, "unreadable for this user: 1",
                 facts.registry.unreadable++);
    assert_finds("claim", DOCTOR_FAILED, "is unreadable", facts.generator.datacenter = 0,
                 facts.generator.machine = 0,
                 facts.registry.claim =
                     (doctor_claim){DOCTOR_BLOCKED, {.state = SLEET_NODE_HELD, .unreadable = 1}});
    assert_finds("machines", DOCTOR_NOTE, "no records", facts.registry.error = unreadable);
}

TEST(judges_the_store_and_the_share)
{
    assert_finds("health", DOCTOR_FAILED, "full", facts.registry.fault_count = 1,
                 facts.registry.faults[0] = (doctor_fault){true, "full", "empty it"});
    assert_finds("health", DOCTOR_WARNING, "growing", facts.registry.fault_count = 1,
                 facts.registry.faults[0] = (doctor_fault){false, "growing", "compact it"});
    assert_finds("share", DOCTOR_FAILED, "why", facts.share_error = (sleet_error){-1, "why"});
    assert_finds("share", DOCTOR_OK, "/run/ids is fit", facts.generator.share = "/run/ids");
    assert_finds("machines", DOCTOR_OK, "8 of 8", facts.registry.taken++,
                 facts.registry.claim.outcome = DOCTOR_JOINS);
}

enum { DATACENTERS = 3, MACHINES = 4, PLACES = DATACENTERS * MACHINES };

static bool fits_somewhere(const sleet_description *asked, const bool blocked[PLACES])
{
    for (int64_t place = 0; place < PLACES; place++) {
        bool fits = place % MACHINES + asked->machines <= MACHINES &&
                    (asked->datacenter < 0 || asked->datacenter == place / MACHINES) &&
                    (asked->machine < 0 || asked->machine == place % MACHINES);
        for (int64_t i = 0; fits && i < asked->machines; i++)
            fits = !blocked[place + i];
        if (fits)
            return true;
    }
    return false;
}

TEST(finds_room_exactly_where_there_is_some)
{
    const sleet_layout_info layout = {.datacenters = DATACENTERS, .machines = MACHINES};
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        sleet_node nodes[PLACES];
        bool blocked[PLACES] = {0};
        size_t count = 0;
        for (int64_t place = 0; place < PLACES; place++) {
            if (test_random(&seed) % 5 == 0)
                continue;
            sleet_node_state kind = (sleet_node_state)(test_random(&seed) % 3);
            int64_t mark_ms = 100 + (int64_t)(test_random(&seed) % 2);
            nodes[count++] = (sleet_node){.datacenter = place / MACHINES,
                                          .machine = place % MACHINES,
                                          .state = kind,
                                          .mark_ms = mark_ms};
            blocked[place] = kind != SLEET_NODE_FREE || mark_ms > 100;
        }
        sleet_description asked = sound.generator;
        asked.machines = 1 + (int64_t)(test_random(&seed) % 3);
        asked.datacenter = (int64_t)(test_random(&seed) % (DATACENTERS + 1)) - 1;
        asked.machine =
            (int64_t)(test_random(&seed) % (uint64_t)(MACHINES - asked.machines + 2)) - 1;
        assert_int_equal(
            doctor_try_claim(&(doctor_request){&asked, &layout, 100}, nodes, count).outcome,
            fits_somewhere(&asked, blocked) ? DOCTOR_CLAIMS : DOCTOR_BLOCKED);
    }
}

/* Members in /run/ids, on another host or in another container, hold machine IDs 2 and 3. */
static int outcome_for(const char *registry, const char *share, int64_t machine, int64_t machines)
{
    sleet_node nodes[2] = {
        {.machine = 2, .state = SLEET_NODE_HELD, .host = "not this host", .share = "/run/ids"}};
    nodes[1] = nodes[0];
    nodes[1].machine++;
    sleet_description asked = {
        .machine = machine, .machines = machines, .registry = registry, .share = share};
    return (int)doctor_try_claim(&(doctor_request){&asked, &sound.layout, 0}, nodes, 2).outcome;
}

TEST(joins_only_the_same_machines_in_the_same_directory)
{
    assert_int_equal(outcome_for("/registry", "/run/ids", 2, 2), DOCTOR_JOINS);
    assert_int_equal(outcome_for("/registry", "/run/ids", -1, 2), DOCTOR_JOINS);
    assert_int_equal(outcome_for("/registry", "/run/ids", 0, 2), DOCTOR_CLAIMS);
    assert_int_equal(outcome_for("/registry", "/run/ids", 1, 2), DOCTOR_BLOCKED);
    assert_int_equal(outcome_for("/registry", "/run/ids", 3, 1), DOCTOR_BLOCKED);
    assert_int_equal(outcome_for("/registry", "/run/ids2", 2, 2), DOCTOR_BLOCKED);
    assert_int_equal(outcome_for("/registry", "off", 2, 2), DOCTOR_BLOCKED);
    assert_int_equal(outcome_for("etcd://fleet/ids", "/run/ids", 2, 2), DOCTOR_BLOCKED);
}

static int slow_cpu;

/* To the comparison, this is a counter that runs 20 ms ahead on one CPU. */
static int64_t uneven_wall_ns(void)
{
    return stopwatch_wall_ns() - (sched_getcpu() == slow_cpu ? 20000000 : 0);
}

TEST(finds_a_cpu_whose_time_differs)
{
    doctor_agreement even = doctor_compare_cpus("", stopwatch_wall_ns);
    assert_int_equal(even.error.code, 0);
    assert_in_range(even.apart_ns, 0, 250000);
    if (even.compared < 2)
        skip();

    slow_cpu = sched_getcpu();
    doctor_agreement uneven = doctor_compare_cpus("", uneven_wall_ns);
    assert_int_equal(uneven.ahead_cpu, slow_cpu);
    assert_in_range(uneven.apart_ns, 10000000, 20250000);
}

static void write_list(const char *directory, const char *name, const char *format, int cpu)
{
    char path[256];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    FILE *file = fopen(path, "we");
    fprintf(file, format, cpu);
    assert_int_equal(fclose(file), 0);
}

TEST(reads_the_kernels_cpu_lists)
{
    sleet *gen = sleet_inspect("registry=none", NULL);
    int cpu = sleet_lane_at(gen, 0)->cpu;
    const char *directory = test_directory();
    assert_int_equal(doctor_read_isolation(gen, directory).isolated, 0);

    write_list(directory, "isolated", "%d,9000-9002\n", cpu);
    write_list(directory, "nohz_full", "(null)\n", cpu);
    doctor_isolation found = doctor_read_isolation(gen, directory);
    assert_memory_equal(&found, (&(doctor_isolation){4, 1, 0}), sizeof found);
    write_list(directory, "nohz_full", "0-%d\n", cpu + 1);
    assert_int_equal(doctor_read_isolation(gen, directory).tickless, 1);
    sleet_close(gen);
}

static doctor_registry read_registry(const char *path)
{
    char options[256];
    snprintf(options, sizeof options, "registry=%s", path);
    return doctor_read_registry(options, &(sleet_description){.registry = path}, &sound.layout, 0);
}

TEST(looks_at_the_nearest_directory_that_exists)
{
    doctor_registry found = read_registry("/dev/null/registry");
    assert_int_equal(found.error.code, SLEET_EIO);
    if (access("/dev/shm", W_OK) != 0)
        skip();
    found = read_registry("/dev/shm/sleet-test-absent/registry");
    assert_string_equal(found.storage, "memory");
    assert_int_equal(found.fault_count, 0);
    assert_int_equal(found.error.code, 0);
}
