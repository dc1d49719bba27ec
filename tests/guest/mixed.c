/* Seeded runs of a host that does many things to itself, while a twin outside tries all along to
 * mint under the same machine ID. SLEET_SEEDS=FIRST-LAST runs others. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "host.h"

/* With strict order, two generators in one tick give equal IDs whatever their CPUs. */
#define OPTIONS "order=strict open_timeout=1s "

enum { ACTS = 6, IDS_MAX = 1 << 17 };
enum {
    JAIL,
    COVER,
    DROP_RIGHTS,
    USE_UP,
    CLOSE_ALL,
    CLOSE_ONE,
    CLOSE_STANDARD,
    FORK,
    CANCEL,
    KINDS
};

static struct {
    atomic_bool opened, over;
    atomic_size_t count;
    int64_t ids[IDS_MAX];
} * ledger;

static uint64_t seed;
static bool privileged;
static const char *jail, *cover;
static sleet *gen;

static void mint_for(sleet *from, int64_t turns)
{
    for (; turns > 0; turns--, test_sleep_ms(1)) {
        int64_t id = host_try_next(from);
        size_t place = id > 0 ? ledger->count++ : IDS_MAX;
        if (place < IDS_MAX)
            ledger->ids[place] = id;
    }
}

static void be_the_twin(void)
{
    host_await(ledger->opened);
    for (; !ledger->over; test_sleep_ms(3)) {
        sleet *twin = host_try_open(test_random(&seed) % 2 ? OPTIONS : OPTIONS "share=off", NULL);
        if (twin)
            mint_for(twin, 10);
        sleet_close(twin);
    }
}

static void be_a_child(void)
{
    act_check_own_files();
#ifndef SLEET_THREAD_SANITIZER /* which lets no thread start here */
    mint_for(gen, 3);
#endif
    sleet_close(gen);
    act_check_own_files();
}

static void *maintain_while_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    if (gen)
        host_try_next(gen);
    pthread_testcancel();
    return unused;
}

static void cancel_a_thread(void)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, maintain_while_cancelled, NULL), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
}

static void act(unsigned kind, bool done[KINDS])
{
    bool is_root = privileged && !done[DROP_RIGHTS] && !done[JAIL];
    if (kind == JAIL && is_root) {
        act_chroot(jail);
    } else if (kind == COVER && is_root) {
        act_cover(host_parent, cover);
    } else if (kind == DROP_RIGHTS && privileged && !done[DROP_RIGHTS]) {
        act_drop_rights();
    } else if (kind == USE_UP) {
        act_use_up_descriptors();
    } else if (kind == CLOSE_ALL) {
        act_close_from(3);
        if (!done[CLOSE_STANDARD])
            act_open_own_files();
    } else if (kind == CLOSE_ONE && !done[CLOSE_ALL]) {
        close(3 + (int)(test_random(&seed) % 4));
    } else if (kind == CLOSE_STANDARD && !done[CLOSE_STANDARD]) {
        close(STDIN_FILENO);
        close(STDOUT_FILENO);
    } else if (kind == FORK) {
        host_run(be_a_child);
    } else if (kind == CANCEL) {
        cancel_a_thread();
    } else {
        return;
    }
    done[kind] = true;
}

static void be_the_host(void)
{
    act_close_from(3);
    if (privileged)
        act_unshare_mounts();
    cancel_a_thread(); /* loads the unwinder, which a jail lacks */
    gen = host_open(test_random(&seed) % 2 ? OPTIONS : OPTIONS "keeper=manual");
    ledger->opened = true;
    bool done[KINDS] = {false};
    for (int i = 0; i < ACTS; i++) {
        act((unsigned)(test_random(&seed) % KINDS), done);
        if (done[CLOSE_STANDARD])
            assert_int_equal(write(STDOUT_FILENO, "printed", 7), -1);
        mint_for(gen, (int64_t)(test_random(&seed) % HOST_WINDOW_MS));
        act_check_own_files();
    }
    mint_for(gen, HOST_WINDOW_MS);
    if (!done[CLOSE_ALL] && !done[CLOSE_ONE])
        host_mint_on(gen);
    sleet_close(gen);
    act_check_own_files();
}

static void run_seed(void)
{
    ledger = test_shared_memory(sizeof *ledger);
    pid_t twin = host_start(be_the_twin);
    host_run(be_the_host);
    ledger->over = true;
    test_join(twin);

    assert_in_range(ledger->count, 0, IDS_MAX);
    test_sort(ledger->ids, ledger->count);
    for (size_t i = 1; i < ledger->count; i++)
        assert_true(ledger->ids[i - 1] < ledger->ids[i]);
    assert_true(rmdir(jail) == 0 && rmdir(cover) == 0); /* no registry was made in either */
    assert_int_equal(host_node().state, SLEET_NODE_FREE);
}

HOST_TEST(no_mix_of_acts_gives_a_duplicate_or_harms_a_file)
{
    const char *range = getenv("SLEET_SEEDS");
    char *dash;
    uint64_t first = strtoull(range ? range : "1-12", &dash, 10);
    uint64_t last = *dash ? strtoull(dash + 1, NULL, 10) : first;
    privileged = act_is_privileged();
    for (uint64_t number = first; number <= last; number++) {
        print_message("seed %ju\n", (uintmax_t)number);
        alarm(60); /* for each seed */
        test_remove(host_parent);
        if (*host_share == '/')
            test_remove(host_share);
        seed = number;
        jail = test_directory();
        cover = test_directory();
        host_run(run_seed);
    }
}
