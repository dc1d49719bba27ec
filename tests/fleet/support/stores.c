#include "stores.h"

#include <stdio.h>
#include <stdlib.h>

#include "modules/etcd/wire.h"

sleet_error last_error;
sleet_node last_obstacle;
char prefix[32];

int new_prefix(void **state)
{
    (void)state;
    static int count;
    snprintf(prefix, sizeof prefix, "test%d", count++);
    return 0;
}

sleet_store_settings settings_for(const char *address, int64_t window_ms)
{
    return (sleet_store_settings){
        .address = address, .layout_key = "", .window_ns = window_ms * 1000000};
}

sleet_store *open_at(const int *ports, int count, int64_t window_ms)
{
    sleet_store_settings settings = settings_for(cluster_address(ports, count, prefix), window_ms);
    sleet_store *store = NULL;
    if (etcd.open(&settings, &store, &last_error) != 0)
        fail_msg("%s", last_error.message);
    return store;
}

sleet_store *open_direct(void)
{
    return open_at(cluster_ports, 1, 300000);
}

static sleet_node node_for(int64_t machine)
{
    return (sleet_node){.datacenter = 3,
                        .machine = machine,
                        .since_ms = 1700000000000,
                        .pid = 42,
                        .host = "host",
                        .label = "a \"label\"\n\xff% mark=1"};
}

int64_t claim(sleet_store *store, int64_t machine, int64_t machines)
{
    int64_t mark_ms = -100;
    sleet_claim wanted = {.first = node_for(machine), .machines = machines};
    int status = etcd.claim(store, &wanted, &mark_ms, &last_obstacle, &last_error);
    return status == 0 ? mark_ms : status;
}

int extend(sleet_store *store, int64_t mark_ms)
{
    return etcd.extend(store, mark_ms, &last_error);
}

int reserve(sleet_store *store, int64_t machine, sleet_node_state state, int64_t mark_ms)
{
    sleet_node node = node_for(machine);
    node.state = state;
    node.mark_ms = mark_ms;
    return etcd.reserve(store, 0, &node, &last_obstacle, &last_error);
}

void finish(sleet_store *store)
{
    etcd.release(store, SLEET_KEEP_MARK);
    etcd.close(store);
}

static void keep_if_wanted(const sleet_node *node, void *context)
{
    sleet_node *pair = context;
    if (node->datacenter == 3 && node->machine == pair[0].machine)
        pair[1] = *node;
}

sleet_node node_at(int64_t machine)
{
    sleet_node wanted_and_found[] = {{.machine = machine}, {.machine = -1}};
    sleet_store *store = open_direct();
    assert_int_equal(etcd.list(store, 0, keep_if_wanted, wanted_and_found, NULL), 0);
    etcd.close(store);
    return wanted_and_found[1];
}

int lease_count(void)
{
    const char *reply = cluster_call("lease/leases", "{}");
    assert_contains(reply, "header");
    int count = 0;
    while ((reply = strstr(reply + 1, "\"ID\"")))
        count++;
    return count;
}

void overwrite(const char *key, const char *value)
{
    char full[256];
    snprintf(full, sizeof full, "/%s/%s", prefix, key);
    json_t *request = json_pack("{s:o,s:o*}", "key", sleet_etcd_bytes(full), "value",
                                value ? sleet_etcd_bytes(value) : NULL);
    char *text = json_dumps(request, 0);
    assert_contains(cluster_call(value ? "kv/put" : "kv/deleterange", text), "header");
    free(text);
    json_decref(request);
}
