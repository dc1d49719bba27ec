/* The Kubernetes store on a real API server with RBAC, straight and through a faulty proxy. */
#include <jansson.h>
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

static void a_damaged_record_is_not_an_empty_one(void **state)
{
    (void)state;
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

static void add_line(const sleet_node *node, void *lines)
{
    sprintf(strchr(lines, '\0'), "%" PRId64 ".%" PRId64 " %d %" PRId64 " %s\n", node->datacenter,
            node->machine, node->state, node->mark_ms, node->label);
}

/* Clusters hold Leases like these. The held one's time has run out. */
static void reads_the_stored_sample(void **state)
{
    (void)state;
    json_t *list = json_load_file(SAMPLE, 0, NULL);
    const json_t *items = json_object_get(list, "items");
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *lease = json_array_get(items, i), *metadata = json_object_get(lease, "metadata");
        json_object_del(metadata, "resourceVersion");
        json_object_del(metadata, "namespace");
        char *text = json_dumps(lease, 0);
        assert_contains(call_lease("POST", "?", text), "resourceVersion");
        free(text);
    }
    json_decref(list);

    char text[SLEET_LAYOUT_HISTORY_SIZE] = "";
    sleet_store *own = open_address(cluster_address(cluster_ports, 1, "ids"), 60000);
    assert_int_equal(tested->list(own, 0, add_line, text, NULL), 0);
    assert_string_equal(text, "0.4294967295 2 0 100%\n\xff\n3.10 0 1767225600123 \n"
                              "3.9 0 1767225610000 \n");
    assert_int_equal(tested->read_layout_history(own, text, NULL), 0);
    assert_contains(text, "1288834974657");
    assert_int_equal(claim(own, 9, 2), 1767225610000);
    finish(own);
}

static void keeps_what_others_add_and_warns_of_a_delete(void **state)
{
    (void)state;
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

static void a_late_write_does_not_bring_back_a_deleted_lease(void **state)
{
    (void)state;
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

static void a_mark_is_confirmed_only_once_every_lease_has_it(void **state)
{
    (void)state;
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

static void a_write_that_meets_its_own_copy_is_not_made_again(void **state)
{
    (void)state;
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

static void lists_across_pages_and_starts_again_when_they_expire(void **state)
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

static void pauses_for_as_long_as_a_429_asks(void **state)
{
    (void)state;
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

static void believes_only_the_api_server(void **state)
{
    (void)state;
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

static void uses_a_rotated_token_and_names_what_it_lacks(void **state)
{
    (void)state;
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
    const struct CMUnitTest tests[] = {
        network_test(a_damaged_record_is_not_an_empty_one),
        network_test(reads_the_stored_sample),
        network_test(keeps_what_others_add_and_warns_of_a_delete),
        network_test(a_late_write_does_not_bring_back_a_deleted_lease),
        network_test(a_mark_is_confirmed_only_once_every_lease_has_it),
        network_test(a_write_that_meets_its_own_copy_is_not_made_again),
        network_test(lists_across_pages_and_starts_again_when_they_expire),
        network_test(pauses_for_as_long_as_a_429_asks),
        network_test(believes_only_the_api_server),
        network_test(uses_a_rotated_token_and_names_what_it_lacks),
    };
    cluster_start(1);
    int failures = run_contract();
    failures += run_lossy();
    return cluster_stop(failures + cmocka_run_group_tests(tests, NULL, NULL));
}
