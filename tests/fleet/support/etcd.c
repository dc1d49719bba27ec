#include "etcd.h"

#include <stdio.h>
#include <stdlib.h>

#include "modules/etcd/wire.h"

extern const sleet_storage_operations sleet_etcd_store_4;
const sleet_storage_operations *const tested_storage = &sleet_etcd_store_4;
const cluster_vocabulary cluster_words = {ETCD_SCRIPT, "kv/txn"};

static void start(int members, const char *const *flags)
{
    const char *arguments[10] = {"start", (char[]){(char)('0' + members), '\0'}};
    for (size_t i = 0; flags[i]; i++)
        arguments[2 + i] = flags[i];
    char *endpoints = cluster_script(arguments);
    cluster_members = members;
    for (int i = 0; i < members; i++)
        cluster_ports[i] = (int)strtol(strchr(endpoints, ':') + 1, &endpoints, 10);
}

void cluster_start(int members)
{
    start(members, (const char *[]){NULL});
}

void cluster_start_with(const char *const *flags)
{
    start(1, flags);
}

int cluster_leader(void)
{
    return (int)strtol(cluster_script((const char *[]){"leader", NULL}), NULL, 10);
}

const char *cluster_call(const char *path, const char *json)
{
    return cluster_script((const char *[]){"call", path, json, NULL});
}

const char *cluster_address(const int *ports, int count, const char *prefix_name)
{
    static _Thread_local char address[512];
    bool tls = cluster_ca && *ports == *cluster_ports;
    char *end = stpcpy(address, tls ? "etcds://" : "etcd://");
    for (int i = 0; i < count; i++)
        end += sprintf(end, "%s127.0.0.1:%d", i ? "," : "", ports[i]);
    sprintf(end, "/%s%s%s", prefix_name, tls ? " etcd_ca=" : "", tls ? cluster_ca : "");
    return address;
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
