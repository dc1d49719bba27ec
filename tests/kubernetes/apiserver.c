#include "apiserver.h"

#include <stdio.h>
#include <stdlib.h>

extern const sleet_storage_operations sleet_kubernetes_store_4;
const sleet_storage_operations *const tested_storage = &sleet_kubernetes_store_4;
const cluster_vocabulary cluster_words = {APISERVER_SCRIPT, "sleet/record"};

void cluster_start(int members)
{
    assert_int_equal(members, 1);
    const char *options = cluster_script((const char *[]){"start", NULL});
    cluster_members = 1;
    *cluster_ports = (int)strtol(strstr(options, "127.0.0.1:") + strlen("127.0.0.1:"), NULL, 10);
    static char ca[256];
    snprintf(ca, sizeof ca, "%s/ca.pem", cluster_directory);
    cluster_ca = ca;
}

/* It names server and files, so that a pod's own cluster is never reached. */
const char *cluster_address(const int *ports, int count, const char *prefix_name)
{
    assert_int_equal(count, 1);
    static _Thread_local char address[768];
    bool tls = *ports == *cluster_ports;
    snprintf(address, sizeof address,
             "kubernetes://sleet/%s kubernetes_server=%s://127.0.0.1:%d "
             "kubernetes_token_file=%s/sleet.token%s%s",
             prefix_name, tls ? "https" : "http", *ports, cluster_directory,
             tls ? " kubernetes_ca=" : "", tls ? cluster_ca : "");
    return address;
}

const char *call_lease(const char *method, const char *name, const char *json)
{
    char path[256];
    snprintf(path, sizeof path, "/apis/coordination.k8s.io/v1/namespaces/sleet/leases%s%s",
             *name == '?' ? "" : "/", name);
    return cluster_script(
        (const char *[]){"call", method, path, json ? "--data" : NULL, json, NULL});
}

void force_delete(const char *name)
{
    call_lease("DELETE", name, NULL);
    call_lease("PATCH", name, "{\"metadata\": {\"finalizers\": null}}");
}
