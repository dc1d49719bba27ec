/* A store against store.h's contract for shared claims. */
#include <pthread.h>

#include "fleet/support/proxy.h"
#include "fleet/support/stores.h"
#include "suites.h"

static void holders_join_and_none_ends_the_claim(void **state)
{
    (void)state;
    sleet_store *first = open_direct(), *second = open_direct(), *stranger = open_direct();
    assert_int_equal(join(second, 8, 2, 1), SLEET_ELEASE);
    assert_int_equal(share(first, 8, 2, 1), 0);
    assert_int_equal(extend(first, 5000), 0);
    assert_int_equal(join(second, 8, 2, 2), SLEET_ELEASE);
    assert_int_equal(share(second, 8, 2, 2), SLEET_EBUSY);
    assert_int_equal(join(second, 8, 2, 1), 5000);

    tested->release(first, 1000);
    tested->close(first);
    assert_int_equal(extend(second, 6000), 0);
    tested->release(second, 1000);
    assert_int_equal(claim(second, 20, 1), 0);
    finish(second);
    assert_int_equal(claim(stranger, 9, 1), SLEET_EBUSY);
    assert_int_equal(reserve(stranger, 9, SLEET_NODE_RESERVED, 0), SLEET_EBUSY);
    assert_int_equal(join(stranger, 8, 2, 1), 6000);
    finish(stranger);
}

static void the_list_shows_the_segment_and_who_wrote_last(void **state)
{
    (void)state;
    sleet_store *first = open_direct(), *second = open_direct(), *neighbour = open_direct();
    assert_int_equal(share(first, 8, 2, 1), 0);
    assert_int_equal(claim(neighbour, 10, 1), 0);
    assert_int_equal(join(second, 8, 2, 1), 0);
    assert_int_equal(node_at(9).pid, 42);
    assert_int_equal(extend(second, 5000), 0);
    for (int machine = 8; machine <= 9; machine++) {
        assert_int_equal(node_at(machine).pid, JOINER_PID);
        assert_string_equal(node_at(machine).share, SHARED_DIRECTORY);
    }
    assert_string_equal(node_at(10).share, "");
    assert_int_equal(extend(first, 5000), 0);
    assert_int_equal(node_at(9).pid, 42);
    finish(first);
    finish(second);
    finish(neighbour);
}

static void a_holder_that_wakes_late_lowers_nothing(void **state)
{
    (void)state;
    test_proxy *proxy = proxy_open(cluster_ports[0]);
    sleet_store *late = open_at((int[]){proxy_port(proxy)}, 1, 20000), *other = open_direct();
    assert_int_equal(share(other, 8, 2, 1), 0);
    assert_int_equal(join(late, 8, 2, 1), 0);
    assert_int_equal(extend(other, 9000), 0);
    proxy_trap(proxy, cluster_words.write, PROXY_HOLD);
    assert_int_equal(extend(late, 5000), 0);
    assert_int_equal(node_at(8).mark_ms, 9000);
    assert_int_equal(node_at(9).mark_ms, 9000);
    assert_int_equal(extend(other, 9500), 0);
    proxy_deliver(proxy);
    assert_int_equal(node_at(8).mark_ms, 9500);
    finish(late);
    finish(other);
    proxy_close(proxy);
}

enum { RACERS = 4, ROUNDS = 12 };

/* Each racer's marks are its own, so a lost write of one is not made good by another's. */
static void *race(void *argument)
{
    int64_t *lowered = argument, index = *lowered;
    sleet_store *store = open_direct(), *reader = open_direct();
    *lowered = join(store, 8, 2, 1) < 0;
    for (int64_t round = 0; round < ROUNDS; round++) {
        int64_t mark_ms = 1000 * (index + 1) + round * (index + 1) * 300;
        *lowered += extend(store, mark_ms) != 0 || join(reader, 8, 2, 1) < mark_ms;
        tested->release(reader, SLEET_KEEP_MARK);
    }
    finish(store);
    finish(reader);
    return NULL;
}

static void holders_that_extend_at_once_only_raise_the_marks(void **state)
{
    (void)state;
    sleet_store *store = open_direct();
    assert_int_equal(share(store, 8, 2, 1), 0);
    pthread_t threads[RACERS];
    int64_t lowered[RACERS];
    for (int i = 0; i < RACERS; i++) {
        lowered[i] = i;
        assert_int_equal(pthread_create(&threads[i], NULL, race, &lowered[i]), 0);
    }
    for (int i = 0; i < RACERS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < RACERS; i++)
        assert_int_equal(lowered[i], 0);
    assert_int_equal(node_at(8).mark_ms, RACERS * (1000 + (ROUNDS - 1) * 300));
    assert_int_equal(node_at(9).mark_ms, node_at(8).mark_ms);
    finish(store);
}

static void nobody_joins_after_another_has_had_a_machine_id(void **state)
{
    (void)state;
    sleet_store *holders[3], *other = open_direct();
    for (int i = 0; i < 3; i++) {
        holders[i] = open_at(cluster_ports, 1, 2000);
        assert_int_equal(share(holders[i], 2 * i, 2, i + 1), 0);
    }
    assert_eventually(claim(other, 1, 1) == 0);
    tested->release(other, SLEET_KEEP_MARK);
    assert_eventually(reserve(other, 3, SLEET_NODE_FREE, 0) == 0);
    assert_eventually(backfill(other, 5, 1000, 2000) == 0);
    for (int i = 0; i < 3; i++) {
        assert_int_equal(join(other, 2 * i, 2, i + 1), SLEET_ELEASE);
        assert_int_equal(extend_until_answered(holders[i], 9000), SLEET_ELEASE);
        assert_true(node_at(2 * i + 1).mark_ms <= 2000);
        finish(holders[i]);
    }
    finish(other);
}

int run_shared_claims(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(holders_join_and_none_ends_the_claim, new_prefix),
        cmocka_unit_test_setup(the_list_shows_the_segment_and_who_wrote_last, new_prefix),
        cmocka_unit_test_setup(a_holder_that_wakes_late_lowers_nothing, new_prefix),
        cmocka_unit_test_setup(holders_that_extend_at_once_only_raise_the_marks, new_prefix),
        cmocka_unit_test_setup(nobody_joins_after_another_has_had_a_machine_id, new_prefix),
    };
    return cmocka_run_group_tests_name("shared_claims", tests, NULL, NULL);
}
