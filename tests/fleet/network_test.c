/* The etcd store on a network that loses, delays and misdirects. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/proxy.h"
#include "support/stores.h"

/* A silent attempt is joined by another after a tenth of it. */
enum { WINDOW_MS = 6000 };

static test_proxy *proxy;
static sleet_store *store;

static int connect_through_proxy(void **state)
{
    new_prefix(state);
    proxy = proxy_open(cluster_ports[0]);
    store = open_at((int[]){proxy_port(proxy)}, 1, WINDOW_MS);
    return 0;
}

/* Every test must also leave no lease behind. */
static int disconnect(void **state)
{
    (void)state;
    proxy_answer(proxy, NULL);
    proxy_set(proxy, PROXY_PASS);
    finish(store);
    proxy_close(proxy);
    return lease_count();
}

static void lost_replies_stop_nothing_and_leak_nothing(void **state)
{
    (void)state;
    const proxy_fault faults[] = {PROXY_LOSE_REPLY, PROXY_SILENT_REPLY};
    const char *charters[] = {"", "one", "two"};
    for (int i = 0; i < 2; i++) {
        proxy_trap(proxy, "kv/txn", faults[i]);
        assert_int_equal(etcd.swap_charter(store, charters[i], charters[i + 1], NULL), 0);

        proxy_trap(proxy, "lease/grant", faults[i]);
        assert_int_equal(claim(store, 20, 1), 0);
        assert_int_equal(lease_count(), 1);
        proxy_trap(proxy, "lease/revoke", faults[i]);
        etcd.release(store, SLEET_KEEP_MARK);

        proxy_trap(proxy, "kv/txn", faults[i]);
        assert_int_equal(claim(store, 8, 2), i * 4000);
        proxy_trap(proxy, "kv/txn", faults[i]);
        assert_int_equal(extend(store, 5000), 0);
        assert_int_equal(extend(store, 6000), 0);
        proxy_trap(proxy, "kv/txn", faults[i]);
        etcd.release(store, 4000);
        assert_int_equal(node_at(9).state, SLEET_NODE_FREE);
        assert_int_equal(node_at(9).mark_ms, 4000);

        proxy_trap(proxy, "kv/txn", faults[i]);
        assert_int_equal(reserve(store, 30, SLEET_NODE_RESERVED, 0), 0);
    }
    assert_int_equal(proxy_faults(proxy), 14);
}

static void a_claim_that_went_unheard_is_cleared_by_the_next(void **state)
{
    (void)state;
    proxy_trap_then(proxy, "kv/txn", PROXY_LOSE_REPLY, PROXY_REFUSE);
    assert_int_equal(claim(store, 9, 1), SLEET_EIO);
    proxy_set(proxy, PROXY_PASS);
    assert_int_equal(claim(store, 10, 1), 0);
    assert_int_equal(node_at(9).machine, -1);
    assert_int_equal(lease_count(), 1);
}

static void a_late_extension_lowers_nothing(void **state)
{
    (void)state;
    assert_int_equal(claim(store, 9, 1), 0);
    proxy_trap(proxy, "kv/txn", PROXY_HOLD);
    assert_int_equal(extend(store, 5000), 0);
    assert_int_equal(extend(store, 6000), 0);
    proxy_deliver(proxy);
    assert_int_equal(node_at(9).mark_ms, 6000);
}

static void a_late_release_or_reservation_lowers_nothing(void **state)
{
    (void)state;
    assert_int_equal(claim(store, 9, 1), 0);
    proxy_trap(proxy, "kv/txn", PROXY_HOLD);
    etcd.release(store, 1000);
    assert_int_equal(claim(store, 9, 1), 1000);
    assert_int_equal(extend(store, 6000), 0);
    proxy_deliver(proxy);
    etcd.release(store, SLEET_KEEP_MARK);
    assert_int_equal(node_at(9).mark_ms, 6000);

    proxy_trap(proxy, "kv/txn", PROXY_HOLD);
    assert_int_equal(reserve(store, 9, SLEET_NODE_FREE, 7000), 0);
    assert_int_equal(reserve(store, 9, SLEET_NODE_FREE, 8000), 0);
    proxy_deliver(proxy);
    assert_int_equal(node_at(9).mark_ms, 8000);
}

static void a_late_claim_or_swap_takes_nothing(void **state)
{
    (void)state;
    proxy_trap(proxy, "kv/txn", PROXY_HOLD);
    assert_int_equal(claim(store, 9, 1), 0);
    etcd.release(store, SLEET_KEEP_MARK);
    assert_int_equal(claim(store, 10, 1), 0);
    proxy_deliver(proxy);
    assert_int_equal(node_at(9).machine, -1);

    char text[SLEET_CHARTER_SIZE];
    assert_int_equal(etcd.swap_charter(store, "", "one", NULL), 0);
    proxy_trap(proxy, "kv/txn", PROXY_HOLD);
    assert_int_equal(etcd.swap_charter(store, "one", "two", NULL), 0);
    assert_int_equal(etcd.swap_charter(store, "two", "one", NULL), 0);
    proxy_deliver(proxy);
    assert_int_equal(etcd.read_charter(store, text, NULL), 0);
    assert_string_equal(text, "one");
}

static void *claim_on_a_thread(void *floor)
{
    *(int64_t *)floor = claim(store, 9, 1);
    return NULL;
}

static void a_claim_sees_a_mark_written_after_its_first_look(void **state)
{
    (void)state;
    etcd.close(store);
    store = open_at((int[]){proxy_port(proxy)}, 1, 20000);
    proxy_trap_then(proxy, "kv/txn", PROXY_REFUSE, PROXY_REFUSE);
    int64_t floor = 0;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, claim_on_a_thread, &floor), 0);
    assert_eventually(proxy_faults(proxy) > 0);

    sleet_store *rival = open_direct();
    assert_int_equal(claim(rival, 9, 1), 0);
    assert_int_equal(extend(rival, 5000), 0);
    finish(rival);
    proxy_set(proxy, PROXY_PASS);
    pthread_join(thread, NULL);
    assert_int_equal(floor, 5000);
}

static void fails_over_and_stays_there(void **state)
{
    (void)state;
    test_proxy *refusing = proxy_open(cluster_ports[0]), *silent = proxy_open(cluster_ports[0]);
    proxy_set(refusing, PROXY_REFUSE);
    proxy_set(silent, PROXY_BLACK_HOLE);
    etcd.close(store);
    store = open_at((int[]){proxy_port(refusing), proxy_port(silent), proxy_port(proxy)}, 3, 20000);
    assert_int_equal(claim(store, 9, 1), 0);
    assert_int_equal(extend(store, 5000), 0);
    assert_int_equal(proxy_requests(silent), 1);
    etcd.release(store, SLEET_KEEP_MARK);
    proxy_close(refusing);
    proxy_close(silent);
}

static void takes_turns_across_calls(void **state)
{
    (void)state;
    test_proxy *other = proxy_open(cluster_ports[0]);
    etcd.close(store);
    store = open_at((int[]){proxy_port(proxy), proxy_port(other)}, 2, 60000);
    char text[SLEET_CHARTER_SIZE];
    proxy_set(proxy, PROXY_REFUSE);
    proxy_set(other, PROXY_REFUSE);
    assert_int_equal(etcd.read_charter(store, text, NULL), SLEET_EIO);
    proxy_set(proxy, PROXY_PASS);
    proxy_set(other, PROXY_PASS);
    assert_int_equal(etcd.read_charter(store, text, NULL), 0);
    assert_int_equal(proxy_requests(other), 0);
    proxy_close(other);
}

static void hears_a_member_that_is_slower_than_its_patience(void **state)
{
    (void)state;
    _Static_assert(PROXY_SLOW_MS > WINDOW_MS / 10, "slower than the patience");
    char text[SLEET_CHARTER_SIZE];
    proxy_set(proxy, PROXY_SLOW);
    assert_int_equal(etcd.read_charter(store, text, NULL), 0);
}

static void gives_up_on_an_outage_with_its_cause(void **state)
{
    (void)state;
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

static const char *response(const char *head, const char *body)
{
    static char texts[16][512];
    static size_t used;
    char *text = texts[used++];
    snprintf(text, sizeof *texts, "HTTP/1.1 %s\r\nContent-Length: %zu\r\n\r\n%s", head,
             strlen(body), body);
    return text;
}

static void backs_off_while_there_is_no_leader(void **state)
{
    (void)state;
    assert_int_equal(claim(store, 9, 1), 0);
    int before = proxy_requests(proxy);
    proxy_answer(proxy, response("503 No", "{\"code\":14,\"message\":\"etcdserver: no leader\"}"));
    assert_int_equal(extend(store, 5000), SLEET_EIO);
    assert_contains(last_error.message, "no leader");
    /* 3 s of pauses that grow to between 75 and 150 ms. */
    assert_in_range(proxy_requests(proxy) - before, 2, 50);
}

static void believes_only_etcd(void **state)
{
    (void)state;
    test_proxy *elsewhere = proxy_open(cluster_ports[0]);
    etcd.close(store);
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
        char text[SLEET_CHARTER_SIZE];
        proxy_answer(proxy, cases[i][0]);
        assert_int_equal(etcd.read_charter(store, text, &last_error), SLEET_EIO);
        assert_contains(last_error.message, cases[i][1]);
    }
    assert_int_equal(proxy_requests(elsewhere), 0);
    proxy_close(elsewhere);
}

/* For all the tests. */
static test_proxy *named_in_the_environment;

static void ignores_proxy_variables(void **state)
{
    (void)state;
    assert_int_equal(claim(store, 9, 1), 0);
    assert_int_equal(proxy_requests(named_in_the_environment), 0);
}

static int start(void **state)
{
    (void)state;
    cluster_start(1);
    named_in_the_environment = proxy_open(cluster_ports[0]);
    char url[64];
    snprintf(url, sizeof url, "http://127.0.0.1:%d", proxy_port(named_in_the_environment));
    return setenv("http_proxy", url, 1) || setenv("ALL_PROXY", url, 1) || unsetenv("no_proxy") ||
           unsetenv("NO_PROXY");
}

static int stop(void **state)
{
    proxy_close(named_in_the_environment);
    return cluster_stop(state);
}

#define network_test(name) cmocka_unit_test_setup_teardown(name, connect_through_proxy, disconnect)

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        network_test(lost_replies_stop_nothing_and_leak_nothing),
        network_test(a_claim_that_went_unheard_is_cleared_by_the_next),
        network_test(a_late_extension_lowers_nothing),
        network_test(a_late_release_or_reservation_lowers_nothing),
        network_test(a_late_claim_or_swap_takes_nothing),
        network_test(a_claim_sees_a_mark_written_after_its_first_look),
        network_test(fails_over_and_stays_there),
        network_test(takes_turns_across_calls),
        network_test(hears_a_member_that_is_slower_than_its_patience),
        network_test(gives_up_on_an_outage_with_its_cause),
        network_test(backs_off_while_there_is_no_leader),
        network_test(believes_only_etcd),
        network_test(ignores_proxy_variables),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
