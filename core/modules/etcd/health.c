#include "health.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/common.h"
#include "keys.h"
#include "wire.h"

enum {
    MARK_BYTES = 140, /* that etcd keeps of each write until it is compacted */
    WRITES_PER_WINDOW = 4,
    SHORT_HISTORY = 1000 /* revisions; an idle etcd with fewer may be just too young to compact */
};

#define DAY_NS (86400 * SLEET_SECOND_NS)
#define MIB (INT64_C(1) << 20)

typedef struct {
    int64_t size;
    int64_t size_in_use;
    int64_t quota;
    int64_t revision;
    bool out_of_space;
    bool corrupt;
    int64_t held; /* machine IDs */
} etcd_health;

static void count_held(const sleet_record *record, void *health)
{
    ((etcd_health *)health)->held += record->node.state == SLEET_NODE_HELD;
}

static int read_status(etcd_client *client, etcd_health *health, sleet_error *error)
{
    json_t *body;
    int status = sleet_etcd_call(client, "maintenance/status", json_object(), "permission denied",
                                 &body, error);
    if (status != 0)
        return status;
    health->size = sleet_etcd_read_number(body, "dbSize");
    health->size_in_use = sleet_etcd_read_number(body, "dbSizeInUse");
    health->revision = sleet_etcd_read_number(json_object_get(body, "header"), "revision");
    const json_t *alarms = json_object_get(body, "errors");
    for (size_t i = 0; i < json_array_size(alarms); i++) {
        const char *alarm = json_string_value(json_array_get(alarms, i));
        health->out_of_space |= alarm && strstr(alarm, "NOSPACE");
        health->corrupt |= alarm && strstr(alarm, "CORRUPT");
    }
    json_decref(body);
    return 0;
}

/* Before etcd 3.6, only the metrics tell. */
static int64_t read_quota(etcd_client *client)
{
    double quota = sleet_etcd_read_metric(client, "etcd_server_quota_backend_bytes");
    return quota >= 1 && quota < 1e18 ? (int64_t)quota : 2048 * MIB; /* etcd's default */
}

/* ETCD_EXPECTED_REFUSAL if that revision has been compacted. */
static int read_at(etcd_client *client, int64_t revision, sleet_error *error)
{
    char key[ETCD_KEY_SIZE];
    sleet_etcd_registry_key(client->prefix, "charter", key);
    json_t *request = json_pack("{s:o,s:o}", "key", sleet_etcd_bytes(key), "revision",
                                sleet_etcd_number(revision));
    return sleet_etcd_call(client, "kv/range", request, "has been compacted", NULL, error);
}

static int check_growth(etcd_client *client, const etcd_health *health, int64_t window_ns,
                        sleet_finding_visitor *visit, void *context, sleet_error *error)
{
    if (health->held == 0 && health->revision < SHORT_HISTORY)
        return 0;
    int64_t writers = sleet_max(health->held, 1);
    int64_t daily_writes = writers * sleet_max(WRITES_PER_WINDOW * DAY_NS / window_ns, 1);
    int status = read_at(client, sleet_max(health->revision - daily_writes, 1), error);
    if (status != 0)
        return status == ETCD_EXPECTED_REFUSAL ? 0 : status;

    char text[256];
    snprintf(text, sizeof text,
             "etcd has not been compacted %s: with %" PRId64 " machine ID%s in use, it reaches its "
             "quota of %" PRId64 " MiB in about %" PRId64 " days",
             health->revision > daily_writes ? "for a day or more" : "yet", writers,
             writers == 1 ? "" : "s", health->quota / MIB,
             (health->quota - health->size_in_use) / (daily_writes * MARK_BYTES));
    visit(&(sleet_registry_finding){0, text, "run etcd with --auto-compaction-retention=1h"},
          context);
    return 0;
}

int sleet_etcd_check(etcd_client *client, int era, int64_t window_ns, sleet_finding_visitor *visit,
                     void *context, sleet_error *error)
{
    etcd_span span = sleet_etcd_era_span(client->prefix, era);
    etcd_health health = {0};
    int status =
        sleet_etcd_read_nodes(client, era, &span, count_held, &health, &health.revision, error);
    if (status == 0)
        status = read_status(client, &health, error);
    if (status == ETCD_EXPECTED_REFUSAL) {
        visit(&(sleet_registry_finding){0, "etcd does not tell this user how full it is",
                                        "see etcdctl endpoint status, as etcd's root"},
              context);
        return 0;
    }
    if (status != 0)
        return status;
    if (health.corrupt)
        visit(&(sleet_registry_finding){1, "etcd has raised its CORRUPT alarm, and refuses writes",
                                        "replace the member that etcdctl alarm list names"},
              context);

    health.quota = read_quota(client);
    if (!health.out_of_space && health.size < health.quota)
        return check_growth(client, &health, window_ns, visit, context, error);
    char text[160];
    snprintf(text, sizeof text,
             "etcd is out of space (NOSPACE) and refuses writes: %" PRId64
             " KiB, with a quota of %" PRId64 " KiB",
             health.size / 1024, health.quota / 1024);
    visit(&(sleet_registry_finding){1, text,
                                    "etcdctl compact, defrag and alarm disarm; then run etcd with "
                                    "--auto-compaction-retention=1h"},
          context);
    return 0;
}
