/* What a fork does to a generator. */
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "rig.h"
#include "sanitizer.h"

/* ThreadSanitizer lets the child of a threaded process start no thread. */
#ifdef SLEET_THREAD_SANITIZER
#define IN_CHILD " keeper=manual"
#else
#define IN_CHILD ""
#endif

static void find_it_forked(void *gen)
{
    int64_t id;
    sleet_statistics statistics;
    assert_int_equal(sleet_next(gen), SLEET_EFORKED);
    assert_int_equal(sleet_try_next(gen), SLEET_EFORKED);
    assert_int_equal(sleet_next_after(gen, 1), SLEET_EFORKED);
    assert_int_equal(sleet_next_batch(gen, &id, 1), SLEET_EFORKED);
    assert_int_equal(sleet_warm(gen), SLEET_EFORKED);
    assert_int_equal(sleet_maintain(gen), SLEET_EFORKED);
    assert_int_equal(sleet_stats(gen, &statistics, sizeof statistics), SLEET_EFORKED);
}

static void close_and_open_another(void *gen)
{
    find_it_forked(gen);
    sleet_close(gen);
    rig_refused(SLEET_EBUSY, "machine=0" IN_CHILD);
    sleet *own = rig_open("machine=auto" IN_CHILD);
    assert_int_equal(rig_parts(own, rig_next(own)).machine, 1);
    sleet_close(own);
}

RIG_TEST(parent_and_child_both_go_on)
{
    static const char *const ways[] = {"", "order=strict", "clock=kernel"};
    for (size_t i = 0; i < COUNT(ways); i++) {
        sleet *gen = rig_open("machine=0 window=1m %s", ways[i]);
        int64_t last = rig_next(gen), mark_ms = rig_node(0).mark_ms;
        test_join(test_fork(close_and_open_another, gen));
        assert_true(rig_next(gen) > last);
        assert_int_equal(rig_node(0).state, SLEET_NODE_HELD);
        assert_true(rig_node(0).mark_ms >= mark_ms);
        sleet_close(gen);
    }
}

RIG_TEST(a_fork_that_runs_no_handlers_is_noticed)
{
    sleet *gen = rig_open("machine=0");
    rig_next(gen);
    pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0)
        syscall(SYS_exit_group, sleet_next(gen) != SLEET_EFORKED);
    test_join(child);
    sleet_close(gen);
}

static sleet *forking_gen;
static pid_t forked;

static void fork_now(void)
{
    forked = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

RIG_TEST(a_fork_in_the_middle_of_a_call_is_noticed)
{
    sleet *gen = rig_open("machine=0 clock=kernel");
    rig_next(gen);
    fake_time_hook = fork_now;
    int64_t id = sleet_next(gen);
    if (forked == 0)
        syscall(SYS_exit_group, id != SLEET_EFORKED);
    assert_true(id > 0);
    test_join(forked);
    sleet_close(gen);
}

static void outlive_the_parent(void *context)
{
    prctl(PR_SET_PDEATHSIG, 0);
    *(_Atomic pid_t *)context = getpid();
    test_sleep_ms(30000);
}

static void open_and_fork(void *context)
{
    rig_next(rig_open("machine=0 window=50ms timeout=60s"));
    test_fork(outlive_the_parent, context);
    pause();
}

RIG_TEST(the_parents_death_frees_the_claim)
{
    _Atomic pid_t *grandchild = test_shared_memory(sizeof *grandchild);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t parent = test_fork(open_and_fork, grandchild);
    rig_await(*grandchild);
    rig_kill(parent);
    sleet_close(rig_open("machine=0"));
    rig_kill(*grandchild);
}

static atomic_bool finished;

static void *first_call(void *gen)
{
    sleet_next(gen);
    return NULL;
}

static void *churn(void *unused)
{
    while (!finished) {
        sleet *gen = sleet_open("machine=5 window=10ms", NULL);
        pthread_t thread;
        if (pthread_create(&thread, NULL, first_call, forking_gen) == 0)
            pthread_join(thread, NULL);
        sleet_close(gen);
    }
    return unused;
}

RIG_TEST(forks_amid_opening_and_closing_hang_nobody)
{
#if defined(SLEET_THREAD_SANITIZER) || defined(__SANITIZE_ADDRESS__)
    skip(); /* their allocators are not safe across such a fork */
#endif
    forking_gen = rig_open("machine=0");
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, churn, NULL), 0);
    for (int i = 0; i < 100; i++)
        test_join(test_fork(close_and_open_another, forking_gen));
    finished = true;
    assert_int_equal(pthread_join(thread, NULL), 0);
    sleet_close(forking_gen);
}
