/* The etcd store on a real etcd and a sound network. */
#include <stdio.h>
#include <stdlib.h>

#include "common/suites.h"
#include "support/etcd.h"

#define MARK_KEY "@0/0000000003/0000000009/mark"
#define CLAIM_KEY "@0/0000000003/0000000009/claim"

STORE_TEST(notices_keys_that_were_changed_by_hand)
{
    sleet_store *store = open_direct();
    assert_int_equal(claim(store, 9, 1), 0);
    assert_int_equal(extend(store, 5000), 0);
    overwrite(MARK_KEY, NULL);
    assert_int_equal(extend(store, 6000), 0);
    assert_int_equal(node_at(9).mark_ms, 6000);
    tested->release(store, SLEET_KEEP_MARK);
    overwrite(MARK_KEY, "version=1 mark=1767225610000 check=b9c8b288");
    assert_int_equal(claim(store, 8, 2), 1767225610000);
    overwrite(CLAIM_KEY, NULL);
    assert_int_equal(extend(store, 1767225620000), SLEET_ELEASE);
    finish(store);
    assert_int_equal(lease_count(), 0);
}

STORE_TEST(a_damaged_value_is_not_an_empty_one)
{
    char huge[3000], text[SLEET_LAYOUT_HISTORY_SIZE];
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
    assert_int_equal(tested->read_layout_history(store, text, NULL), SLEET_EIO);
    assert_int_equal(tested->swap_layout_history(store, "", "new", NULL), SLEET_EIO);
    overwrite("@charter", huge);
    assert_int_equal(tested->read_layout_history(store, text, NULL), SLEET_EIO);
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
STORE_TEST(lists_across_pages_and_within_its_own_era_and_prefix)
{
    sleet_store *stores[4];
    for (int i = 0; i < 4; i++) {
        stores[i] = open_direct();
        assert_int_equal(claim(stores[i], 1 + 120 * i, 120), 0);
        assert_int_equal(extend(stores[i], 5000), 0);
    }
    assert_int_equal(reserve(stores[0], 0, SLEET_NODE_RESERVED, 5000), 0);
    sleet_node other = {.machine = 999};
    assert_int_equal(tested->reserve(stores[0], 1, &other, &last_obstacle, NULL), 0);
    assert_int_equal(tested->reserve(stores[0], 10, &other, &last_obstacle, NULL), 0);
    overwrite("inner/" MARK_KEY, "another registry's");
    overwrite("@0/0000000003/0000000009/note", "an operator's");

    int count = 0;
    assert_int_equal(tested->list(stores[0], 0, count_held, &count, NULL), 0);
    assert_int_equal(count, 481);
    for (int i = 0; i < 4; i++)
        finish(stores[i]);
}

/* All etcds that run on their defaults have one cluster ID. */
STORE_TEST(another_registry_in_the_same_place_has_another_identity)
{
    char before[SLEET_IDENTITY_SIZE], after[SLEET_IDENTITY_SIZE];
    sleet_store *store = open_direct();
    assert_int_equal(tested->identify(store, before, NULL), 0);
    overwrite("@identity", NULL);
    assert_int_equal(tested->identify(store, after, NULL), 0);
    assert_string_not_equal(before, after);
    finish(store);
}

static void compact(void)
{
    char request[64];
    const char *revision = strstr(cluster_call("maintenance/status", "{}"), "\"revision\":\"");
    assert_non_null(revision);
    snprintf(request, sizeof request, "{\"revision\":%ld}",
             strtol(strchr(revision, ':') + 2, NULL, 10));
    assert_contains(cluster_call("kv/compaction", request), "header");
}

STORE_TEST(tells_how_long_the_space_lasts_until_it_is_compacted)
{
    sleet_store *store = open_at(cluster_ports, 1, 10000), *holder = open_direct();
    assert_string_equal(findings(store), "");
    assert_int_equal(claim(holder, 8, 2), 0);
    /* 100 MiB, less what is used, at 2 * 4 writes of 140 bytes in 10 s. */
    assert_contains(findings(store),
                    "warns: etcd has not been compacted yet: with 2 machine IDs in "
                    "use, it reaches its quota of 100 MiB in about 10 days");
    compact();
    assert_string_equal(findings(store), "");
    finish(holder);
    finish(store);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    cluster_start_with((const char *[]){"--quota-backend-bytes=104857600", NULL});
    int failures = test_run_all();
    failures += run_contract();
    return cluster_stop(failures + run_shared_claims());
}
