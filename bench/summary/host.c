#include "summary.h"

#include "common/stopwatch.h"
#include "harness/case.h"

#include <err.h>
#include <hwloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#define SYSTEM "/sys/devices/system/"

enum { LINE_SIZE = 8192 };

/* A file's first line, or `fallback`. */
static const char *read_line(const char *path, char line[LINE_SIZE], const char *fallback)
{
    FILE *file = fopen(path, "re");
    bool found = file && fgets(line, LINE_SIZE, file);
    if (file)
        fclose(file);
    if (!found)
        return fallback;
    line[strcspn(line, "\n")] = '\0';
    return line;
}

static void read_hypervisor(bench_host *host)
{
#ifdef __x86_64__
    static const struct {
        const char *signature, *name;
    } known[] = {{"KVMKVMKVM", "KVM"},
                 {"Microsoft Hv", "Hyper-V"},
                 {"VMwareVMware", "VMware"},
                 {"XenVMMXenVMM", "Xen"},
                 {"TCGTCGTCGTCG", "QEMU (emulated)"}};
    const unsigned is_guest = 1U << 31, hypervisor_leaf = 0x40000000;
    unsigned a, b, c, d;
    __cpuid(1, a, b, c, d);
    if (!(c & is_guest)) {
        BENCH_COPY(host->hypervisor, "none");
        return;
    }
    __cpuid(hypervisor_leaf, a, b, c, d);
    const unsigned signature[] = {b, c, d, 0};
    const char *name = (const char *)signature;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strcmp(name, known[i].signature) == 0)
            name = known[i].name;
    BENCH_COPY(host->hypervisor, name);
#else
    char line[LINE_SIZE];
    BENCH_COPY(host->hypervisor, read_line("/sys/hypervisor/type", line, "unknown"));
#endif
}

/* An Arm kernel names no model, only the numbers of the maker and the part. */
static void read_model(bench_host *host, hwloc_topology_t topology, const char *architecture)
{
    hwloc_obj_t owner = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    if (!owner)
        owner = hwloc_get_root_obj(topology);
    const char *model = hwloc_obj_get_info_by_name(owner, "CPUModel");
    const char *maker = hwloc_obj_get_info_by_name(owner, "CPUImplementer");
    const char *part = hwloc_obj_get_info_by_name(owner, "CPUPart");
    char numbers[160];
    if (!model && maker && part) {
        snprintf(numbers, sizeof numbers, "%s, implementer %s, part %s", architecture, maker, part);
        model = numbers;
    }
    BENCH_COPY(host->cpu_model, model ? model : architecture);
}

/* The kernel writes an empty list as "" or "(null)". */
static hwloc_bitmap_t read_cpu_list(const char *path)
{
    char line[LINE_SIZE];
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    if (!cpus)
        errx(1, "out of memory");
    if (hwloc_bitmap_list_sscanf(cpus, read_line(path, line, "")) != 0)
        hwloc_bitmap_zero(cpus);
    return cpus;
}

static void read_places(bench_host *host, hwloc_topology_t topology)
{
    hwloc_bitmap_t isolated = read_cpu_list(SYSTEM "cpu/isolated");
    hwloc_bitmap_t tickless = read_cpu_list(SYSTEM "cpu/nohz_full");
    host->isolated = (unsigned)hwloc_bitmap_weight(isolated);
    host->tickless = (unsigned)hwloc_bitmap_weight(tickless);
    host->used_count = (unsigned)bench_given.cpu_count;
    for (unsigned i = 0; i < host->used_count; i++) {
        unsigned cpu = (unsigned)bench_given.cpus[i];
        hwloc_obj_t unit = hwloc_get_pu_obj_by_os_index(topology, cpu);
        hwloc_obj_t core =
            unit ? hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, unit) : NULL;
        host->used[i] = (struct bench_place){
            .cpu = cpu,
            .core = core ? (int)core->logical_index : -1 - (int)cpu, /* one of its own */
            .numa_node = unit ? hwloc_bitmap_first(unit->nodeset) : 0,
            .isolated = hwloc_bitmap_isset(isolated, cpu),
        };
    }
    hwloc_bitmap_free(isolated);
    hwloc_bitmap_free(tickless);
}

static void read_topology(bench_host *host, const char *architecture)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        err(1, "cannot load the CPU topology");
    /* That component runs on every CPU in turn, which is slow where they are many and busy. */
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    if (hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) != 0 ||
        hwloc_topology_load(topology) != 0)
        err(1, "cannot load the CPU topology");
    host->simulated = !hwloc_topology_is_thissystem(topology);
    host->sockets = (unsigned)hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE);
    host->numa_nodes = (unsigned)hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE);
    host->cores = (unsigned)hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE);
    host->cpus = (unsigned)hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU);
    read_model(host, topology, architecture);
    read_places(host, topology);
    hwloc_topology_destroy(topology);
}

typedef struct {
    double busy, all;
} cpu_time;

static cpu_time read_cpu_time(void)
{
    enum { IDLE = 3, IOWAIT = 4, COLUMNS = 8 }; /* the guests' two are counted in the first two */
    char line[LINE_SIZE];
    const char *at = read_line("/proc/stat", line, "cpu") + strlen("cpu");
    cpu_time sum = {0};
    for (int column = 0; column < COLUMNS; column++) {
        char *end;
        double ticks = strtod(at, &end);
        at = end;
        sum.all += ticks;
        sum.busy += column == IDLE || column == IOWAIT ? 0 : ticks;
    }
    return sum;
}

/* Not the load average, which remembers the last run of this program for minutes. */
static double watch_busy_share(void)
{
    cpu_time before = read_cpu_time();
    stopwatch_sleep(SECOND / 4);
    cpu_time after = read_cpu_time();
    return after.all > before.all ? (after.busy - before.busy) / (after.all - before.all) : 0;
}

static bool read_plan(bench_host *host, sleet_error *error)
{
    sleet *library = bench_open(sleet_inspect, &(bench_case){.wide = false}, error);
    if (!library)
        return false;
    sleet_description plan;
    sleet_describe(library, &plan, sizeof plan);
    BENCH_COPY(host->clock, plan.clock);
    BENCH_COPY(host->clock_reason, plan.clock_reason);
    BENCH_COPY(host->commit, plan.commit);
    host->assured_per_second = plan.assured_per_second;
    host->total_per_second = plan.total_per_second;
    sleet_close(library);
    return true;
}

bool bench_read_host(bench_host *host, sleet_error *error)
{
    host->started_ms = stopwatch_wall_ns() / MILLISECOND;
    if (!read_plan(host, error))
        return false;
    struct utsname system;
    uname(&system);
    BENCH_COPY(host->name, system.nodename);
    BENCH_COPY(host->kernel, system.release);
    confstr(_CS_GNU_LIBC_VERSION, host->libc, sizeof host->libc);
    read_hypervisor(host);
    read_topology(host, system.machine);

    char line[LINE_SIZE], path[96];
    BENCH_COPY(host->clock_source,
               read_line(SYSTEM "clocksource/clocksource0/current_clocksource", line, "unknown"));
    snprintf(path, sizeof path, SYSTEM "cpu/cpu%u/cpufreq/scaling_governor", host->used[0].cpu);
    BENCH_COPY(host->governor, read_line(path, line, ""));
    host->busy_share = watch_busy_share();
    return true;
}
