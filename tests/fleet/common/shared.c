/* A store against store.h's contract for shared claims. */
#include <pthread.h>

#include "fleet/support/stores.h"
#include "suite.h"

STORE_TEST(holders_join_and_none_ends_the_claim)
{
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
    assert_int_equal(claim(stranger, 9, 1), SLEET_EBUSY);
    assert_int_equal(reserve(stranger, 9, SLEET_NODE_RESERVED, 0), SLEET_EBUSY);
    assert_int_equal(backfill(stranger, 9, 7000, 7000), SLEET_EBUSY);
    tested->release(second, 1000);
    assert_int_equal(claim(second, 20, 1), 0);
    finish(second);
    /* A lock ends with the last holder, and a lease does not. */
    assert_int_equal(held_count(), tested->leased ? 2 : 0);
    assert_int_equal(join(stranger, 8, 2, 1), 6000);
    finish(stranger);
}

STORE_TEST(the_list_shows_the_segment_and_who_wrote_last)
{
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
    assert_int_equal(extend(first, 4000), 0);
    assert_int_equal(node_at(9).pid, 42);
    assert_int_equal(node_at(9).mark_ms, 5000);
    finish(first);
    finish(second);
    finish(neighbour);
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
        *lowered += extend_until_answered(store, mark_ms) != 0 || join(reader, 8, 2, 1) < mark_ms;
        tested->release(reader, SLEET_KEEP_MARK);
    }
    finish(store);
    finish(reader);
    return NULL;
}

STORE_TEST(holders_that_extend_at_once_only_raise_the_marks)
{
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

STORE_TEST(nobody_joins_after_another_has_had_a_machine_id)
{
    sleet_store *holders[3], *other = open_direct();
    for (int i = 0; i < 3; i++) {
        holders[i] = open_at(cluster_ports, 1, 2000);
        assert_int_equal(share(holders[i], 2 * i, 2, i + 1), 0);
        if (!tested->leased)
            tested->release(holders[i], SLEET_KEEP_MARK);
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
    return run_suite("shared_claims");
}
