/* The etcd store against store.h's contract, on a real etcd and a sound network. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/stores.h"

#define MARK_KEY "@0/0000000003/0000000009/mark"
#define CLAIM_KEY "@0/0000000003/0000000009/claim"

static void the_next_claim_sees_the_mark(void **state)
{
    (void)state;
    sleet_store *first = open_direct(), *second = open_direct();
    assert_int_equal(claim(first, 9, 1), 0);
    assert_int_equal(extend(first, 5000), 0);
    assert_int_equal(claim(second, 9, 1), SLEET_EBUSY);
    assert_int_equal(last_obstacle.state, SLEET_NODE_HELD);
    assert_int_equal(last_obstacle.machine, 9);
    assert_int_equal(last_obstacle.mark_ms, 5000);
    assert_int_equal(last_obstacle.pid, 42);
    assert_string_equal(last_obstacle.label, "a \"label\"\n\xff% mark=1");

    etcd.release(first, SLEET_KEEP_MARK);
    assert_int_equal(claim(second, 9, 1), 5000);
    assert_int_equal(extend(second, 9000), 0);
    etcd.release(second, 6000);
    assert_int_equal(claim(first, 9, 1), 6000);
    finish(first);
    finish(second);
    assert_int_equal(lease_count(), 0);
}

static void takes_all_machines_or_none(void **state)
{
    (void)state;
    sleet_store *one = open_direct(), *many = open_direct();
    assert_int_equal(claim(one, 126, 1), 0);
    assert_int_equal(extend(one, 7000), 0);
    assert_int_equal(claim(many, 0, 127), SLEET_EBUSY);
    assert_int_equal(last_obstacle.machine, 126);
    assert_int_equal(node_at(0).machine, -1);
    assert_int_equal(claim(many, 0, 126), 0);
    etcd.release(many, SLEET_KEEP_MARK);
    finish(one);

    assert_int_equal(claim(many, 0, 128), SLEET_EINVAL);
    assert_contains(last_error.message, "at most 127");
    assert_int_equal(claim(many, 0, 127), 7000);
    assert_int_equal(node_at(0).mark_ms, 0);
    assert_int_equal(extend(many, 8000), 0);
    assert_int_equal(node_at(0).mark_ms, 8000);
    assert_int_equal(node_at(126).mark_ms, 8000);
    assert_int_equal(node_at(127).machine, -1);
    finish(many);
}

static void a_lease_ends_and_its_holder_writes_no_more(void **state)
{
    (void)state;
    sleet_store *late = open_at(cluster_ports, 1, 2000), *closing = open_at(cluster_ports, 1, 2000);
    assert_int_equal(claim(late, 9, 1), 0);
    assert_int_equal(claim(closing, 10, 1), 0);
    sleet_store *heir = open_direct();
    assert_eventually(claim(heir, 9, 2) == 0);
    /* The heir has not written yet, so only the check of the claim stops these. */
    etcd.release(closing, 1000);
    assert_int_equal(extend(late, 1000), SLEET_ELEASE);
    assert_int_equal(node_at(9).mark_ms, 0);
    assert_int_equal(node_at(10).mark_ms, 0);
    assert_int_equal(extend(heir, 9000), 0);
    finish(heir);
    assert_eventually(claim(late, 9, 1) == 9000);
    finish(late);
    finish(closing);
}

static void notices_keys_that_were_changed_by_hand(void **state)
{
    (void)state;
    sleet_store *store = open_direct();
    assert_int_equal(claim(store, 9, 1), 0);
    assert_int_equal(extend(store, 5000), 0);
    overwrite(MARK_KEY, NULL);
    assert_int_equal(extend(store, 6000), 0);
    assert_int_equal(node_at(9).mark_ms, 6000);

    overwrite(MARK_KEY, "version=1 mark=1767225610000 check=b9c8b288");
    assert_int_equal(extend(store, 7000), SLEET_ELEASE);
    assert_int_equal(claim(store, 9, 1), 1767225610000);
    etcd.release(store, SLEET_KEEP_MARK);

    assert_int_equal(claim(store, 8, 2), 1767225610000);
    overwrite(CLAIM_KEY, NULL);
    assert_int_equal(extend(store, 1767225620000), SLEET_ELEASE);
    finish(store);
    assert_int_equal(lease_count(), 0);
}

static void a_damaged_value_is_not_an_empty_one(void **state)
{
    (void)state;
    char huge[3000], text[SLEET_CHARTER_SIZE];
    snprintf(huge, sizeof huge, "%02999d", 0);
    const char *values[] = {"", "version=1 mark=17", "version=2 mark=0", huge};
    sleet_store *store = open_direct();
    for (size_t i = 0; i < COUNT(values); i++) {
        overwrite(MARK_KEY, values[i]);
        assert_int_equal(claim(store, 8, 2), SLEET_EIO);
        assert_contains(last_error.message, "datacenter 3 machine 9 is damaged");
        assert_int_equal(reserve(store, 9, SLEET_NODE_FREE, 1), SLEET_EIO);
        assert_int_equal(node_at(9).state, SLEET_NODE_DAMAGED);
    }
    overwrite(MARK_KEY, NULL);
    overwrite(CLAIM_KEY, "");
    assert_int_equal(claim(store, 9, 1), SLEET_EIO);

    overwrite("@charter", "");
    assert_int_equal(etcd.read_charter(store, text, NULL), SLEET_EIO);
    assert_int_equal(etcd.swap_charter(store, "", "new", NULL), SLEET_EIO);
    overwrite("@charter", huge);
    assert_int_equal(etcd.read_charter(store, text, NULL), SLEET_EIO);
    finish(store);
}

static void reserves_and_never_lowers(void **state)
{
    (void)state;
    sleet_store *holder = open_direct(), *operator_store = open_direct();
    assert_int_equal(claim(holder, 9, 1), 0);
    assert_int_equal(extend(holder, 5000), 0);
    assert_int_equal(reserve(operator_store, 9, SLEET_NODE_RESERVED, 0), SLEET_EBUSY);
    etcd.release(holder, SLEET_KEEP_MARK);

    assert_int_equal(reserve(operator_store, 9, SLEET_NODE_RESERVED, 0), 0);
    assert_int_equal(claim(holder, 8, 2), SLEET_EBUSY);
    assert_int_equal(last_obstacle.state, SLEET_NODE_RESERVED);
    assert_string_equal(last_obstacle.host, "host");
    assert_int_equal(reserve(operator_store, 9, SLEET_NODE_FREE, 4000), 0);
    assert_int_equal(node_at(9).mark_ms, 5000);
    assert_string_equal(node_at(9).host, "");
    assert_int_equal(reserve(operator_store, 9, SLEET_NODE_FREE, 6000), 0);
    assert_int_equal(claim(holder, 9, 1), 6000);
    finish(holder);
    finish(operator_store);
}

static void swaps_the_charter_only_as_expected(void **state)
{
    (void)state;
    char text[SLEET_CHARTER_SIZE] = "?", longest[SLEET_CHARTER_SIZE];
    snprintf(longest, sizeof longest, "%0*d\n", SLEET_CHARTER_SIZE - 2, 0);
    sleet_store *store = open_direct();
    assert_int_equal(etcd.read_charter(store, text, NULL), 0);
    assert_string_equal(text, "");
    assert_int_equal(etcd.swap_charter(store, "one\n", "two\n", NULL), SLEET_EAGAIN);
    assert_int_equal(etcd.swap_charter(store, "", "one\n", NULL), 0);
    assert_int_equal(etcd.swap_charter(store, "", "one\n", NULL), SLEET_EAGAIN);
    assert_int_equal(etcd.swap_charter(store, "one\n", longest, NULL), 0);
    assert_int_equal(etcd.read_charter(store, text, NULL), 0);
    assert_string_equal(text, longest);
    finish(store);
}

static void count_held(const sleet_node *node, void *context)
{
    int *count = context;
    assert_int_equal(node->machine, (*count)++);
    assert_int_equal(node->state, node->machine ? SLEET_NODE_HELD : SLEET_NODE_RESERVED);
    assert_int_equal(node->mark_ms, 5000);
}

/* With one key for the first machine ID, a page ends between another's claim and its mark. */
static void lists_across_pages_and_within_its_own_era_and_prefix(void **state)
{
    (void)state;
    sleet_store *stores[4];
    for (int i = 0; i < 4; i++) {
        stores[i] = open_direct();
        assert_int_equal(claim(stores[i], 1 + 120 * i, 120), 0);
        assert_int_equal(extend(stores[i], 5000), 0);
    }
    assert_int_equal(reserve(stores[0], 0, SLEET_NODE_RESERVED, 5000), 0);
    sleet_node other = {.machine = 999};
    assert_int_equal(etcd.reserve(stores[0], 1, &other, &last_obstacle, NULL), 0);
    assert_int_equal(etcd.reserve(stores[0], 10, &other, &last_obstacle, NULL), 0);
    overwrite("inner/" MARK_KEY, "another registry's");
    overwrite("@0/0000000003/0000000009/note", "an operator's");

    int count = 0;
    assert_int_equal(etcd.list(stores[0], 0, count_held, &count, NULL), 0);
    assert_int_equal(count, 481);
    for (int i = 0; i < 4; i++)
        finish(stores[i]);
}

static void a_forked_child_leaves_the_claim_alone(void **state)
{
    (void)state;
    sleet_store *store = open_direct();
    assert_int_equal(claim(store, 9, 1), 0);
    pid_t child = fork();
    if (child == 0) {
        etcd.abandon(store);
        sleet_store *own = open_direct();
        bool fine = claim(own, 9, 1) == SLEET_EBUSY && claim(own, 10, 1) == 0;
        finish(own);
        _exit(!fine);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_int_equal(extend(store, 5000), 0);
    finish(store);
}

static int start(void **state)
{
    (void)state;
    cluster_start(1);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_next_claim_sees_the_mark, new_prefix),
        cmocka_unit_test_setup(takes_all_machines_or_none, new_prefix),
        cmocka_unit_test_setup(a_lease_ends_and_its_holder_writes_no_more, new_prefix),
        cmocka_unit_test_setup(notices_keys_that_were_changed_by_hand, new_prefix),
        cmocka_unit_test_setup(a_damaged_value_is_not_an_empty_one, new_prefix),
        cmocka_unit_test_setup(reserves_and_never_lowers, new_prefix),
        cmocka_unit_test_setup(swaps_the_charter_only_as_expected, new_prefix),
        cmocka_unit_test_setup(lists_across_pages_and_within_its_own_era_and_prefix, new_prefix),
        cmocka_unit_test_setup(a_forked_child_leaves_the_claim_alone, new_prefix),
    };
    return cmocka_run_group_tests(tests, start, cluster_stop);
}
