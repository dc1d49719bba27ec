/* Whole generators, in processes of their own, on a three-member etcd that is put through faults.
 */
#include <signal.h>
#include <stdio.h>
#include <time.h>

#include "support/cluster.h"
#include "support/holders.h"
#include "support/proxy.h"

enum { MEMBERS = 3 };

static const char *direct(const char *prefix)
{
    return cluster_address(cluster_ports, MEMBERS, prefix);
}

/* One host's ways to the members. */
typedef struct {
    test_proxy *proxies[MEMBERS];
    int ports[MEMBERS];
} network;

static network open_network(void)
{
    network ways;
    for (int i = 0; i < MEMBERS; i++) {
        ways.proxies[i] = proxy_open(cluster_ports[i]);
        ways.ports[i] = proxy_port(ways.proxies[i]);
    }
    return ways;
}

static void set_network(const network *ways, proxy_fault fault)
{
    for (int i = 0; i < MEMBERS; i++)
        proxy_set(ways->proxies[i], fault);
}

static void close_network(const network *ways)
{
    for (int i = 0; i < MEMBERS; i++)
        proxy_close(ways->proxies[i]);
}

static int64_t node_of(int64_t id)
{
    return id >> 12 & 1023;
}

static int64_t ms_of(int64_t id)
{
    return (id >> 22) + 1288834974657;
}

static int64_t wall_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void two_hundred_claim_auto_at_once(void **state)
{
    (void)state;
    enum { PROCESSES = 8 };
    test_holder *holders[PROCESSES];
    for (int i = 0; i < PROCESSES; i++)
        holders[i] =
            holder_prepare(25, 0, "datacenter=auto machine=auto window=60s", direct("many"));
    for (int i = 0; i < PROCESSES; i++)
        holders[i]->board->go = true;

    bool taken[1024] = {false};
    for (int i = 0; i < 200; i++) {
        const board_generator *generator = &holders[i / 25]->board->generators[i % 25];
        /* An open that a starved etcd fails is tried again. None may be told "busy". */
        assert_eventually(generator->minted > 0 || generator->last_result == SLEET_EBUSY);
        assert_true(generator->minted > 0);
        assert_int_equal(generator->claims, 1);
        assert_false(taken[node_of(generator->last_id)]);
        taken[node_of(generator->last_id)] = true;
    }
    holders_check();
}

/* Waits until it mints past the last mark that it can have had at `last_id`. */
static void assert_unnoticed(const test_holder *holder, int64_t last_id, int64_t mark_ahead_ms)
{
    assert_eventually(ms_of(holder->first->last_id) > ms_of(last_id) + mark_ahead_ms);
    assert_int_equal(holder->first->refusals, 0);
    assert_int_equal(holder->first->claims, 1);
}

static void the_leaders_death_goes_unnoticed(void **state)
{
    (void)state;
    test_holder *holders[MEMBERS];
    for (int i = 0; i < MEMBERS; i++) {
        int ports[] = {cluster_ports[i], cluster_ports[(i + 1) % 3], cluster_ports[(i + 2) % 3]};
        holders[i] = holder_start(0, "machine=auto", cluster_address(ports, MEMBERS, "leader"));
        holder_await_id(holders[i]);
    }
    int leader = cluster_leader();
    cluster_kill(leader);
    int64_t last_id = holders[0]->first->last_id;
    for (int i = 0; i < MEMBERS; i++)
        assert_unnoticed(holders[i], last_id, 10500);
    cluster_revive(leader);
    holders_check();
}

/* The outages begin at the worst moment, as an extension is due, and last almost half the window.
 * Behind the third, the next member stays dead. */
static void a_short_outage_goes_unnoticed(void **state)
{
    (void)state;
    enum { WINDOW_MS = 16000, OUTAGE_MS = 7600 };
    const proxy_fault faults[] = {PROXY_REFUSE, PROXY_BLACK_HOLE, PROXY_BLACK_HOLE};
    test_proxy *dead = proxy_open(cluster_ports[0]), *proxies[3];
    proxy_set(dead, PROXY_BLACK_HOLE);
    test_holder *holders[3];
    for (int i = 0; i < 3; i++) {
        proxies[i] = proxy_open(cluster_ports[i]);
        int ports[] = {proxy_port(proxies[i]), proxy_port(dead)};
        holders[i] = holder_start(0, "machine=auto window=16s",
                                  cluster_address(ports, i == 2 ? 2 : 1, "short"));
    }
    for (int i = 0; i < 3; i++) {
        holder_await_id(holders[i]);
        proxy_trap_then(proxies[i], "keepalive", faults[i], faults[i]);
    }

    int64_t began_ms[3] = {0}, last_ids[3] = {0};
    int64_t give_up_ms = test_monotonic_ms() + 60000;
    for (unsigned ended = 0; ended != 7; test_sleep_ms(5)) {
        assert_true(test_monotonic_ms() < give_up_ms);
        for (int i = 0; i < 3; i++) {
            if (!began_ms[i] && proxy_faults(proxies[i]) > 0) {
                began_ms[i] = test_monotonic_ms();
                last_ids[i] = holders[i]->first->last_id;
                proxy_set(proxies[i], faults[i]);
            } else if (began_ms[i] && test_monotonic_ms() > began_ms[i] + OUTAGE_MS) {
                proxy_set(proxies[i], PROXY_PASS);
                ended |= 1U << i;
            }
        }
    }
    for (int i = 0; i < 3; i++)
        assert_unnoticed(holders[i], last_ids[i], WINDOW_MS * 3 / 4 + 500);
    assert_true(holders[0]->first->registry_errors > 0);
    holders_check();
    proxy_close(dead);
    for (int i = 0; i < 3; i++)
        proxy_close(proxies[i]);
}

static void a_long_outage_stops_minting_until_it_ends(void **state)
{
    (void)state;
    network ways = open_network();
    const char *address = cluster_address(ways.ports, MEMBERS, "long");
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
static void a_holder_frozen_past_its_lease_wakes_to_no_claim(void **state)
{
    (void)state;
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

enum { RIVALS = 6, STORM_MACHINES = 4 };

static int count_minting(test_holder *const *holders)
{
    int count = 0;
    for (int i = 0; i < RIVALS; i++)
        count += holders[i]->first->minted > 0 && holders[i]->first->last_result == 0;
    return count;
}

static test_holder *next_minting(test_holder *const *holders, int *index)
{
    assert_eventually(count_minting(holders) >= 2);
    for (int i = 0; i < RIVALS; i++) {
        *index = (*index + 1) % RIVALS;
        if (holders[*index]->first->minted > 0 && holders[*index]->first->last_result == 0)
            break;
    }
    return holders[*index];
}

/* There are more holders than machine IDs, so each ID that is lost passes to another clock. */
static void a_storm_of_faults_gives_no_duplicate(void **state)
{
    (void)state;
    const char *options = "layout=time:41,machine:2,sequence:12 machine=auto window=2s";
    network ways[RIVALS];
    test_holder *holders[RIVALS];
    for (int i = 0; i < RIVALS; i++) {
        ways[i] = open_network();
        holders[i] = holder_start(2 - i % 5, options, cluster_address(ways[i].ports, 3, "storm"));
    }
    assert_eventually(count_minting(holders) == STORM_MACHINES);

    for (int round = 0, index = 0; round < 3; round++) {
        int leader = cluster_leader();
        cluster_kill(leader);
        const test_holder *frozen = next_minting(holders, &index);
        holder_signal(frozen, SIGSTOP);
        next_minting(holders, &index);
        set_network(&ways[index], round == 1 ? PROXY_LOSE_REPLY : PROXY_BLACK_HOLE);
        for (int step = 0; step < 10; step++) {
            for (int i = 0; i < RIVALS * MEMBERS; i++)
                if (i / MEMBERS != index)
                    proxy_trap(ways[i / MEMBERS].proxies[i % MEMBERS], "kv/txn", PROXY_LOSE_REPLY);
            test_sleep_ms(450);
        }
        holder_signal(frozen, SIGCONT);
        set_network(&ways[index], PROXY_PASS);
        cluster_revive(leader);

        holder_kill(next_minting(holders, &index));
        holders[index] =
            holder_start(-3 - round, options, cluster_address(ways[index].ports, 3, "storm"));
    }

    /* No machine ID has leaked. */
    assert_eventually(count_minting(holders) == STORM_MACHINES);

    /* After a clean close no lease delays the heir, so the mark alone holds it back. */
    for (int i = 0; i < RIVALS; i++)
        holder_stop(holders[i]);
    holder_await_id(holder_start(-6, options, direct("storm")));
    holders_check();
    for (int i = 0; i < RIVALS; i++)
        close_network(&ways[i]);
}

static int start(void **state)
{
    (void)state;
    cluster_start(MEMBERS);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(two_hundred_claim_auto_at_once, holders_clear),
        cmocka_unit_test_teardown(the_leaders_death_goes_unnoticed, holders_clear),
        cmocka_unit_test_teardown(a_short_outage_goes_unnoticed, holders_clear),
        cmocka_unit_test_teardown(a_long_outage_stops_minting_until_it_ends, holders_clear),
        cmocka_unit_test_teardown(a_holder_frozen_past_its_lease_wakes_to_no_claim, holders_clear),
        cmocka_unit_test_teardown(a_storm_of_faults_gives_no_duplicate, holders_clear),
    };
    return cmocka_run_group_tests(tests, start, cluster_stop);
}
