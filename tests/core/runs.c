/* The calls that are compiled into the caller, and the runs that a burst takes. A burst that gives
 * one time over and over keeps its run however slow the machine is. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "api/generator.h"
#include "rig.h"
#include "sanitizer.h"

#define STEADY " keeper=manual window=1h "

static int64_t given_ns;

static int64_t ids_left(sleet *gen)
{
    return (int64_t)(sleet_thread_cache_find(&gen->minter)->run % (1 << SLEET_RUN_BITS));
}

/* Returns the last ID that it minted. */
static int64_t take_a_run(sleet *gen)
{
    if (!SLEET_TAKES_RUNS) {
        sleet_close(gen);
        skip();
    }
    given_ns = sleet_wall_ns();
    int64_t id = 0;
    rig_await((id = sleet_next_at(gen, given_ns), ids_left(gen) >= 8));
    return id;
}

RIG_TEST(a_burst_takes_one_swap_for_many_ids_and_leaves_fewer_than_it_used)
{
    fake_time_detach(0);
    sleet *gen = rig_open("machine=9" STEPPED);
    assert_int_equal(sleet_pin(gen, (unsigned)rig_cpu(0)), 0);
    for (int tick = 0; tick < 3; tick++, fake_time_pass(MS)) {
        uint64_t word = 0;
        int swaps = 0;
        for (int used = 1; used <= 1000; used++) {
            assert_int_equal(rig_parts(gen, rig_next(gen)).unix_ms, rig_wall_ms());
            assert_in_range(ids_left(gen), 0, used);
            swaps += sleet_lanes_last_id(&gen->minter.lanes) != word;
            word = sleet_lanes_last_id(&gen->minter.lanes);
        }
        assert_true(!SLEET_TAKES_RUNS || swaps <= 1000 / 8);
    }
    sleet_close(gen);
}

RIG_TEST(strict_order_and_streams_take_no_runs)
{
    fake_time_detach(0);
    sleet *strict = rig_open("machine=8 order=strict" STEPPED);
    sleet *gen = rig_open("machine=9" STEPPED);
    sleet_stream *stream = sleet_stream_for(gen, 0);
    for (int i = 0; i < 100; i++) {
        int64_t id = rig_next(strict);
        assert_int_equal(id, sleet_lanes_last_id(&strict->minter.lanes));
        id = sleet_stream_next(gen, stream);
        assert_int_equal(id, stream->word);
    }
    sleet_close(strict);
    sleet_close(gen);
}

RIG_TEST(any_other_call_ends_the_run)
{
    sleet *gen = rig_open("machine=9" STEADY);
    for (int kind = 0; kind < 4; kind++) {
        int64_t last = take_a_run(gen), id = 0;
        if (kind == 0)
            assert_int_equal(sleet_next_batch(gen, &id, 1), 1);
        else
            id = kind == 1   ? sleet_next_after(gen, last + 3)
                 : kind == 2 ? sleet_next(gen)
                             : sleet_next_at(gen, given_ns + MS);
        assert_true(id > last + 8);
        assert_true(sleet_next_at(gen, given_ns) > id);
    }
    sleet_close(gen);
}

RIG_TEST(a_run_ends_within_a_millisecond_of_a_stall)
{
    fake_time_detach(0);
    sleet *gen = rig_open("machine=9 tick=1s max_skew=10ms" STEPPED);
    for (int i = 0; i < 20; i++)
        rig_next(gen);
    fake_time_step_wall(-SECOND);
    rig_run(gen, MS);
    assert_int_equal(sleet_try_next(gen), SLEET_ECLOCK);
    sleet_close(gen);
}

static pid_t fork_without_handlers(void)
{
    return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

SHARE_TEST(a_forked_child_gets_none_of_its_parents_run)
{
    int64_t *childs = test_shared_memory(2 * sizeof *childs);
    for (int way = 0; way < 4; way++) {
        bool shares = way / 2;
        sleet *gen = shares ? share_open(STEADY) : rig_open("machine=9" STEADY);
        int64_t last = take_a_run(gen), end = last + ids_left(gen);
        pid_t child = way % 2 ? fork_without_handlers() : fork();
        if (child == 0) {
            sleet_stats(gen, &(sleet_statistics){0}, sizeof(sleet_statistics)); /* it joins */
            childs[0] = sleet_next_at(gen, given_ns);
            childs[1] = (sleet_next_at)(gen, given_ns);
            syscall(SYS_exit_group, 0);
        }
        test_join(child);
        for (int i = 0; i < 2; i++)
            assert_true(shares ? childs[i] > end : childs[i] == SLEET_EFORKED);
        assert_int_equal(sleet_next_at(gen, given_ns), last + 1);
        sleet_close(gen);
    }
}

SHARE_TEST(a_run_ends_with_its_generator)
{
    for (int shares = 0; shares <= 1; shares++) {
        sleet *gen = shares ? share_open(STEADY) : rig_open("machine=8" STEADY);
        take_a_run(gen);
        sleet_shutdown(gen);
        assert_int_equal(sleet_next_at(gen, given_ns), SLEET_ECLOSED);
        assert_int_equal((sleet_next_at)(gen, given_ns), SLEET_ECLOSED);
        sleet_close(gen);

        /* It has the same cache, and mostly the same address. */
        gen = rig_open("machine=%d" STEADY, 10 + shares);
        assert_int_equal(rig_parts(gen, sleet_next_at(gen, given_ns)).machine, 10 + shares);
        sleet_close(gen);
    }
}

RIG_TEST(each_generators_ids_rise_while_the_thread_moves)
{
    enum { GENERATORS = SLEET_STATIC_CACHES + 2 };
    sleet *gens[GENERATORS];
    int64_t last[GENERATORS] = {0};
    for (int i = 0; i < GENERATORS; i++)
        gens[i] = rig_open("machine=%d tick=1s registry=none epoch=2020-01-01", i);
    uint64_t seed = 1;
    for (int call = 0; call < 2000; call++) {
        uint64_t i = test_random(&seed) % GENERATORS;
        if (call % 16 == 0 && rig_cpu(1) >= 0)
            assert_int_equal(sleet_pin(gens[i], (unsigned)rig_cpu(call / 16 % 2)), 0);
        int64_t id = sleet_next(gens[i]);
        assert_true(id > last[i]);
        assert_int_equal(rig_parts(gens[i], last[i] = id).machine, i);
    }
    for (int i = 0; i < GENERATORS; i++)
        sleet_close(gens[i]);
}

static void mint_with_the_counter_forbidden(void *unused)
{
    (void)unused;
    fake_time_detach(0);
    sleet *gens[] = {rig_open("machine=9" STEPPED), rig_open("machine=9 clock=manual")};
    sleet *inspected = sleet_inspect("", NULL);
    assert_int_equal(sleet_set_time(gens[1], sleet_wall_ns()), 0);
    prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
    for (int call = 0; call < 100; call++) {
        sleet *gen = gens[call % 2];
        assert_true(sleet_next(gen) > 0 && sleet_next_at(gen, sleet_wall_ns()) > 0);
        assert_true(sleet_stream_next_at(gen, sleet_stream_for(gen, 0), sleet_wall_ns()) > 0);
        assert_int_equal(sleet_next(call % 2 ? NULL : inspected), SLEET_EINVAL);
        assert_int_equal(sleet_next_at(call % 2 ? NULL : inspected, 0), SLEET_EINVAL);
    }
    prctl(PR_SET_TSC, PR_TSC_ENABLE);
}

RIG_TEST(the_inline_code_reads_nothing_that_is_not_there)
{
    test_join(test_fork(mint_with_the_counter_forbidden, NULL));
}

#ifdef SLEET_INLINE_LANES
/* A busy machine may hold a round up, so one quick call of each kind is enough. */
SHARE_TEST(after_a_quiet_second_the_caller_mints_by_itself)
{
    for (int shares = 0; shares <= 1; shares++) {
        sleet *gen = shares ? share_open("") : rig_open("machine=8");
        if (!gen->minter.uses_counter || !gen->minter.has_cpu_register) {
            sleet_close(gen);
            skip();
        }
        assert_int_equal(sleet_pin(gen, (unsigned)rig_cpu(0)), 0);
        for (int is_given = 0; is_given <= 1; is_given++) {
            int64_t before_ns = 0, id = 0;
            for (int tries = 0; !id && tries < 20; tries++) {
                rig_next(gen);
                test_sleep_ms(is_given ? 5 : 600);
                before_ns = sleet_wall_ns() - 2 * MS;
                id = (int64_t)sleet_lane_next(gen, is_given, (uint64_t)before_ns);
            }
            assert_in_range(rig_parts(gen, id).unix_ms, before_ns / MS,
                            is_given ? before_ns / MS : rig_wall_ms() + 1);
        }
        /* Within the mark, but ahead of the clock. */
        int64_t id = (int64_t)sleet_lane_next(gen, 1, (uint64_t)(sleet_wall_ns() + SECOND));
        assert_true(!id || rig_parts(gen, id).unix_ms <= rig_wall_ms() + 1);
        sleet_close(gen);
    }
}
#endif

#if defined(__x86_64__) && !defined(SLEET_THREAD_SANITIZER) && !defined(__SANITIZE_ADDRESS__)
static sleet *shared_gen;
#ifdef __GLIBC__ /* musl has no swapcontext */
static ucontext_t fiber, home;
static int64_t fibers_ids[2];

static void run_fiber(void)
{
    for (int i = 0; i < 2; i++) {
        fibers_ids[i] = sleet_next_at(shared_gen, given_ns);
        swapcontext(&fiber, &home);
    }
}

static void *resume_fiber(void *unused)
{
    swapcontext(&home, &fiber);
    return unused;
}

RIG_TEST(a_fiber_that_moves_leaves_the_run_with_the_thread)
{
    static char stack[1 << 18];
    int64_t last = take_a_run(shared_gen = rig_open("machine=9" STEADY));
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&fiber, run_fiber, 0);
    resume_fiber(NULL);
    pthread_t other;
    assert_true(pthread_create(&other, NULL, resume_fiber, NULL) == 0 &&
                pthread_join(other, NULL) == 0);
    assert_int_equal(fibers_ids[0], last + 1);
    assert_int_equal(sleet_next_at(shared_gen, given_ns), last + 2);
    assert_true(fibers_ids[1] > 0 && fibers_ids[1] != last + 2);
    sleet_close(shared_gen);
}
#endif

enum { STEPPED_CALLS = 1500, TRAP_FLAG = 0x100 };
static int64_t minted[20 * STEPPED_CALLS];
static volatile size_t by_handler;
static volatile int64_t handlers_highest;
static volatile sig_atomic_t steps;

/* The trap flag raises SIGTRAP after every instruction. */
static void mint_now_and_then(int number, siginfo_t *about, void *context)
{
    (void)number, (void)about;
    static uint64_t seed = 1;
    greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
    *flags = steps ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
    /* NOLINTBEGIN(*-signal-handler,cert-*) */
    for (uint64_t calls = test_random(&seed) % 400; calls < 4; calls++)
        if (STEPPED_CALLS + by_handler < COUNT(minted))
            handlers_highest = minted[STEPPED_CALLS + by_handler++] =
                sleet_next_at(shared_gen, given_ns);
    /* NOLINTEND(*-signal-handler,cert-*) */
}

RIG_TEST(a_signal_handler_may_mint_between_any_two_instructions)
{
    shared_gen = rig_open("layout=time:41,sequence:22" STEADY);
    assert_int_equal(sleet_pin(shared_gen, (unsigned)rig_cpu(0)), 0);
    take_a_run(shared_gen);
    size_t falls = 0;
    struct sigaction action = {.sa_sigaction = mint_now_and_then, .sa_flags = SA_SIGINFO};
    assert_int_equal(sigaction(SIGTRAP, &action, NULL), 0);
    steps = 1;
    raise(SIGTRAP);
    for (size_t call = 0; call < STEPPED_CALLS; call++) {
        int64_t before = handlers_highest;
        minted[call] = sleet_next_at(shared_gen, given_ns);
        falls += minted[call] <= before;
    }
    steps = 0;
    assert_int_equal(falls, 0);
    for (size_t call = 1; call < STEPPED_CALLS; call++)
        assert_true(minted[call] > minted[call - 1]);
    assert_true(by_handler > STEPPED_CALLS / 2);
    rig_assert_unique(minted, STEPPED_CALLS + by_handler);
    sleet_close(shared_gen);
}
#endif
