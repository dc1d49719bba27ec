/* A store on a network that loses replies and delivers requests late. */
#include <pthread.h>

#include "fleet/support/detour.h"
#include "suite.h"

NETWORK_TEST(lost_replies_stop_nothing_and_leak_nothing)
{
    const proxy_fault faults[] = {PROXY_LOSE_REPLY, PROXY_SILENT_REPLY};
    const char *charters[] = {"", "one", "two"};
    for (int i = 0; i < 2; i++) {
        proxy_trap(proxy, cluster_words.write, faults[i]);
        assert_int_equal(tested->swap_layout_history(store, charters[i], charters[i + 1], NULL), 0);

        proxy_trap(proxy, cluster_words.write, faults[i]);
        assert_int_equal(claim(store, 8, 2), i * 4000);
        proxy_trap(proxy, cluster_words.write, faults[i]);
        assert_int_equal(extend(store, 5000), 0);
        assert_int_equal(extend(store, 6000), 0);
        proxy_trap(proxy, cluster_words.write, faults[i]);
        tested->release(store, 4000);
        assert_int_equal(node_at(9).state, SLEET_NODE_FREE);
        assert_int_equal(node_at(9).mark_ms, 4000);

        proxy_trap(proxy, cluster_words.write, faults[i]);
        assert_int_equal(reserve(store, 30, SLEET_NODE_RESERVED, 0), 0);
        proxy_trap(proxy, cluster_words.write, faults[i]);
        assert_int_equal(backfill(store, 40 + i, 1000, 2000), 0);
    }
    assert_int_equal(proxy_faults(proxy), 12);
}

NETWORK_TEST(a_claim_that_went_unheard_is_cleared_by_the_next)
{
    proxy_trap_then(proxy, cluster_words.write, PROXY_LOSE_REPLY, PROXY_REFUSE);
    assert_int_equal(claim(store, 9, 1), SLEET_EIO);
    proxy_set(proxy, PROXY_PASS);
    assert_int_equal(claim(store, 10, 1), 0);
    assert_int_equal(node_at(9).state, SLEET_NODE_FREE);
    assert_int_equal(held_count(), 1);
}

NETWORK_TEST(a_late_extension_lowers_nothing)
{
    assert_int_equal(claim(store, 9, 1), 0);
    proxy_trap(proxy, cluster_words.write, PROXY_HOLD);
    assert_int_equal(extend(store, 5000), 0);
    assert_int_equal(extend(store, 6000), 0);
    proxy_deliver(proxy);
    assert_int_equal(node_at(9).mark_ms, 6000);
}

NETWORK_TEST(a_late_release_or_reservation_lowers_nothing)
{
    assert_int_equal(claim(store, 9, 1), 0);
    proxy_trap(proxy, cluster_words.write, PROXY_HOLD);
    tested->release(store, 1000);
    assert_int_equal(claim(store, 9, 1), 1000);
    assert_int_equal(extend(store, 6000), 0);
    proxy_deliver(proxy);
    tested->release(store, SLEET_KEEP_MARK);
    assert_int_equal(node_at(9).mark_ms, 6000);

    proxy_trap(proxy, cluster_words.write, PROXY_HOLD);
    assert_int_equal(reserve(store, 9, SLEET_NODE_FREE, 7000), 0);
    assert_int_equal(reserve(store, 9, SLEET_NODE_FREE, 8000), 0);
    proxy_deliver(proxy);
    assert_int_equal(node_at(9).mark_ms, 8000);
}

NETWORK_TEST(a_late_claim_or_swap_takes_nothing)
{
    proxy_trap(proxy, cluster_words.write, PROXY_HOLD);
    assert_int_equal(claim(store, 9, 1), 0);
    tested->release(store, SLEET_KEEP_MARK);
    assert_int_equal(claim(store, 10, 1), 0);
    proxy_deliver(proxy);
    assert_int_equal(node_at(9).state, SLEET_NODE_FREE);

    char text[SLEET_LAYOUT_HISTORY_SIZE];
    assert_int_equal(tested->swap_layout_history(store, "", "one", NULL), 0);
    proxy_trap(proxy, cluster_words.write, PROXY_HOLD);
    assert_int_equal(tested->swap_layout_history(store, "one", "two", NULL), 0);
    assert_int_equal(tested->swap_layout_history(store, "two", "one", NULL), 0);
    proxy_deliver(proxy);
    assert_int_equal(tested->read_layout_history(store, text, NULL), 0);
    assert_string_equal(text, "one");
}

NETWORK_TEST(a_member_that_wakes_late_lowers_nothing)
{
    sleet_store *other = open_direct();
    assert_int_equal(share(other, 8, 2, 1), 0);
    assert_int_equal(join(store, 8, 2, 1), 0);
    assert_int_equal(extend(other, 9000), 0);
    proxy_trap(proxy, cluster_words.write, PROXY_HOLD);
    assert_int_equal(extend(store, 5000), 0);
    assert_int_equal(node_at(8).mark_ms, 9000);
    assert_int_equal(node_at(9).mark_ms, 9000);
    assert_int_equal(extend(other, 9500), 0);
    proxy_deliver(proxy);
    assert_int_equal(node_at(8).mark_ms, 9500);
    finish(other);
    new_prefix(state); /* a shared claim stays held */
}

static void *claim_on_a_thread(void *floor)
{
    *(int64_t *)floor = claim(store, 9, 1);
    return NULL;
}

static void *backfill_on_a_thread(void *status)
{
    *(int64_t *)status = backfill(store, 9, 1000, 2000);
    return NULL;
}

/* Returns once the call has looked, and its first write has vanished. */
static pthread_t start_and_hold_up(void *(*call)(void *), int64_t *result)
{
    tested->close(store);
    store = open_at((int[]){proxy_port(proxy)}, 1, 20000);
    proxy_trap_then(proxy, cluster_words.write, PROXY_BLACK_HOLE, PROXY_BLACK_HOLE);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, call, result), 0);
    assert_eventually(proxy_faults(proxy) > 0);
    return thread;
}

NETWORK_TEST(a_claim_sees_a_mark_written_after_its_first_look)
{
    int64_t floor = 0;
    pthread_t thread = start_and_hold_up(claim_on_a_thread, &floor);
    sleet_store *rival = open_direct();
    assert_int_equal(claim(rival, 9, 1), 0);
    assert_int_equal(extend(rival, 5000), 0);
    finish(rival);
    proxy_set(proxy, PROXY_PASS);
    pthread_join(thread, NULL);
    assert_int_equal(floor, 5000);
}

NETWORK_TEST(a_backfill_does_not_take_its_twins_write_for_its_own)
{
    int64_t status = 0;
    pthread_t thread = start_and_hold_up(backfill_on_a_thread, &status);
    sleet_store *twin = open_direct();
    assert_int_equal(backfill(twin, 9, 1000, 2000), 0);
    finish(twin);
    proxy_set(proxy, PROXY_PASS);
    pthread_join(thread, NULL);
    assert_int_equal(status, SLEET_EBUSY);
}

int run_lossy(void)
{
    return run_suite("lossy");
}
