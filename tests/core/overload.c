/* More threads than CPUs, and more calls than IDs. */
#include <pthread.h>

#include "api/generator.h"
#include "mint/wait.h"
#include "rig.h"

enum { THREADS = 32 };

static sleet *crowded;
static atomic_bool finished;
static atomic_int served, wrongly_refused;

static void *mint_flat_out(void *unused)
{
    for (int minted = 0; !finished;) {
        int64_t id = sleet_next(crowded);
        served += id > 0 && ++minted == 1000;
        wrongly_refused += id < 0 && id != SLEET_EAGAIN;
    }
    return unused;
}

RIG_TEST(every_thread_is_served_and_the_clock_is_not_blamed)
{
    crowded = rig_open("machine=1 window=1h timeout=20ms");
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, mint_flat_out, NULL), 0);
    test_sleep_ms(400);
    rig_await(served == THREADS);
    finished = true;
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    assert_int_equal(wrongly_refused, 0);
    sleet_close(crowded);
}

/* As if other threads took every tick that this one waits for, each after `delay_ns` off the CPU.
 */
static int wait_in_vain(sleet *gen, int64_t delay_ns, int *waits)
{
    sleet_waiter waiter = {.may_wait = true};
    for (*waits = 0;; ++*waits) {
        sleet_moment moment;
        sleet_read_moment(&gen->minter, sleet_read_here(&gen->minter), &moment);
        waiter.full_tick = moment.tick;
        int status = sleet_wait(&gen->minter, &waiter, &moment, moment.tick + 1);
        if (status != 0)
            return status;
        waiter.elapsed_ns += delay_ns;
    }
}

RIG_TEST(a_call_that_is_passed_over_sleeps_and_ends_on_time)
{
    fake_time_detach(1000);
    sleet *gen = rig_open("machine=1 window=1h timeout=20ms" STEPPED);
    int64_t start_ns = sleet_boot_ns(), slept_ns = fake_time_slept_ns();
    int waits;
    assert_int_equal(wait_in_vain(gen, 0, &waits), SLEET_EAGAIN);
    assert_in_range(sleet_boot_ns() - start_ns, 19 * MS, 21 * MS);
    assert_in_range(fake_time_slept_ns() - slept_ns, 17 * MS, 20 * MS); /* it spun only once */
    assert_int_equal(wait_in_vain(gen, 100 * MS, &waits), SLEET_EAGAIN);
    assert_int_equal(waits, 1);
    sleet_close(gen);
}

static sleet *spinning_gen;
static int64_t second_slept_ns;

static void wait_for_the_next_tick(sleet *gen)
{
    sleet_moment moment;
    sleet_read_moment(&gen->minter, sleet_read_here(&gen->minter), &moment);
    assert_int_equal(
        sleet_wait(&gen->minter, &(sleet_waiter){.may_wait = true}, &moment, moment.tick + 1), 0);
}

static void preempt_the_spinner(void)
{
    if (!sleet_lane_of(&spinning_gen->minter.lanes, (uint32_t)rig_cpu(0))->spinning_until_ns) {
        fake_time_hook = preempt_the_spinner;
        return;
    }
    int64_t before_ns = fake_time_slept_ns();
    wait_for_the_next_tick(spinning_gen);
    second_slept_ns = fake_time_slept_ns() - before_ns;
}

RIG_TEST(only_one_waiter_spins_on_a_cpu)
{
    fake_time_detach(1000);
    sleet *gen = spinning_gen = rig_open("machine=1" STEPPED);
    assert_int_equal(sleet_pin(gen, (unsigned)rig_cpu(0)), 0);
    fake_time_hook = preempt_the_spinner;
    wait_for_the_next_tick(gen);
    assert_true(second_slept_ns > 0);
    int64_t slept_ns = fake_time_slept_ns();
    wait_for_the_next_tick(gen);
    assert_int_equal(fake_time_slept_ns(), slept_ns);
    sleet_close(gen);
}

RIG_TEST(in_a_contended_tick_a_call_gives_way_before_it_borrows)
{
    fake_time_detach(0);
    sleet *gen = rig_open("machine=1" STEPPED);
    assert_int_equal(sleet_pin(gen, (unsigned)rig_cpu(0)), 0);
    int64_t block = rig_describe(gen).block, first = rig_next(gen);
    gen->minter.lanes.shared->contended_tick = (uint64_t)first >> 22;
    int64_t slept_ns = fake_time_slept_ns();
    for (int64_t i = 1; i < block; i++)
        rig_next(gen);
    for (int64_t i = 0; i < block; i++)
        assert_true(sleet_try_next(gen) > 0);
    assert_int_equal(fake_time_slept_ns(), slept_ns);
    assert_int_equal(rig_next(gen) >> 22, first >> 22);
    assert_true(fake_time_slept_ns() > slept_ns);
    sleet_close(gen);
}
