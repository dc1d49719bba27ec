/* The etcd store on a network that loses, delays and misdirects. */
#include <stdio.h>
#include <stdlib.h>

#include "common/suites.h"
#include "support/detour.h"
#include "support/etcd.h"

NETWORK_TEST(a_lost_grant_or_revocation_leaks_no_lease)
{
    for (proxy_fault fault = PROXY_LOSE_REPLY; fault <= PROXY_SILENT_REPLY; fault++) {
        proxy_trap(proxy, "lease/grant", fault);
        assert_int_equal(claim(store, 20, 1), 0);
        assert_int_equal(lease_count(), 1);
        proxy_trap(proxy, "lease/revoke", fault);
        tested->release(store, SLEET_KEEP_MARK);
    }
    assert_int_equal(proxy_faults(proxy), 4);
    assert_int_equal(lease_count(), 0);
}

NETWORK_TEST(fails_over_and_stays_there)
{
    test_proxy *refusing = proxy_open(cluster_ports[0]), *silent = proxy_open(cluster_ports[0]);
    proxy_set(refusing, PROXY_REFUSE);
    proxy_set(silent, PROXY_BLACK_HOLE);
    tested->close(store);
    store = open_at((int[]){proxy_port(refusing), proxy_port(silent), proxy_port(proxy)}, 3, 20000);
    assert_int_equal(claim(store, 9, 1), 0);
    assert_int_equal(extend(store, 5000), 0);
    assert_int_equal(proxy_requests(silent), 1);
    tested->release(store, SLEET_KEEP_MARK);
    proxy_close(refusing);
    proxy_close(silent);
}

NETWORK_TEST(takes_turns_across_calls)
{
    test_proxy *other = proxy_open(cluster_ports[0]);
    tested->close(store);
    store = open_at((int[]){proxy_port(proxy), proxy_port(other)}, 2, 60000);
    char text[SLEET_LAYOUT_HISTORY_SIZE];
    proxy_set(proxy, PROXY_REFUSE);
    proxy_set(other, PROXY_REFUSE);
    assert_int_equal(tested->read_layout_history(store, text, NULL), SLEET_EIO);
    proxy_set(proxy, PROXY_PASS);
    proxy_set(other, PROXY_PASS);
    assert_int_equal(tested->read_layout_history(store, text, NULL), 0);
    assert_int_equal(proxy_requests(other), 0);
    proxy_close(other);
}

NETWORK_TEST(hears_a_member_that_is_slower_than_its_patience)
{
    _Static_assert(PROXY_SLOW_MS > WINDOW_MS / 10, "slower than the patience");
    char text[SLEET_LAYOUT_HISTORY_SIZE];
    proxy_set(proxy, PROXY_SLOW);
    assert_int_equal(tested->read_layout_history(store, text, NULL), 0);
}

NETWORK_TEST(gives_up_on_an_outage_with_its_cause)
{
    assert_int_equal(claim(store, 9, 1), 0);
    proxy_set(proxy, PROXY_REFUSE);
    assert_int_equal(extend(store, 5000), SLEET_EIO);
    assert_contains(last_error.message, "etcd at 127.0.0.1:");
    assert_contains(last_error.message, "connect");
    proxy_set(proxy, PROXY_PASS);
    assert_int_equal(extend(store, 5000), 0);
    proxy_set(proxy, PROXY_BLACK_HOLE);
    assert_int_equal(extend(store, 6000), SLEET_EIO);
    assert_contains(last_error.message, "no answer in 3000 ms");
}

NETWORK_TEST(backs_off_while_there_is_no_leader)
{
    assert_int_equal(claim(store, 9, 1), 0);
    int before = proxy_requests(proxy);
    proxy_answer(proxy, response("503 No", "{\"code\":14,\"message\":\"etcdserver: no leader\"}"));
    assert_int_equal(extend(store, 5000), SLEET_EIO);
    assert_contains(last_error.message, "no leader");
    /* 3 s of pauses that grow to between 75 and 150 ms. */
    assert_in_range(proxy_requests(proxy) - before, 2, 50);
}

NETWORK_TEST(believes_only_etcd)
{
    test_proxy *elsewhere = proxy_open(cluster_ports[0]);
    tested->close(store);
    store = open_at((int[]){proxy_port(proxy)}, 1, 60000);
    char redirect[128];
    snprintf(redirect, sizeof redirect, "307 Moved\r\nLocation: http://127.0.0.1:%d/v3/kv/range",
             proxy_port(elsewhere));
    static char endless[3 << 20];
    memset(endless, ' ', sizeof endless - 1);
    *stpcpy(endless, "HTTP/1.1 200 OK\r\nContent-Length: 9000000000\r\n\r\n") = ' ';

    const char *cases[][2] = {
        {response("200 OK", "{}"), "not an answer of etcd"},
        {response("200 OK", ""), "not an answer of etcd"},
        {response("404 No", "<html>"), "HTTP status 404"},
        {response("200 OK", "{\"header\":{}}"), "malformed"},
        {response("200 OK", "{\"header\":{\"revision\":\"5\"},\"count\":\"1\"}"), "malformed"},
        {response("200 OK", "{\"header\":{\"revision\":\"5\"},\"more\":true}"), "malformed"},
        {response(redirect, ""), "redirect"},
        {endless, "longer than 2 MiB"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char text[SLEET_LAYOUT_HISTORY_SIZE];
        proxy_answer(proxy, cases[i][0]);
        assert_int_equal(tested->read_layout_history(store, text, &last_error), SLEET_EIO);
        assert_contains(last_error.message, cases[i][1]);
    }
    assert_int_equal(proxy_requests(elsewhere), 0);
    proxy_close(elsewhere);
}

/* For all the tests. */
static test_proxy *named_in_the_environment;

NETWORK_TEST(ignores_proxy_variables)
{
    assert_int_equal(claim(store, 9, 1), 0);
    assert_int_equal(proxy_requests(named_in_the_environment), 0);
}

static int start(void)
{
    named_in_the_environment = proxy_open(cluster_ports[0]);
    char url[64];
    snprintf(url, sizeof url, "http://127.0.0.1:%d", proxy_port(named_in_the_environment));
    return setenv("http_proxy", url, 1) || setenv("ALL_PROXY", url, 1) || unsetenv("no_proxy") ||
           unsetenv("NO_PROXY");
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    cluster_start(1);
    int failures = start();
    failures += test_run_all();
    failures += run_lossy();
    proxy_close(named_in_the_environment);
    return cluster_stop(failures);
}
