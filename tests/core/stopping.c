/* Lock-freedom: whoever is stopped, and wherever, the others go on. */
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "api/generator.h"
#include "rig.h"

static atomic_bool parked, released, finished;

static void park(void)
{
    parked = true;
    while (!released)
        test_sleep_ms(1);
    parked = false;
}

static pthread_t start(void *(*body)(void *gen), sleet *gen)
{
    parked = released = finished = false;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, body, gen), 0);
    return thread;
}

static int64_t mint_many(sleet *gen, int count)
{
    int64_t last = 0;
    for (int i = 0; i < count; i++) {
        int64_t id = rig_next(gen);
        assert_true(id > last);
        last = id;
    }
    return last;
}

static int64_t stopped_threads_id;

static void park_at_the_second_reading(void)
{
    fake_time_hook = park;
}

/* The first reading stands in for the counter, and the second follows the look at the snapshot. */
static void *stop_with_a_snapshot(void *gen)
{
    sleet_warm(gen);
    fake_time_pass(450 * MS); /* past the snapshot's span */
    fake_time_hook = park_at_the_second_reading;
    stopped_threads_id = sleet_next(gen);
    return NULL;
}

RIG_TEST(a_stopped_reader_holds_up_neither_minting_nor_the_keeper)
{
    fake_time_detach(20);
    sleet *gen = rig_open("machine=1 order=strict" STEPPED);
    pthread_t thread = start(stop_with_a_snapshot, gen);
    rig_await(parked);

    int64_t last = 0;
    for (int seconds = 0; seconds < 30; seconds++) {
        rig_run(gen, SECOND);
        last = mint_many(gen, 10);
    }
    released = true;
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_int_equal(stopped_threads_id, last + 1);
    sleet_close(gen);
}

static void *mint_until_finished(void *gen)
{
    sleet_pin(gen, (unsigned)rig_cpu(0));
    parked = true;
    while (!finished)
        sleet_next(gen);
    return NULL;
}

static void park_on_signal(int number)
{
    (void)number;
    park();
}

/* The thread spends nearly all its time inside sleet_next, on the lane that this one uses too. */
RIG_TEST(a_thread_stopped_anywhere_holds_up_nobody)
{
    static const char *const ways[] = {"", "order=strict"};
    assert_int_equal(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = park_on_signal}, NULL),
                     0);
    for (size_t i = 0; i < COUNT(ways); i++) {
        sleet *gen = rig_open("layout=time:41,sequence:22 %s", ways[i]);
        assert_int_equal(sleet_pin(gen, (unsigned)rig_cpu(0)), 0);
        pthread_t thread = start(mint_until_finished, gen);
        rig_await(parked);
        parked = false;
        for (int stops = 0; stops < 40; stops++) {
            released = false;
            assert_int_equal(pthread_kill(thread, SIGUSR1), 0);
            rig_await(parked);
            mint_many(gen, 1000);
            released = true;
            rig_await(!parked);
        }
        finished = true;
        assert_int_equal(pthread_join(thread, NULL), 0);
        sleet_close(gen);
    }
}

static char *guarded_page;

static void park_on_fault(int number)
{
    (void)number;
    park();
    mprotect(guarded_page, (size_t)getpagesize(), PROT_READ | PROT_WRITE);
}

static void *keep(void *gen)
{
    while (!released)
        test_sleep_ms(sleet_maintain(gen) / MS);
    return NULL;
}

/* The keeper is left only the latch's last copy, on a read-only page, so it stops while filling
 * that. */
RIG_TEST(a_keeper_stopped_in_the_middle_of_publishing_holds_up_nobody)
{
    sleet *gen = rig_open("machine=1 keeper=manual window=1h");
    sleet_latch *latch = &gen->segment.start->latch;
    size_t page = (size_t)getpagesize();
    guarded_page = (char *)&latch->copies[SLEET_LATCH_COPIES - 1][20];
    guarded_page -= (uintptr_t)guarded_page % page;
    if (guarded_page < (char *)latch->copies[2]) {
        sleet_close(gen);
        skip(); /* the whole latch is on one page */
    }
    for (int copy = 0; copy < SLEET_LATCH_COPIES - 1; copy++)
        latch->writers[copy] = 99;
    uint64_t before = sleet_arch_load(&latch->word);

    struct sigaction former;
    assert_int_equal(sigaction(SIGSEGV, &(struct sigaction){.sa_handler = park_on_fault}, &former),
                     0);
    assert_int_equal(mprotect(guarded_page, page, PROT_READ), 0);
    pthread_t keeper = start(keep, gen);
    rig_await(parked);

    mint_many(gen, 20000);
    test_sleep_ms(500); /* the snapshot no longer vouches for the counter */
    int64_t before_ms = rig_wall_ms();
    assert_true(rig_parts(gen, mint_many(gen, 20000)).unix_ms >= before_ms);
    assert_int_equal(sleet_arch_load(&latch->word), before);
    assert_false(rig_stats(gen).counter_in_use);
    for (int copy = 0; copy < SLEET_LATCH_COPIES - 1; copy++)
        sleet_arch_store(&latch->writers[copy], 0);

    released = true;
    assert_int_equal(pthread_join(keeper, NULL), 0);
    assert_int_equal(sigaction(SIGSEGV, &former, NULL), 0);
    assert_int_not_equal(sleet_arch_load(&latch->word), before);
    sleet_close(gen);
}
