/* Processes that share one machine ID, and are killed, stopped and started again. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "fleet/support/hosts.h"
#include "suite.h"

static char directory[32];

static int make_directory(void **state)
{
    (void)state;
    snprintf(directory, sizeof directory, "/dev/shm/sleet-test-XXXXXX");
    return !mkdtemp(directory);
}

static int clear(void **state)
{
    holders_clear(state);
    test_remove(directory);
    return 0;
}

static test_holder *start_member(const char *options, const char *prefix)
{
    char all[256];
    snprintf(all, sizeof all, "%s share=%s", options, directory);
    test_holder *member = holder_start(0, all, direct(prefix));
    holder_await_id(member);
    return member;
}

static void keep_node(const sleet_node *node, void *kept)
{
    *(sleet_node *)kept = *node;
}

/* The highest machine ID that the registry has. */
static sleet_node listed(const char *prefix)
{
    char options[1024];
    snprintf(options, sizeof options, "registry=%s", direct(prefix));
    sleet_registry *registry = sleet_registry_open(options, NULL);
    assert_non_null(registry);
    sleet_node node = {0};
    assert_int_equal(sleet_registry_list(registry, keep_node, &node, NULL), 0);
    sleet_registry_close(registry);
    return node;
}

enum { MEMBER_COUNT = 3 };

static test_holder *await_keeper(test_holder *const *members, const test_holder *former)
{
    test_holder *keeper = NULL;
    for (int64_t give_up_ms = test_monotonic_ms() + 60000; !keeper; test_sleep_ms(50)) {
        assert_true(test_monotonic_ms() < give_up_ms);
        int64_t pid = listed("keepers").pid;
        for (int i = 0; i < MEMBER_COUNT; i++)
            if (members[i] != former && members[i]->pid == pid)
                keeper = members[i];
    }
    return keeper;
}

TEST_WITH(the_others_go_on_when_the_keeper_is_killed_or_stopped, make_directory, clear)
{
    test_holder *members[MEMBER_COUNT];
    for (int i = 0; i < MEMBER_COUNT; i++) {
        members[i] = start_member("machine=auto window=8s", "keepers");
        assert_int_equal(node_of(members[i]->first->last_id), node_of(members[0]->first->last_id));
    }
    assert_string_equal(listed("keepers").share, directory);

    test_holder *killed = await_keeper(members, NULL);
    holder_kill(killed);
    test_holder *stopped = await_keeper(members, killed);
    holder_signal(stopped, SIGSTOP);
    int64_t mark_ms = listed("keepers").mark_ms;
    const test_holder *last = await_keeper(members, stopped);
    assert_eventually(ms_of(last->first->last_id) > mark_ms + 100);
    assert_int_equal(last->first->claims, 1);
    assert_int_equal(last->first->fenced, 0);

    mark_ms = listed("keepers").mark_ms;
    holder_signal(stopped, SIGCONT);
    holder_await_id(stopped);
    holder_stop(stopped);
    assert_true(listed("keepers").mark_ms >= mark_ms);
    holder_await_id(last);
    holders_check();
}

/* The mark lies an hour ahead, so any ID at all shows that nothing was waited for. */
TEST_WITH(a_restart_needs_no_wait_and_strangers_stay_out, make_directory, clear)
{
    if (!is_lasting())
        skip();
    const char *options = "machine=7 window=1h";
    test_holder *first = start_member(options, "restart"),
                *second = start_member(options, "restart");
    holder_kill(first);
    holder_kill(second);
    test_holder *restarted = start_member(options, "restart");
    assert_true(restarted->first->last_id > second->first->last_id);
    assert_int_equal(restarted->first->claims, 1);

    const test_holder *stranger = holder_start(0, "machine=7 open_timeout=0", direct("restart"));
    assert_eventually(stranger->first->last_result == SLEET_EBUSY);
    holders_check();
    assert_int_equal(stranger->first->minted, 0);
    assert_int_equal(listed("restart").state, SLEET_NODE_HELD);
}

/* The heir's clock is ahead, so that only a fresh floor keeps the segment from its ticks. */
TEST_WITH(a_segment_whose_lease_ran_out_mints_above_the_heir, make_directory, clear)
{
    const char *options = "machine=7 window=2s open_timeout=50s";
    holder_kill(start_member(options, "expired"));
    test_holder *heir = holder_start(2, options, direct("expired"));
    holder_await_id(heir);
    holder_stop(heir);
    assert_true(start_member(options, "expired")->first->last_id > heir->first->last_id);
    holders_check();
}

/* The lease lasts an hour, so any ID at all shows that it was not waited for. */
TEST_WITH(a_claim_whose_maker_was_killed_is_taken_up, make_directory, clear)
{
    if (!is_lasting())
        skip();
    test_holder *earlier = holder_start(0, "machine=7", direct("unheard"));
    holder_await_id(earlier);
    holder_stop(earlier);
    holder_stop(start_member("machine=6", "unheard")); /* which gives the registry its identity */

    network ways = open_network();
    for (int i = 0; i < cluster_members; i++)
        proxy_trap_then(ways.proxies[i], cluster_words.write, PROXY_SILENT_REPLY, PROXY_BLACK_HOLE);
    char options[128];
    snprintf(options, sizeof options, "machine=7 window=1h share=%s", directory);
    test_holder *maker = holder_start(0, options, cluster_address(ways.ports, 1, "unheard"));
    assert_eventually(listed("unheard").state == SLEET_NODE_HELD);
    holder_kill(maker);
    close_network(&ways);
    assert_int_equal(maker->first->minted, 0);

    assert_int_equal(start_member("machine=7 window=1h", "unheard")->first->claims, 1);
    holders_check();
}

int run_members(void)
{
    return run_suite("members");
}
