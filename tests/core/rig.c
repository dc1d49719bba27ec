#include "rig.h"

#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static char registry[256];
static cpu_set_t allowed;

int rig_setup(void **state)
{
    (void)state;
    fake_time_reset();
    fake_disk.write_errno = fake_disk.sync_errno = 0;
    fake_disk.hangs = false;
    fake_disk.sync_ns = 0;
    if (CPU_COUNT(&allowed) == 0)
        sched_getaffinity(0, sizeof allowed, &allowed);
    sched_setaffinity(0, sizeof allowed, &allowed);
    unsetenv("HWLOC_SYNTHETIC");
    snprintf(registry, sizeof registry, "%s/registry", test_directory());
    return setenv("SLEET_REGISTRY", registry, 1);
}

const char *rig_registry(void)
{
    return registry;
}

const char *rig_path(const char *name)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", registry, name);
    return path;
}

static char options[PATH_MAX];
static sleet_error error;

__attribute__((format(printf, 1, 0))) static sleet *open_with(const char *format, va_list arguments)
{
    vsnprintf(options, sizeof options, format, arguments);
#ifdef SLEET_STANDALONE /* only hwloc can simulate a topology */
    if (getenv("HWLOC_SYNTHETIC") && !strstr(options, "clock=manual"))
        skip();
#endif
    return sleet_open(options, &error);
}

sleet *rig_open(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sleet *gen = open_with(format, arguments);
    va_end(arguments);
    if (!gen) {
        fail_msg("\"%s\" was refused: %s", options, error.message);
        abort(); /* not reached, but the analyser cannot tell */
    }
    return gen;
}

const char *rig_refused(int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sleet *gen = open_with(format, arguments);
    va_end(arguments);
    sleet_close(gen);
    if (gen || error.code != code)
        fail_msg("\"%s\" gave %d, not %d: %s", options, error.code, code, error.message);
    return error.message;
}

int64_t rig_next(sleet *gen)
{
    int64_t id = sleet_next(gen);
    if (id <= 0)
        fail_msg("no ID: %s (%s)", sleet_strerror((int)id), rig_stats(gen).last_error);
    return id;
}

sleet_parts rig_parts(const sleet *gen, int64_t id)
{
    sleet_parts parts;
    assert_int_equal(sleet_decode(sleet_layout_of(gen), id, &parts), 0);
    return parts;
}

sleet_description rig_describe(sleet *gen)
{
    sleet_description description;
    assert_int_equal(sleet_describe(gen, &description, sizeof description), 0);
    return description;
}

sleet_statistics rig_stats(sleet *gen)
{
    sleet_statistics statistics;
    assert_int_equal(sleet_stats(gen, &statistics, sizeof statistics), 0);
    return statistics;
}

int64_t rig_wall_ms(void)
{
    return sleet_wall_ns() / MS;
}

void rig_run(sleet *gen, int64_t ns)
{
    for (;;) {
        int64_t due_ns = sleet_maintain(gen);
        assert_in_range(due_ns, 0, 100 * MS);
        if (ns == 0)
            return;
        due_ns = sleet_min(due_ns, ns);
        fake_time_pass(due_ns);
        ns -= due_ns;
    }
}

static void find_node(const sleet_node *node, void *context)
{
    sleet_node *wanted = context;
    if (node->datacenter == 0 && node->machine == wanted->machine)
        *wanted = *node;
}

sleet_node rig_node(int64_t machine)
{
    sleet_node node = {.machine = machine};
    sleet_registry *opened = sleet_registry_open("", NULL);
    assert_int_equal(sleet_registry_list(opened, find_node, &node, NULL), 0);
    sleet_registry_close(opened);
    return node;
}

void rig_assert_unique(int64_t *ids, size_t count)
{
    test_sort(ids, count);
    assert_true(count > 1 && ids[0] > 0);
    for (size_t i = 1; i < count; i++)
        if (ids[i] == ids[i - 1])
            fail_msg("%lld was minted twice", (long long)ids[i]);
}

int rig_cpu(int nth)
{
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && nth-- == 0)
            return (int)cpu;
    return -1;
}

void rig_kill(pid_t child)
{
    int status;
    assert_int_equal(kill(child, SIGKILL), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

/* ---- Members that share a machine ID --------------------------------------------------------- */

char share_directory[64];

int share_setup(void **state)
{
    static const char pattern[] = "/dev/shm/sleet-test-XXXXXX";
    return mkdtemp(memcpy(share_directory, pattern, sizeof pattern)) ? rig_setup(state) : -1;
}

int share_teardown(void **state)
{
    (void)state;
    test_remove(share_directory);
    return 0;
}

sleet *share_open(const char *more)
{
    return rig_open("machine=9 share=%s %s", share_directory, more);
}

const char *share_refused(int code, const char *more)
{
    return rig_refused(code, "machine=9 share=%s %s", share_directory, more);
}

typedef struct {
    const char *more;
    _Atomic int64_t last;
} member;

static void mint_and_wait(void *context)
{
    member *own = context;
    own->last = rig_next(share_open(own->more));
    pause();
}

pid_t share_start_member(const char *more, int64_t *last)
{
    member *own = test_shared_memory(sizeof *own);
    own->more = more;
    pid_t child = test_fork(mint_and_wait, own);
    rig_await(own->last);
    *last = own->last;
    return child;
}
