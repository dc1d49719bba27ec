/* Whole generators, in processes of their own, on a real API server that is put through faults. */
#include <signal.h>

#include "apiserver.h"
#include "fleet/common/suites.h"
#include "fleet/support/hosts.h"

/* The heir's clock is behind, so that only the mark keeps it from the first holder's ticks. */
TEST_WITH(a_deleted_lease_keeps_its_holder_and_its_mark, NULL, holders_clear)
{
    test_holder *holder = holder_start(2, "machine=7 window=4s", direct("deleted"));
    holder_await_id(holder);
    assert_contains(call_lease("DELETE", "deleted.0.0.7", NULL), "deletionTimestamp");
    assert_contains(call_lease("DELETE", "deleted.charter", NULL), "deletionTimestamp");
    test_holder *heir = holder_start(0, "machine=7 open_timeout=0", direct("deleted"));
    assert_eventually(heir->first->last_result == SLEET_EBUSY);
    holder_stop(heir);
    assert_int_equal(heir->first->minted, 0);
    holder_await_id(holder);
    assert_int_equal(holder->first->claims, 1);

    holder_stop(holder);
    heir = holder_start(0, "machine=7", direct("deleted"));
    holder_await_id(heir);
    assert_true(heir->first->last_id > holder->first->last_id);
    holders_check();
}

TEST_WITH(a_holder_puts_back_a_lease_that_was_deleted_by_force, NULL, holders_clear)
{
    test_holder *holder = holder_start(2, "machine=7 window=2s", direct("forced"));
    holder_await_id(holder);
    /* Or it would put the finalizer back before the second step. */
    holder_signal(holder, SIGSTOP);
    force_delete("forced.0.0.7");
    force_delete("forced.charter");
    assert_contains(call_lease("GET", "forced.0.0.7", NULL), "NotFound");
    holder_signal(holder, SIGCONT);
    assert_eventually(holder->first->claims >= 2);
    holder_await_id(holder);

    holder_stop(holder);
    const test_holder *heir = holder_start(0, "machine=7", direct("forced"));
    holder_await_id(heir);
    assert_true(heir->first->last_id > holder->first->last_id);
    holders_check();
}

/* Three want two machine IDs, whose Leases run out while the server is down. */
TEST_WITH(minting_resumes_after_the_server_restarts, NULL, holders_clear)
{
    const char *options = "layout=time:41,machine:1,sequence:12 machine=auto window=2s";
    test_holder *holders[3];
    for (int i = 0; i < 3; i++) {
        holders[i] = holder_start(1 - i, options, direct("restart"));
        if (i < 2)
            holder_await_id(holders[i]);
    }
    cluster_kill(0);
    for (int i = 0; i < 2; i++)
        assert_eventually(holders[i]->first->last_result == SLEET_ELEASE);
    int64_t before[3];
    for (int i = 0; i < 3; i++)
        before[i] = holders[i]->first->minted;

    cluster_revive(0);
    assert_eventually((holders[0]->first->minted > before[0]) +
                          (holders[1]->first->minted > before[1]) +
                          (holders[2]->first->minted > before[2]) >=
                      2);
    holders_check();
}

/* By either one's own clock, the Lease would have run out an hour ago. */
TEST_WITH(a_wrong_clock_neither_loses_nor_steals_a_lease, NULL, holders_clear)
{
    const test_holder *behind = holder_start(-3600, "machine=7 window=60s", direct("skewed"));
    holder_await_id(behind);
    const test_holder *ahead = holder_start(3600, "machine=7 open_timeout=0", direct("skewed"));
    assert_eventually(ahead->first->last_result == SLEET_EBUSY || ahead->first->minted > 0);
    assert_int_equal(ahead->first->minted, 0);
    holders_check();
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    cluster_start(1);
    int failures = run_generators();
    return cluster_stop(failures + test_run_all());
}
