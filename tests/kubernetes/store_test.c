/* The Kubernetes store on a real API server with RBAC, straight and through a faulty proxy. */
#include <stdio.h>
#include <stdlib.h>

#include "apiserver.h"
#include "fleet/common/suites.h"
#include "fleet/support/detour.h"

static const char *lease_of(int machine)
{
    static char name[64];
    snprintf(name, sizeof name, "%s.0.3.%d", prefix, machine);
    return name;
}

static void overwrite(const char *name, const char *record)
{
    char patch[256];
    snprintf(patch, sizeof patch, "{\"metadata\": {\"annotations\": {\"sleet/record\": %s}}}",
             record);
    assert_contains(call_lease("PATCH", name, patch), "resourceVersion");
}

NETWORK_TEST(a_damaged_record_is_not_an_empty_one)
{
    assert_int_equal(reserve(store, 9, SLEET_NODE_FREE, 5000), 0);
    const char *records[] = {"null", "\"\"", "\"version=2 state=free mark=0\""};
    for (size_t i = 0; i < COUNT(records); i++) {
        overwrite(lease_of(9), records[i]);
        assert_int_equal(claim(store, 8, 2), SLEET_EIO);
        assert_contains(last_error.message, "datacenter 3 machine 9 is damaged");
        assert_int_equal(reserve(store, 9, SLEET_NODE_FREE, 1), SLEET_EIO);
        assert_int_equal(backfill(store, 9, 1000, 2000), SLEET_EIO);
        assert_int_equal(node_at(9).state, SLEET_NODE_DAMAGED);
    }
    char text[SLEET_LAYOUT_HISTORY_SIZE], name[64];
    assert_int_equal(tested->swap_layout_history(store, "", "one", NULL), 0);
    snprintf(name, sizeof name, "%s.charter", prefix);
    overwrite(name, "null");
    assert_int_equal(tested->read_layout_history(store, text, NULL), SLEET_EIO);
    assert_int_equal(tested->swap_layout_history(store, "", "new", NULL), SLEET_EIO);
}

NETWORK_TEST(keeps_what_others_add_and_warns_of_a_delete)
{
    assert_int_equal(claim(store, 9, 1), 0);
    assert_string_equal(findings(store), "");
    call_lease("PATCH", lease_of(9), "{\"metadata\": {\"labels\": {\"team\": \"orders\"}}}");
    call_lease("DELETE", lease_of(9), NULL);
    assert_int_equal(extend(store, 5000), 0);
    const char *lease = call_lease("GET", lease_of(9), NULL);
    assert_contains(lease, "orders");
    assert_contains(lease, "host_42");
    assert_contains(findings(store), "warns: Leases that were deleted");
}

NETWORK_TEST(a_late_write_does_not_bring_back_a_deleted_lease)
{
    assert_int_equal(claim(store, 8, 2), 0);
    proxy_trap(proxy, cluster_words.write, PROXY_HOLD);
    assert_int_equal(extend(store, 5000), 0);
    force_delete(lease_of(8));
    proxy_deliver(proxy);
    assert_int_equal(node_at(8).machine, -1);
    assert_int_equal(extend(store, 6000), SLEET_ELEASE);
    assert_int_equal(node_at(8).machine, -1);
    assert_int_equal(node_at(9).state, SLEET_NODE_FREE);
    assert_int_equal(node_at(9).mark_ms, 5000);
}

NETWORK_TEST(a_mark_is_confirmed_only_once_every_lease_has_it)
{
    assert_int_equal(claim(store, 8, 2), 0);
    proxy_trap_answer(proxy, lease_of(9), response("400 No", ""));
    assert_int_equal(extend(store, 5000), SLEET_EIO);
    assert_int_equal(extend(store, 5000), 0);
    tested->release(store, SLEET_KEEP_MARK);

    /* A claim that fails half way gives back what it took. */
    proxy_trap_answer(proxy, "PUT /apis/coordination.k8s.io/v1/namespaces/sleet/leases/",
                      response("400 No", ""));
    assert_int_equal(claim(store, 7, 2), SLEET_EIO);
    assert_int_equal(node_at(7).machine, 7);
    assert_int_equal(node_at(7).state, SLEET_NODE_FREE);
}

NETWORK_TEST(a_write_that_meets_its_own_copy_is_not_made_again)
{
    tested->close(store);
    store = open_at((int[]){proxy_port(proxy)}, 1, 60000);
    assert_int_equal(claim(store, 9, 1), 0);
    int before = proxy_requests(proxy);
    proxy_trap(proxy, cluster_words.write, PROXY_LOSE_REPLY);
    assert_int_equal(extend(store, 5000), 0);
    assert_int_equal(proxy_requests(proxy) - before, 3); /* the write, its copy and a read */
}

static void count_once(const sleet_node *node, void *context)
{
    assert_in_range(node->machine, 0, 253);
    ((int *)context)[node->machine]++;
}

NETWORK_TEST(lists_across_pages_and_starts_again_when_they_expire)
{
    for (int i = 0; i < 2; i++) {
        sleet_store *holder = open_direct();
        assert_int_equal(claim(holder, 127 * i, 127), 0);
        tested->abandon(holder);
    }
    sleet_node other = {.machine = 999};
    assert_int_equal(tested->reserve(store, 10, &other, &last_obstacle, NULL), 0);
    assert_int_equal(tested->swap_layout_history(store, "", "one", NULL), 0);

    int counts[254] = {0};
    proxy_trap_answer(proxy, "&continue=", response("410 Gone", "{\"kind\": \"Status\"}"));
    assert_int_equal(tested->list(store, 0, count_once, counts, &last_error), 0);
    assert_int_equal(proxy_faults(proxy), 1);
    for (size_t i = 0; i < COUNT(counts); i++)
        assert_int_equal(counts[i], 1);
    new_prefix(state); /* these Leases stay held */
}

NETWORK_TEST(pauses_for_as_long_as_a_429_asks)
{
    char text[SLEET_LAYOUT_HISTORY_SIZE];
    int64_t began_ms = test_monotonic_ms();
    proxy_trap_answer(proxy, "GET", response("429 Wait\r\nRetry-After: 1", "Too many requests"));
    assert_int_equal(tested->read_layout_history(store, text, NULL), 0);
    assert_true(test_monotonic_ms() - began_ms >= 1000);

    /* A pause that outlasts the call holds for the next one too. */
    tested->close(store);
    store = open_at((int[]){proxy_port(proxy)}, 1, 1000);
    int before = proxy_requests(proxy);
    proxy_trap_answer(proxy, "GET", response("429 Wait\r\nRetry-After: 60", ""));
    assert_int_equal(tested->read_layout_history(store, text, &last_error), SLEET_EIO);
    assert_contains(last_error.message, "too many requests");
    assert_int_equal(tested->read_layout_history(store, text, &last_error), SLEET_EIO);
    assert_int_equal(proxy_requests(proxy) - before, 1);
}

NETWORK_TEST(a_429_does_not_cost_a_holder_its_claim)
{
    assert_int_equal(claim(store, 9, 1), 0);
    proxy_trap_answer(proxy, "PUT", response("429 Wait\r\nRetry-After: 32", ""));
    int64_t began_ms = test_monotonic_ms();
    assert_int_equal(extend(store, 5000), 0);
    assert_true(test_monotonic_ms() - began_ms >= WINDOW_MS / 10);
}

NETWORK_TEST(believes_only_the_api_server)
{
    const char *cases[][2] = {
        {response("404 No", "<html>"), "HTTP status 404: not an answer"},
        {response("404 No", "{\"kind\": \"Status\", \"message\": \"no such API\"}"), "no such API"},
        {response("200 OK", "{}"), "not an answer"},
        {response("200 OK", "{\"kind\": \"Lease\"}"), "malformed"},
        {response("302 Moved\r\nLocation: /elsewhere", ""), "redirect"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        proxy_answer(proxy, cases[i][0]);
        assert_int_equal(claim(store, 9, 1), SLEET_EIO);
        assert_contains(last_error.message, cases[i][1]);
    }
    proxy_answer(proxy, response("200 OK", "{\"kind\": \"LeaseList\"}"));
    assert_int_equal(tested->list(store, 0, count_once, NULL, &last_error), SLEET_EIO);
}

/* As the kubelet does it: by a rename. */
static void write_token(const char *path, const char *token)
{
    char fresh[300];
    snprintf(fresh, sizeof fresh, "%s.new", path);
    FILE *file = fopen(fresh, "we");
    assert_non_null(file);
    fputs(token, file);
    assert_int_equal(fclose(file) || rename(fresh, path), 0);
}

NETWORK_TEST(uses_a_rotated_token_and_names_what_it_lacks)
{
    char path[256], address[1024];
    snprintf(path, sizeof path, "%s/token", test_directory());
    snprintf(address, sizeof address,
             "kubernetes://sleet/%s kubernetes_server=https://127.0.0.1:%d kubernetes_ca=%s "
             "kubernetes_token_file=%s",
             prefix, *cluster_ports, cluster_ca, path);
    write_token(path, "expired");
    sleet_store *own = open_address(address, 60000);
    assert_int_equal(claim(own, 9, 1), SLEET_EIO);
    assert_contains(last_error.message, "does not accept the token");

    /* A new Role takes a moment to come into force. */
    write_token(path, cluster_script((const char *[]){"account", "reader", "get", "list", NULL}));
    assert_eventually(claim(own, 9, 1) == SLEET_EIO && strstr(last_error.message, "create leases"));
    assert_contains(last_error.message, "kubectl -n sleet create role sleet --resource=leases "
                                        "--verb=get,list,create,update");
    assert_contains(findings(own), "fails: this account may not create, update leases in the "
                                   "namespace sleet -> kubectl -n sleet create role");

    write_token(path, cluster_script((const char *[]){"account", "writer", "*", NULL}));
    assert_eventually(claim(own, 9, 1) == 0);
    assert_int_equal(remove(path), 0);
    assert_int_equal(extend(own, 5000), 0);
    finish(own);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    cluster_start(1);
    int failures = run_contract();
    failures += run_lossy();
    return cluster_stop(failures + test_run_all());
}
