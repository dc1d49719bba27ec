/* A host whose threads are cancelled, and fork, in the middle of calls. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "host.h"

static sleet *gen;
static sleet_registry *registry;
static sleet_layout *next_layout;

static void cancel_in_visitor(const sleet_node *node, void *visits)
{
    (void)node;
    pthread_testcancel();
    ++*(int *)visits;
}

static void ignore_finding(const sleet_registry_finding *finding, void *context)
{
    (void)finding, (void)context;
}

static bool open_and_close(void)
{
    sleet *own = host_try_open("machine=2", NULL);
    sleet_close(own);
    return own != NULL;
}

static bool maintain(void)
{
    return sleet_maintain(gen) >= 0;
}

static bool list(void)
{
    int visits = 0;
    sleet_registry *own = sleet_registry_open("", NULL);
    int status = sleet_registry_list(own, cancel_in_visitor, &visits, NULL);
    sleet_registry_close(own);
    return status == 0 && visits == 2;
}

static bool operate(void)
{
    int64_t from_ms, until_ms;
    return sleet_registry_reserve(registry, 0, 3, NULL) == 0 &&
           sleet_registry_span(registry, &from_ms, &until_ms, NULL) == 0 &&
           sleet_registry_backfill(registry, 0, 3, from_ms, from_ms, NULL) == 0 &&
           sleet_registry_unreserve(registry, 0, 3, NULL) == 0 &&
           sleet_registry_check(registry, ignore_finding, NULL, NULL) == 0 &&
           sleet_registry_migrate(registry, next_layout, host_now_ms() + 600000, NULL) == 0;
}

typedef struct {
    bool (*call)(void);
    bool ended_well;
} doomed;

/* A pending cancellation strikes at the first cancellation point that is not held off. */
static void *call_while_cancelled(void *context)
{
    doomed *thread = context;
    pthread_cancel(pthread_self());
    thread->ended_well = thread->call();
    pthread_testcancel();
    return NULL;
}

static void do_nothing(void)
{
}

static int count_descriptors(void)
{
    int count = 0;
    for (int descriptor = 0; descriptor < 256; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

HOST_TEST(a_cancelled_call_ends_whole)
{
    int descriptors = count_descriptors();
    gen = host_open("keeper=manual");
    registry = sleet_registry_open("", NULL);
    next_layout = sleet_layout_open("epoch=0", NULL);
    bool (*const calls[])(void) = {open_and_close, maintain, list, operate};
    for (size_t i = 0; i < COUNT(calls); i++) {
        test_sleep_ms(HOST_WINDOW_MS); /* an extension is due */
        doomed victim = {calls[i], false};
        pthread_t thread;
        void *result;
        assert_int_equal(pthread_create(&thread, NULL, call_while_cancelled, &victim), 0);
        assert_int_equal(pthread_join(thread, &result), 0);
        assert_true(victim.ended_well);
        assert_ptr_equal(result, PTHREAD_CANCELED);
        host_run(do_nothing);
    }
    host_mint_on(gen);
    sleet_close(host_open("machine=2 machines=2 share=off"));
    sleet_registry_close(registry);
    sleet_close(gen);
    assert_int_equal(count_descriptors(), descriptors);
}

static atomic_bool stopping;

static void *mint_once(void *unused)
{
    sleet_try_next(gen);
    return unused;
}

static void *start_threads(void *unused)
{
    for (pthread_t thread; !stopping;)
        if (pthread_create(&thread, NULL, mint_once, NULL) == 0)
            pthread_join(thread, NULL);
    return unused;
}

static void *open_generators(void *unused)
{
    while (!stopping) {
        open_and_close();
        sleet_close(sleet_inspect("", NULL));
        list();
    }
    return unused;
}

static void *plan_generators(void *unused)
{
    while (!stopping)
        sleet_close(sleet_inspect("", NULL));
    return unused;
}

static void open_in_child(void)
{
    alarm(20);
    sleet_close(gen);
    sleet *own = host_open("registry=none share=off");
    assert_true(sleet_next(own) > 0);
    sleet_close(own);
    assert_int_equal(host_node().state, SLEET_NODE_HELD);
}

HOST_TEST(no_child_hangs)
{
#if defined(SLEET_THREAD_SANITIZER) || defined(__SANITIZE_ADDRESS__)
    test_need(false); /* their allocators are not safe across such a fork */
#endif
    gen = host_open("");
    void *(*const bodies[])(void *) = {start_threads, open_generators, plan_generators};
    pthread_t threads[COUNT(bodies)];
    for (size_t i = 0; i < COUNT(bodies); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, bodies[i], NULL), 0);
    for (int i = 0; i < 100; i++)
        host_run(open_in_child);
    stopping = true;
    for (size_t i = 0; i < COUNT(bodies); i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    host_mint_on(gen);
}
