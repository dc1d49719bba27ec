/* protocol-simulation FIRST_SEED SEEDS [MUTATION]: runs each seed in a process of its own. */
#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/system_clock.h"
#include "world.h"

enum { STACK_SIZE = 256 << 10, RUN_MS = 200000, REAL_SECONDS_MAX = 60 };

const char *chosen_mutation;
host hosts[HOSTS], *this_host;
int64_t now_ms = 1800000000000;
bool faults_strike = true;
static host director;

void fail_run(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("FAILED: ", stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputs("\n", stderr);
    _exit(1);
}

void wait_ms(int64_t ms)
{
    host *waiter = this_host;
    waiter->due_ms = now_ms + ms;
    this_host = &director;
    for (host *each = hosts; each < hosts + HOSTS; each++)
        this_host = each->due_ms < this_host->due_ms ? each : this_host;
    now_ms = sleet_max(now_ms, this_host->due_ms);
    if (this_host != waiter)
        swapcontext(&waiter->context, &this_host->context);
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    (void)clock;
    int64_t boot_ms = now_ms - this_host->paused_ms;
    *now = (struct timespec){boot_ms / 1000, boot_ms % 1000 * SLEET_MS_NS};
    return 0;
}

int64_t sleet_wall_ns(void)
{
    return now_ms * SLEET_MS_NS;
}

ssize_t __wrap_getrandom(void *bytes, size_t size, unsigned flags)
{
    (void)flags;
    *(int64_t *)bytes = chance_between(1, INT64_MAX);
    return (ssize_t)size;
}

static void start_host(int index)
{
    static char stacks[HOSTS][STACK_SIZE];
    ucontext_t *context = &hosts[index].context;
    getcontext(context);
    context->uc_stack = (stack_t){.ss_sp = stacks[index], .ss_size = STACK_SIZE};
    makecontext(context, host_run, 0);
}

static _Noreturn void simulate(uint64_t seed)
{
    alarm(REAL_SECONDS_MAX);
    chance_seed(seed);
    server_start();
    hosts_start();
    for (int i = 0; i < HOSTS; i++)
        start_host(i);
    this_host = &director;
    int64_t longest_calm_ms = chance_spread(2000, 60000);
    for (int64_t end_ms = now_ms + RUN_MS; now_ms < end_ms;) {
        wait_ms(chance_between(1, longest_calm_ms));
        host *victim = &hosts[chance_between(0, HOSTS - 1)];
        victim->cut_off_until_ms = now_ms + chance_spread(100, 30000);
        server_strike();
    }
    faults_strike = false;
    hosts_check_recovery();
    _exit(0);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        fail_run("usage: %s FIRST_SEED SEEDS [MUTATION]", *argv);
    chosen_mutation = argv[3];
    uint64_t first = strtoull(argv[1], NULL, 10), end = first + strtoull(argv[2], NULL, 10);
    for (uint64_t seed = first; seed < end; seed++) {
        pid_t child = fork();
        if (child == 0)
            simulate(seed);
        int status = 0;
        if (waitpid(child, &status, 0) != child || status != 0)
            fail_run("seed %" PRIu64 ", with wait status %d", seed, status);
    }
    return 0;
}
