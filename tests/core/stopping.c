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

SLEET_ANY_ALIGNMENT static bool in_read_section(void)
{
    return sleet_enrolled_reader->ctr & URCU_BP_GP_CTR_NEST_MASK;
}

static void park_in_a_read_section(void)
{
    if (in_read_section())
        park();
    else
        fake_time_hook = park_in_a_read_section;
}

static void *stop_in_a_read_section(void *gen)
{
    sleet_warm(gen);
    fake_time_pass(450 * MS); /* past the snapshot's span */
    fake_time_hook = park_in_a_read_section;
    stopped_threads_id = sleet_next(gen);
    return NULL;
}

static void a_stopped_reader_holds_up_neither_minting_nor_the_keeper(void **state)
{
    (void)state;
    fake_time_detach(20);
    sleet *gen = rig_open("machine=1 order=strict" STEPPED);
    const sleet_snapshot *held = gen->clock.snapshot;
    sleet_course course = held->course;
    pthread_t thread = start(stop_in_a_read_section, gen);
    rig_await(parked);

    int64_t last = 0;
    for (int seconds = 0; seconds < 300; seconds++) {
        rig_run(gen, SECOND);
        last = mint_many(gen, 10);
        assert_memory_equal(&held->course, &course, sizeof course); /* not reused under it */
    }
    released = true;
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_int_equal(stopped_threads_id, last + 1);
    sleet_close(gen);
}

static void snapshots_are_reused_once_no_reader_is_stopped(void **state)
{
    (void)state;
    fake_time_detach(20);
    sleet *gen = rig_open("machine=1 registry=none" STEPPED);
    const sleet_snapshot *first = gen->clock.snapshot;
    int reused = 0;
    for (int round = 0; round < 5000; round++) {
        rig_run(gen, 100 * MS);
        reused += gen->clock.snapshot == first;
    }
    assert_int_equal(reused, 4);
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
static void a_thread_stopped_anywhere_holds_up_nobody(void **state)
{
    (void)state;
    static const char *const ways[] = {"", "commit=cas", "order=strict"};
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

/* The page of the keeper's next snapshot is made read-only, so it stops while copying that. */
static void a_keeper_stopped_in_the_middle_of_publishing_holds_up_nobody(void **state)
{
    (void)state;
    sleet *gen = rig_open("machine=1 keeper=manual window=1h");
    size_t page = (size_t)getpagesize(), skipped = 2 * page / sizeof(sleet_snapshot);
    if (skipped > 200)
        skip(); /* a batch holds no whole page */
    gen->keeper.pool.filled += skipped;
    const sleet_snapshot *before = gen->clock.snapshot;
    guarded_page = (char *)(before + 1 + skipped);
    guarded_page -= (uintptr_t)guarded_page % page;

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
    assert_ptr_equal(gen->clock.snapshot, before);

    released = true;
    assert_int_equal(pthread_join(keeper, NULL), 0);
    assert_int_equal(sigaction(SIGSEGV, &former, NULL), 0);
    assert_ptr_not_equal(gen->clock.snapshot, before);
    sleet_close(gen);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(a_stopped_reader_holds_up_neither_minting_nor_the_keeper),
        rig_test(snapshots_are_reused_once_no_reader_is_stopped),
        rig_test(a_thread_stopped_anywhere_holds_up_nobody),
        rig_test(a_keeper_stopped_in_the_middle_of_publishing_holds_up_nobody),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
