/* Whole generators, in processes of their own, on a server that drops them and forgets them. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "database.h"

#define SMALL "layout=time:41,machine:2,sequence:12 "

static const char *through(const network *ways, const char *name)
{
    return cluster_address(ways->ports, cluster_members, name);
}

/* Two holders make claims that the server then forgets, and one of them is cut off. Newcomers ask
 * for each one's machine ID, and for any. */
static void survive(void (*forget)(void))
{
    network ways = open_network();
    const test_holder *stays = holder_start(0, SMALL "machine=0", direct("lost"));
    const test_holder *cut_off = holder_start(0, SMALL "machine=1", through(&ways, "lost"));
    holder_await_id(stays);
    holder_await_id(cut_off);
    set_network(&ways, PROXY_BLACK_HOLE);
    forget();

    const test_holder *heir = holder_start(0, SMALL "machine=1", direct("lost"));
    const test_holder *rival = holder_start(0, SMALL "machine=0", direct("lost"));
    holder_await_id(heir);
    holder_await_id(holder_start(0, SMALL "machine=auto", direct("lost")));
    assert_eventually(cut_off->first->last_result == SLEET_ELEASE);
    set_network(&ways, PROXY_PASS);
    int64_t errors = cut_off->first->registry_errors;
    assert_eventually(cut_off->first->registry_errors > errors + 2);
    holders_check();
    assert_true(cut_off->first->last_id < heir->first->last_id);
    assert_int_equal(stays->first->refusals, 0);
    assert_int_equal(stays->first->claims, 1);
    assert_int_equal(rival->first->minted, 0);
    close_network(&ways);
}

static void promote(void)
{
    cluster_kill(0);
    server("promote");
}

TEST_WITH(a_promotion_that_misses_the_last_writes, NULL, holders_clear)
{
    test_holder *earlier = holder_start(0, SMALL "machine=3", direct("lost"));
    holder_await_id(earlier);
    holder_stop(earlier);
    cluster_ports[cluster_members++] = (int)strtol(server("follow"), NULL, 10);
    /* To Redis, its first replica makes another incarnation. */
    earlier = holder_start(0, SMALL "machine=3", direct("lost"));
    holder_await_id(earlier);
    holder_stop(earlier);
    server("detach");
    survive(promote);
}

static void restart(void)
{
    cluster_kill(0);
    cluster_revive(0);
}

TEST_WITH(a_restart_with_no_persistence, NULL, holders_clear)
{
    survive(restart);
}

static void flush(void)
{
    server("call", "0", "FLUSHALL");
}

TEST_WITH(a_flushall, NULL, holders_clear)
{
    survive(flush);
}

static void drop_connections(void)
{
    if (IS_REDIS)
        server("call", "0", "CLIENT", "KILL", "USER", "sleet");
    else
        server("call", "0",
               "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'sleet'");
}

/* There are more holders than machine IDs, so each one that is lost passes to another clock. */
TEST_WITH(a_storm_gives_no_duplicate_and_spares_a_bystander, NULL, holders_clear)
{
    const char *options = SMALL "machine=auto window=2s";
    const test_holder *bystander = holder_start(0, SMALL "machine=0", direct("storm"));
    holder_await_id(bystander);
    network ways = open_network();
    test_holder *killed = holder_start(1, options, direct("storm"));
    test_holder *stopped = holder_start(1, options, direct("storm"));
    test_holder *cut_off = holder_start(1, options, through(&ways, "storm"));
    holder_await_id(killed);
    holder_await_id(stopped);
    holder_await_id(cut_off);

    test_holder *heirs[3];
    for (int i = 0; i < 3; i++)
        heirs[i] = holder_start(-i, options, direct("storm"));
    holder_kill(killed);
    holder_signal(stopped, SIGSTOP);
    set_network(&ways, PROXY_BLACK_HOLE);
    for (int i = 0; i < 3; i++)
        assert_eventually((drop_connections(), heirs[i]->first->minted > 0));
    holder_signal(stopped, SIGCONT);
    set_network(&ways, PROXY_PASS);
    for (int i = 0; i < 3; i++)
        holder_stop(heirs[i]);
    holder_await_id(stopped);
    holder_await_id(cut_off);
    holders_check();
    assert_int_equal(bystander->first->refusals, 0);
    assert_int_equal(bystander->first->claims, 1);
    close_network(&ways);
}

static sleet *open_wide(const char *options, const char *address)
{
    char all[600];
    snprintf(all, sizeof all, "layout=time:41,machine:10,sequence:12 %s registry=%s", options,
             address);
    sleet *gen = sleet_open(all, &last_error);
    if (!gen)
        fail_msg("%s", last_error.message);
    return gen;
}

/* Logging in takes one round trip to Redis, and three to PostgreSQL. A server that is starved of
 * CPU gets asked again, so it gets several tries. */
STORE_TEST(counts_its_round_trips)
{
    sleet *crowd = open_wide("machine=0 machines=500", direct(prefix));
    int opening = 0, extending = 0;
    for (int i = 0; i < 4 && (opening != 3 || extending != 1); i++) {
        network ways = open_network();
        sleet *gen = open_wide("machine=auto keeper=manual", through(&ways, prefix));
        int so_far = proxy_requests(*ways.proxies);
        opening = so_far - (IS_REDIS ? 1 : 3);
        assert_eventually((sleet_maintain(gen), proxy_requests(*ways.proxies) > so_far));
        extending = proxy_requests(*ways.proxies) - so_far;
        sleet_close(gen);
        close_network(&ways);
    }
    assert_int_equal(opening, 3);
    assert_int_equal(extending, 1);
    sleet_close(crowd);
}
