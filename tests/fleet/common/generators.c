/* Whole generators, in processes of their own, that crowd a registry, lose it and oversleep. */
#include <signal.h>
#include <stdio.h>

#include "fleet/support/hosts.h"
#include "suite.h"

TEST_WITH(two_hundred_claim_auto_at_once, NULL, holders_clear)
{
    enum { PROCESSES = 8 };
    test_holder *holders[PROCESSES];
    const char *options =
        is_lasting() ? "datacenter=auto machine=auto window=60s" : "datacenter=auto machine=auto";
    for (int i = 0; i < PROCESSES; i++)
        holders[i] = holder_prepare(25, 0, options, direct("many"));
    for (int i = 0; i < PROCESSES; i++)
        holders[i]->board->go = true;

    bool taken[1024] = {false};
    for (int i = 0; i < 200; i++) {
        const board_generator *generator = &holders[i / 25]->board->generators[i % 25];
        /* An open that a starved server fails is tried again. None may be told "busy". */
        assert_within_s(200, generator->minted > 0 || generator->last_result == SLEET_EBUSY);
        assert_true(generator->minted > 0);
        assert_int_equal(generator->claims, 1);
        assert_false(taken[node_of(generator->last_id)]);
        taken[node_of(generator->last_id)] = true;
    }
    holders_check();
}

TEST_WITH(a_long_outage_stops_minting_until_it_ends, NULL, holders_clear)
{
    network ways = open_network();
    const char *address = cluster_address(ways.ports, cluster_members, "long");
    test_holder *stays = holder_start(0, "datacenter=1 machine=auto window=2s", address);
    test_holder *moves = holder_start(0, "datacenter=2 machine=auto window=2s", address);
    holder_await_id(stays);
    holder_await_id(moves);

    set_network(&ways, PROXY_BLACK_HOLE);
    int64_t fence_ms = wall_ms() + 2000 + 100;
    assert_eventually(stays->first->last_result == SLEET_ELEASE);
    assert_eventually(moves->first->last_result == SLEET_ELEASE);
    int64_t stays_node = node_of(stays->first->last_id), old_node = node_of(moves->first->last_id);
    char options[64];
    snprintf(options, sizeof options, "datacenter=2 machine=%d", (int)old_node % 32);
    test_holder *heir = holder_start(-2, options, direct("long"));
    holder_await_id(heir);
    assert_true(ms_of(stays->first->last_id) < fence_ms && ms_of(moves->first->last_id) < fence_ms);

    set_network(&ways, PROXY_PASS);
    holder_await_id(stays);
    holder_await_id(moves);
    assert_int_equal(node_of(stays->first->last_id), stays_node);
    assert_int_not_equal(node_of(moves->first->last_id), old_node);
    assert_int_equal(node_of(moves->first->last_id) / 32, 2);
    holders_check();
    close_network(&ways);
}

/* The heir's clock is so far behind that only the mark keeps it from the sleeper's ticks. */
TEST_WITH(a_holder_frozen_past_its_lease_wakes_to_no_claim, NULL, holders_clear)
{
    test_holder *sleeper = holder_start(3, "machine=7 window=2s", direct("frozen"));
    int64_t before_ms = wall_ms();
    holder_await_id(sleeper);
    assert_true(ms_of(sleeper->first->last_id) > before_ms + 2900);
    holder_signal(sleeper, SIGSTOP);

    test_holder *heir = holder_start(-1, "machine=7 open_timeout=50s", direct("frozen"));
    holder_await_id(heir);
    assert_true(heir->first->last_id > sleeper->first->last_id);
    holder_signal(sleeper, SIGCONT);
    assert_eventually(sleeper->first->last_result == SLEET_ELEASE);
    int64_t minted = sleeper->first->minted, errors = sleeper->first->registry_errors;
    assert_eventually(sleeper->first->registry_errors > errors + 3);
    assert_int_equal(sleeper->first->minted, minted);

    holder_stop(heir);
    holder_await_id(sleeper);
    assert_true(sleeper->first->last_id > heir->first->last_id);
    assert_true(sleeper->first->claims >= 2);
    holders_check();
}

int run_generators(void)
{
    return run_suite("generators");
}
