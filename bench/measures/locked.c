/* Counts the locked instructions in a burst of calls. Some CPUs hide their cost and others do not,
 * so a time would say little. The thread steps through the burst with the CPU's trap flag. That is
 * slow, so the calls are shown a cycle counter that moves by one for each instruction. */
#include "measures.h"

#ifdef __x86_64__
#include "harness/calls.h"

#include <signal.h>
#include <string.h>
#include <ucontext.h>

enum { BURST = 512, STEPS_MAX = 256 * BURST, TRAP_FLAG = 1 << 8, LOCK_PREFIX = 0xf0 };

static volatile struct {
    bool is_stepping;
    bool has_read_counter; /* in the last instruction */
    int64_t counter, instructions, locked;
} trace;

/* An exchange with memory is locked even with no prefix. */
static bool is_locked(const unsigned char *code)
{
    static const unsigned char other_prefixes[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67};
    while (memchr(other_prefixes, *code, sizeof other_prefixes) || (*code & 0xf0) == 0x40)
        code++;
    return *code == LOCK_PREFIX || ((*code & 0xfe) == 0x86 && code[1] < 0xc0);
}

/* rdtsc or rdtscp. */
static bool reads_counter(const unsigned char *code)
{
    return code[0] == 0x0f && (code[1] == 0x31 || (code[1] == 0x01 && code[2] == 0xf9));
}

static void step(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    int64_t counter = trace.counter + trace.instructions++;
    if (trace.has_read_counter) {
        registers[REG_RAX] = counter & UINT32_MAX;
        registers[REG_RDX] = counter >> 32;
    }
    const unsigned char *next = (const void *)registers[REG_RIP]; /* NOLINT(*-no-int-to-ptr) */
    trace.has_read_counter = reads_counter(next);
    trace.locked += is_locked(next);
    if (trace.instructions == STEPS_MAX) /* a call is waiting for the counter */
        trace.is_stepping = false;
    registers[REG_EFL] =
        trace.is_stepping ? registers[REG_EFL] | TRAP_FLAG : registers[REG_EFL] & ~TRAP_FLAG;
}

static int64_t step_through_burst(const bench_worker *worker)
{
    const bench_call *call = worker->context;
    /* The burst starts in a fresh tick, once the keeper has measured the counter. */
    int64_t id = 0;
    for (int i = 0; i < 50 && id >= 0; i++) {
        sleet_maintain(worker->generator.gen);
        id = call->repeat(worker->generator, 0, 1);
        stopwatch_sleep(2 * MILLISECOND);
    }
    trace.instructions = trace.locked = 0;
    trace.counter = bench_cycles();
    trace.is_stepping = true;
    raise(SIGTRAP);
    if (id >= 0)
        id = call->repeat(worker->generator, 0, BURST);
    trace.is_stepping = false;
    return id < 0 ? id : BURST;
}

static void measure(bench_run *run, const bench_case *self, bench_generator generator)
{
    struct sigaction stepping = {.sa_sigaction = step, .sa_flags = SA_SIGINFO}, before;
    sigaction(SIGTRAP, &stepping, &before);
    bench_call call = *self->call;
    /* A busy host can spoil the keeper's measurement, and the calls then keep to the slow path. */
    for (int tries = 0; tries == 0 || (tries < 5 && trace.instructions >= STEPS_MAX); tries++)
        bench_run_workers(run, generator, 1, step_through_burst, &call);
    sigaction(SIGTRAP, &before, NULL);
    if (trace.instructions < BURST)
        bench_fail(run, "this host does not trap after each instruction");
    if (trace.instructions >= STEPS_MAX)
        bench_fail(run, "the burst took over %d instructions", STEPS_MAX);
    bench_count(run, "locked_per_id", (double)trace.locked / BURST);
    bench_count(run, "instructions_per_id", (double)trace.instructions / BURST);
}

void bench_add_locked(void)
{
    /* A keeper thread would move the generator on to the true counter. */
    bench_case locked = {"locked", measure, .options = "keeper=manual window=60s", .threads = 1};
    bench_add_case(locked, &bench_next);
    bench_add_case(locked, &bench_textbook);
}
#else
void bench_add_locked(void)
{
}
#endif
