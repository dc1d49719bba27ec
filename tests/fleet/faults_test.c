/* Whole generators, in processes of their own, on a three-member etcd that is put through faults.
 */
#include <signal.h>
#include <stdio.h>

#include "common/suites.h"
#include "support/etcd.h"
#include "support/hosts.h"

enum { MEMBERS = 3 };

/* Waits until it mints past the last mark that it can have had at `last_id`. */
static void assert_unnoticed(const test_holder *holder, int64_t last_id, int64_t mark_ahead_ms)
{
    assert_eventually(ms_of(holder->first->last_id) > ms_of(last_id) + mark_ahead_ms);
    assert_int_equal(holder->first->refusals, 0);
    assert_int_equal(holder->first->claims, 1);
}

TEST_WITH(the_leaders_death_goes_unnoticed, NULL, holders_clear)
{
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
TEST_WITH(a_short_outage_goes_unnoticed, NULL, holders_clear)
{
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
TEST_WITH(a_storm_of_faults_gives_no_duplicate, NULL, holders_clear)
{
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

static uint64_t maintain_and_count_claims(sleet *gen)
{
    sleet_statistics statistics;
    assert_true(sleet_maintain(gen) > 0);
    assert_int_equal(sleet_stats(gen, &statistics, sizeof statistics), 0);
    return statistics.registry_errors ? statistics.claims : 0;
}

/* The holder gets its machine ID back once the second has closed, but must wait for its own mark.
 */
TEST(a_holder_whose_keys_were_deleted_blames_the_second_copy_and_not_the_clock)
{
    char options[256];
    snprintf(options, sizeof options, "machine=9 keeper=manual timeout=0 registry=%s",
             direct("wiped"));
    sleet *holder = sleet_open(options, NULL);
    assert_non_null(holder);
    assert_contains(cluster_call("kv/deleterange", "{\"key\":\"AA==\",\"range_end\":\"AA==\"}"),
                    "deleted");
    sleet *second = sleet_open(options, NULL);
    assert_non_null(second);
    assert_eventually(maintain_and_count_claims(holder) == 1);
    sleet_close(second);
    assert_eventually(maintain_and_count_claims(holder) == 2);

    sleet_error error;
    assert_int_equal(sleet_try_next(holder), SLEET_ELEASE);
    assert_int_equal(sleet_explain(holder, (int)sleet_next(holder), &error), SLEET_ELEASE);
    assert_contains(error.message, "machine=9 is held by");
    sleet_close(holder);
}

/* The first argument picks the tests by a pattern. "common" and "sharing" stand for suites.h's. */
int main(int argc, char **argv)
{
    const char *pattern = argc > 1 ? argv[1] : "*";
    cluster_start(MEMBERS);
    if (strcmp(pattern, "common") == 0)
        return cluster_stop(run_generators());
    if (strcmp(pattern, "sharing") == 0)
        return cluster_stop(run_members());
    cmocka_set_test_filter(pattern);
    return cluster_stop(test_run_all());
}
