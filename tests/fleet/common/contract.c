/* A store against store.h's contract for private claims, on a sound network. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/common.h"
#include "fleet/support/proxy.h"
#include "fleet/support/stores.h"
#include "suite.h"

STORE_TEST(the_next_claim_sees_the_mark)
{
    sleet_store *first = open_direct(), *second = open_direct();
    assert_int_equal(claim(first, 9, 1), 0);
    assert_int_equal(extend(first, 5000), 0);
    assert_int_equal(claim(second, 9, 1), SLEET_EBUSY);
    assert_int_equal(last_obstacle.state, SLEET_NODE_HELD);
    assert_int_equal(last_obstacle.machine, 9);
    assert_int_equal(last_obstacle.mark_ms, 5000);
    assert_int_equal(last_obstacle.pid, 42);
    assert_string_equal(last_obstacle.label, "a \"label\"\n\xff% mark=1");

    tested->release(first, SLEET_KEEP_MARK);
    assert_int_equal(claim(second, 9, 1), 5000);
    assert_int_equal(extend(second, 9000), 0);
    tested->release(second, 6000);
    assert_int_equal(claim(first, 9, 1), 6000);
    finish(first);
    finish(second);
    assert_int_equal(held_count(), 0);
}

typedef struct {
    sleet_store *store;
    _Atomic int turn;
} cloning;

static void write_first_and_go_on(void *context)
{
    cloning *own = context;
    assert_int_equal(extend(own->store, 5500), 0);
    own->turn = 1;
    assert_eventually(own->turn == 2);
    assert_int_equal(extend(own->store, 7000), 0);
    tested->release(own->store, 6500);
    _exit(0);
}

/* A bare fork of a store is what a restored snapshot is: it has the lease and the nonce. */
STORE_TEST(the_second_clone_to_write_has_lost)
{
    if (!tested->leased) /* a fork has no lock of its own; tests/recovery clones a directory's
                            holder */
        skip();
    cloning *own = test_shared_memory(sizeof *own);
    for (int closes = 0; closes < 2; closes++) {
        *own = (cloning){open_direct(), 0};
        assert_int_equal(claim(own->store, 9 + closes, 1), 0);
        assert_int_equal(extend(own->store, 5000), 0);
        pid_t clone = test_fork(write_first_and_go_on, own);
        assert_eventually(own->turn == 1);
        if (closes) {
            tested->release(own->store, 4000);
        } else {
            assert_int_equal(extend(own->store, 6000), SLEET_ELEASE);
            assert_contains(last_error.message, "clone");
            assert_int_equal(claim(own->store, 9, 1), SLEET_EBUSY);
            assert_contains(last_error.message, "clone");
        }
        assert_int_equal(node_at(9 + closes).mark_ms, 5500);
        assert_int_equal(node_at(9 + closes).state, SLEET_NODE_HELD);
        own->turn = 2;
        test_join(clone);
        assert_int_equal(claim(own->store, 9 + closes, 1), 6500);
        finish(own->store);
    }
}

STORE_TEST(takes_all_machines_or_none)
{
    sleet_store *one = open_direct(), *many = open_direct();
    assert_int_equal(claim(one, 126, 1), 0);
    assert_int_equal(extend(one, 7000), 0);
    assert_int_equal(claim(many, 0, 127), SLEET_EBUSY);
    assert_int_equal(last_obstacle.machine, 126);
    assert_int_equal(node_at(0).machine, tested_storage ? -1 : 0); /* a lock needs a file */
    assert_int_equal(node_at(0).state, SLEET_NODE_FREE);
    assert_int_equal(claim(many, 120, 6), 0);
    tested->release(many, SLEET_KEEP_MARK);
    finish(one);

    if (tested_storage && tested_storage->machines_max) {
        assert_int_equal(claim(many, 0, tested_storage->machines_max + 1), SLEET_EINVAL);
        assert_contains(last_error.message, "at most");
    }
    assert_int_equal(claim(many, 0, 127), 7000);
    assert_int_equal(node_at(0).mark_ms, 0);
    assert_int_equal(extend(many, 8000), 0);
    assert_int_equal(node_at(0).mark_ms, 8000);
    assert_int_equal(node_at(126).mark_ms, 8000);
    assert_int_equal(node_at(127).machine, -1);
    finish(many);
}

STORE_TEST(a_lease_ends_and_its_holder_writes_no_more)
{
    if (!tested->leased)
        skip();
    sleet_store *late = open_at(cluster_ports, 1, 2000), *closing = open_at(cluster_ports, 1, 2000);
    assert_int_equal(claim(late, 9, 1), 0);
    assert_int_equal(claim(closing, 10, 1), 0);
    sleet_store *heir = open_direct();
    assert_eventually(claim(heir, 9, 2) == 0);
    /* The heir has not written yet, so only the check of the claim stops these. */
    tested->release(closing, 1000);
    assert_int_equal(extend_until_answered(late, 1000), SLEET_ELEASE);
    assert_contains(last_error.message, "has passed to pid 42 on host");
    assert_int_equal(node_at(9).mark_ms, 0);
    assert_int_equal(node_at(10).mark_ms, 0);
    assert_int_equal(extend(heir, 9000), 0);
    finish(heir);
    assert_eventually(claim(late, 9, 1) == 9000);
    finish(late);
    finish(closing);
}

STORE_TEST(reserves_and_never_lowers)
{
    sleet_store *holder = open_direct(), *operator_store = open_direct();
    assert_int_equal(claim(holder, 9, 1), 0);
    assert_int_equal(extend(holder, 5000), 0);
    assert_int_equal(reserve(operator_store, 9, SLEET_NODE_RESERVED, 0), SLEET_EBUSY);
    tested->release(holder, SLEET_KEEP_MARK);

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

STORE_TEST(swaps_the_layout_history_only_as_expected)
{
    char text[SLEET_LAYOUT_HISTORY_SIZE] = "?", longest[SLEET_LAYOUT_HISTORY_SIZE];
    snprintf(longest, sizeof longest, "%0*d\n", SLEET_LAYOUT_HISTORY_SIZE - 2, 0);
    sleet_store *store = open_direct();
    assert_int_equal(tested->read_layout_history(store, text, NULL), 0);
    assert_string_equal(text, "");
    assert_int_equal(tested->swap_layout_history(store, "one\n", "two\n", NULL), SLEET_EAGAIN);
    assert_int_equal(tested->swap_layout_history(store, "", "one\n", NULL), 0);
    assert_int_equal(tested->swap_layout_history(store, "", "one\n", NULL), SLEET_EAGAIN);
    assert_int_equal(tested->swap_layout_history(store, "one\n", longest, NULL), 0);
    assert_int_equal(tested->read_layout_history(store, text, NULL), 0);
    assert_string_equal(text, longest);
    finish(store);
}

STORE_TEST(a_forked_child_leaves_the_claim_alone)
{
    sleet_store *store = open_direct();
    assert_int_equal(claim(store, 9, 1), 0);
    pid_t child = fork();
    if (child == 0) {
        tested->abandon(store);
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

STORE_TEST(backfills_a_span_once_and_keeps_a_reservation)
{
    sleet_store *holder = open_direct(), *store = open_direct();
    assert_int_equal(backfill(store, 9, 1000, 2000), 0);
    assert_int_equal(backfill(store, 9, 1000, 2000), SLEET_EBUSY);
    assert_int_equal(backfill(store, 9, 2000, 3000), SLEET_EBUSY);
    assert_int_equal(last_obstacle.state, SLEET_NODE_FREE);
    assert_int_equal(last_obstacle.machine, 9);
    assert_int_equal(last_obstacle.mark_ms, 2000);

    assert_int_equal(claim(holder, 9, 1), 2000);
    assert_int_equal(backfill(store, 9, 2001, 3000), SLEET_EBUSY);
    assert_int_equal(last_obstacle.state, SLEET_NODE_HELD);
    finish(holder);

    assert_int_equal(reserve(store, 9, SLEET_NODE_RESERVED, 0), 0);
    assert_int_equal(backfill(store, 9, 2001, 3000), 0);
    sleet_node node = node_at(9);
    assert_int_equal(node.state, SLEET_NODE_RESERVED);
    assert_int_equal(node.pid, 42);
    assert_int_equal(node.mark_ms, 3000);
    finish(store);
}

static void identify(sleet_store *store, char identity[SLEET_IDENTITY_SIZE])
{
    assert_int_equal(tested->identify(store, identity, &last_error), 0);
    char charter[SLEET_LAYOUT_HISTORY_SIZE];
    assert_int_equal(tested->read_layout_history(store, charter, NULL), 0);
    assert_string_equal(charter, "");
    tested->close(store);
}

STORE_TEST(knows_a_registry_by_any_address)
{
    char direct[SLEET_IDENTITY_SIZE], other[SLEET_IDENTITY_SIZE];
    identify(open_direct(), direct);
    test_proxy *proxy = proxy_open(cluster_ports[0]);
    /* A server that may lose everything can only be known by its address. */
    identify(is_lasting() ? open_at((int[]){proxy_port(proxy)}, 1, 60000) : open_direct(), other);
    proxy_close(proxy);
    assert_string_equal(direct, other);
    new_prefix(state);
    identify(open_direct(), other);
    assert_string_not_equal(direct, other);
}

/* What the protocol relies on, asked of the storage itself. */
STORE_TEST(a_swap_checks_all_that_it_is_given)
{
    if (!tested_storage || !tested_storage->forgets)
        skip();
    sleet_store *store = open_direct();
    assert_int_equal(claim(store, 8, 2), 0);
    finish(store);
    sleet_storage *storage = open_storage();
    tested_storage->allow(storage,
                          (sleet_time_limit){60 * SLEET_SECOND_NS, SLEET_SECOND_NS, false});

    enum { HEADER, INCARNATION, RECORD, ABSENT, NOTHING };
    for (int stale = HEADER; stale <= NOTHING; stale++) {
        sleet_header header = {0};
        sleet_record old[] = {{.node = {.datacenter = 3, .machine = 8}},
                              {.node = {.datacenter = 3, .machine = 9}}};
        sleet_batch before = {&header, 0, old, .count = 2};
        assert_int_equal(tested_storage->get(storage, &before, NULL), 0);
        assert_true(old[0].node.mark_ms == 0 && old[1].node.mark_ms == 0);
        sleet_record new[] = {old[0], old[1]};
        new[0].version = new[0].node.mark_ms = new[1].version = new[1].node.mark_ms = 5000;
        header.version ^= stale == HEADER ? 2 : 0;
        *header.incarnation = (char)(*header.incarnation ^ (stale == INCARNATION));
        old[1].version = stale == ABSENT ? 0 : old[1].version ^ (stale == RECORD);
        assert_int_equal(tested_storage->swap(storage, &before,
                                              &(sleet_batch){&header, 0, new, .count = 2}, NULL),
                         stale == NOTHING ? 0 : SLEET_CONFLICT);
    }
    tested_storage->close(storage);
    assert_int_equal(node_at(9).mark_ms, 5000);
}

int run_contract(void)
{
    return run_suite("contract");
}
