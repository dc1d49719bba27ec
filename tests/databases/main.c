/* The suites of every registry, and those of this folder, on a real PostgreSQL or Redis. */
#include <stdio.h>
#include <stdlib.h>

#include "database.h"
#include "fleet/common/suites.h"

extern const sleet_storage_operations STORAGE;
const sleet_storage_operations *const tested_storage = &STORAGE;
const cluster_vocabulary cluster_words = {SERVER_SCRIPT, IS_REDIS ? "'HSET'" : "WITH wanted"};
int tls_port;

void cluster_start(int members)
{
    char *ports = server("start", KIND);
    cluster_members = members;
    *cluster_ports = (int)strtol(ports, &ports, 10);
    tls_port = (int)strtol(ports, NULL, 10);
}

static const char *spell(const int *ports, int count, const char *name, char address[512])
{
    char *end = stpcpy(address, KIND "://" LOGIN);
    for (int i = 0; i < count; i++)
        end += sprintf(end, "%s127.0.0.1:%d", i ? "," : "", ports[i]);
    sprintf(end, "%s registry_name=%s", IS_REDIS ? "" : "/postgres?sslmode=disable", name);
    return address;
}

/* Gives a new registry the header of one that has seen its first doubt end, to save each test 11 s.
 * access_test.sh does wait. */
static void make_known(const char *name)
{
    char address[512];
    *strchr(spell(cluster_ports, 1, name, address), ' ') = '\0';
    sleet_store_settings settings = settings_for(address, 0);
    settings.options = (sleet_given_option[]){{"registry_name", name}, {0}};
    sleet_storage *storage;
    assert_int_equal(STORAGE.open(&settings, &storage, NULL), 0);
    STORAGE.allow(storage, (sleet_time_limit){60000000000, 60000000000, false});
    sleet_header found, known = {.generation = 1, .version = 1};
    sleet_batch before = {.header = &found};
    if (STORAGE.get(storage, &before, NULL) == 0 && !found.version) {
        memcpy(known.incarnation, before.incarnation, sizeof known.incarnation);
        STORAGE.swap(storage, &before, &(sleet_batch){.header = &known}, NULL);
    }
    STORAGE.close(storage);
}

const char *cluster_address(const int *ports, int count, const char *prefix_name)
{
    static _Thread_local char address[512], last_name[64];
    if (IS_REDIS && strcmp(last_name, prefix_name) != 0)
        make_known(prefix_name);
    snprintf(last_name, sizeof last_name, "%s", prefix_name);
    return spell(ports, count, prefix_name, address);
}

/* The argument names a suite, or is a pattern for this folder's tests. */
int main(int argc, char **argv)
{
    const char *part = argc > 1 ? argv[1] : "contract";
    cluster_start(1);
    if (strcmp(part, "pooled") == 0)
        *cluster_ports = (int)strtol(server("pool"), NULL, 10);
    if (strcmp(part, "contract") == 0 || strcmp(part, "pooled") == 0)
        return cluster_stop(run_contract() + run_lossy() + run_shared_claims());
    if (strcmp(part, "generators") == 0)
        return cluster_stop(run_generators());
    if (strcmp(part, "members") == 0)
        return cluster_stop(run_members());
    cmocka_set_test_filter(part);
    return cluster_stop(test_run_all());
}
