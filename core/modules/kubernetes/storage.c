/* registry/storage.h on Kubernetes: a Lease for each machine ID, and one for the header. The record
 * is all that sleet reads; the spec is for people. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "api.h"
#include "base/common.h"
#include "base/error.h"
#include "lease.h"
#include "modules/common/fields.h"

/* ---- Whether the account has its rights, and whether a Lease is about to vanish -------------- */

/* Every account may ask this about itself. It stores nothing. */
static int ask_permission(kube_api *api, const char *verb, bool *allowed, sleet_error *error)
{
    json_t *question =
        json_pack("{s:{s:{s:s,s:s,s:s,s:s}}}", "spec", "resourceAttributes", "namespace",
                  api->space, "verb", verb, "group", "coordination.k8s.io", "resource", "leases");
    json_t *answer = NULL;
    int status =
        question
            ? sleet_kube_call(api, "POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
                              question, "SelfSubjectAccessReview", &answer, error)
            : sleet_fail(error, SLEET_EIO, "out of memory");
    *allowed = json_is_true(json_object_get(json_object_get(answer, "status"), "allowed"));
    json_decref(question);
    json_decref(answer);
    return status;
}

static int check_permissions(kube_api *api, bool *has_all, sleet_finding_visitor *visit,
                             void *context, sleet_error *error)
{
    static const char *const verbs[] = {"get", "list", "create", "update"};
    char missing[32] = "", *end = missing;
    for (size_t i = 0; i < SLEET_COUNT(verbs); i++) {
        bool allowed;
        int status = ask_permission(api, verbs[i], &allowed, error);
        if (status != 0)
            return status;
        if (!allowed)
            end += sprintf(end, "%s%s", *missing ? ", " : "", verbs[i]);
    }
    *has_all = !*missing;
    if (*has_all)
        return 0;
    char text[192], remedy[384];
    snprintf(text, sizeof text, "this account may not %s leases in the namespace %s", missing,
             api->space);
    snprintf(remedy, sizeof remedy,
             KUBE_ROLE_FORMAT "; kubectl -n %s create rolebinding sleet --role=sleet "
                              "--serviceaccount=NAMESPACE:ACCOUNT",
             api->space, api->space);
    visit(&(sleet_registry_finding){1, text, remedy}, context);
    return 0;
}

static int check_deletions(kube_api *api, sleet_finding_visitor *visit, void *context,
                           sleet_error *error)
{
    json_t *objects;
    int status = sleet_kube_list(api, &objects, error);
    size_t count = 0;
    const char *name = "";
    for (size_t i = 0; status == 0 && i < json_array_size(objects); i++) {
        const json_t *object = json_array_get(objects, i);
        if (*sleet_kube_metadata(object, "deletionTimestamp") && count++ == 0)
            name = sleet_kube_metadata(object, "name");
    }
    char text[256];
    snprintf(text, sizeof text,
             "Leases that were deleted, and that only their finalizer keeps: %zu, such as %.127s",
             count, name);
    if (count)
        visit(&(sleet_registry_finding){0, text,
                                        "they work as before; take a finalizer off only once "
                                        "nobody holds the Lease and its mark is long past"},
              context);
    json_decref(objects);
    return status;
}

static int sleet_kube_check(kube_api *api, sleet_finding_visitor *visit, void *context,
                            sleet_error *error)
{
    bool has_all;
    int status = check_permissions(api, &has_all, visit, context, error);
    return status == 0 && has_all ? check_deletions(api, visit, context, error) : status;
}

/* ---- The storage ----------------------------------------------------------------------------- */

struct sleet_storage {
    kube_api api;
};

static void close_storage(sleet_storage *storage)
{
    sleet_kube_close_api(&storage->api);
    free(storage);
}

static int open_storage(const sleet_store_settings *settings, sleet_storage **opened,
                        sleet_error *error)
{
    sleet_storage *storage = calloc(1, sizeof *storage);
    if (!storage)
        return sleet_fail(error, SLEET_EIO, "out of memory");
    int status = sleet_kube_open_api(settings, &storage->api, error);
    if (status == 0)
        *opened = storage;
    else
        close_storage(storage);
    return status;
}

static void abandon(sleet_storage *storage)
{
    sleet_http_abandon(&storage->api.http);
}

static void allow(sleet_storage *storage, sleet_time_limit limit)
{
    sleet_http_allow(&storage->api.http, limit);
}

/* With no node, the header's. A registry's name holds no dot, so no two registries have a Lease's
 * name in common. */
static void name_lease(const kube_api *api, int era, const sleet_node *node,
                       char name[KUBE_NAME_SIZE])
{
    if (node)
        snprintf(name, KUBE_NAME_SIZE, "%s.%d.%" PRId64 ".%" PRId64, api->name, era,
                 node->datacenter, node->machine);
    else
        snprintf(name, KUBE_NAME_SIZE, "%s.charter", api->name);
}

/* False for a name that name_lease does not write with this era. */
static bool parse_name(const kube_api *api, int era, const char *name, sleet_node *node)
{
    char written[KUBE_NAME_SIZE], *end = strchr(name, '.');
    end = end ? strchr(end + 1, '.') : NULL;
    if (!end)
        return false;
    node->datacenter = strtoll(end + 1, &end, 10);
    node->machine = strtoll(end + (*end == '.'), NULL, 10);
    name_lease(api, era, node, written);
    return node->datacenter >= 0 && node->machine >= 0 && strcmp(name, written) == 0;
}

static void read_record(const json_t *object, sleet_record *record)
{
    record->version = sleet_kube_version(object);
    sleet_read_record(sleet_kube_record_text(object), record);
}

static int get_header(kube_api *api, sleet_header *header, sleet_error *error)
{
    char name[KUBE_NAME_SIZE];
    name_lease(api, 0, NULL, name);
    const json_t *object;
    int status = sleet_kube_fetch(api, name, &object, error);
    header->version = sleet_kube_version(object);
    if (status != 0 || !object || sleet_read_header(sleet_kube_record_text(object), header))
        return status;
    return sleet_fail(error, SLEET_EIO, "the Lease %s is damaged, or from a newer version of sleet",
                      name);
}

static int get(sleet_storage *storage, sleet_batch *batch, sleet_error *error)
{
    kube_api *api = &storage->api;
    int status = batch->header ? get_header(api, batch->header, error) : 0;
    for (size_t i = 0; status == 0 && i < batch->count; i++) {
        char name[KUBE_NAME_SIZE];
        name_lease(api, batch->era, &batch->records[i].node, name);
        const json_t *object;
        status = sleet_kube_fetch(api, name, &object, error);
        if (object)
            read_record(object, &batch->records[i]);
    }
    batch->now_ms = sleet_kube_now_ms(api);
    return status;
}

static int list(sleet_storage *storage, sleet_batch *batch, sleet_record_visitor *visit,
                void *context, sleet_error *error)
{
    kube_api *api = &storage->api;
    json_t *objects;
    int status = sleet_kube_list(api, &objects, error);
    for (size_t i = 0; status == 0 && i < json_array_size(objects); i++) {
        const json_t *object = json_array_get(objects, i);
        sleet_record record;
        if (!parse_name(api, batch->era, sleet_kube_metadata(object, "name"), &record.node))
            continue;
        read_record(object, &record);
        visit(&record, context);
    }
    json_decref(objects);
    batch->now_ms = sleet_kube_now_ms(api);
    return status;
}

/* The API takes no other number of decimals than six. */
static json_t *micro_time(kube_api *api, int64_t unix_ms)
{
    struct tm parts;
    char text[64];
    sleet_guard_enter(&api->http.guard); /* these take the time zone's lock */
    bool is_known =
        gmtime_r(&(time_t){unix_ms / 1000}, &parts) && strftime(text, sizeof text, "%FT%T", &parts);
    sleet_guard_leave(&api->http.guard);
    return is_known ? json_sprintf("%s.%03d000Z", text, (int)(unix_ms % 1000)) : NULL;
}

static json_t *make_spec(kube_api *api, const sleet_record *record)
{
    const sleet_node *node = &record->node;
    if (node->state != SLEET_NODE_HELD)
        return node->state == SLEET_NODE_FREE ? json_object()
                                              : json_pack("{s:s}", "holderIdentity", "reserved");
    char holder[3 * sizeof node->host + 24];
    sprintf(sleet_write_escaped(holder, node->host, sizeof node->host), "_%" PRId64, node->pid);
    int64_t now_ms = sleet_kube_now_ms(api);
    int64_t seconds = sleet_max((record->until_ms - now_ms + 500) / 1000, 1);
    return json_pack("{s:s,s:I,s:o}", "holderIdentity", holder, "leaseDurationSeconds",
                     (json_int_t)seconds, "renewTime", micro_time(api, now_ms));
}

static int put_header(kube_api *api, sleet_header *header, sleet_error *error)
{
    char name[KUBE_NAME_SIZE], text[SLEET_HEADER_TEXT_SIZE];
    name_lease(api, 0, NULL, name);
    sleet_write_header(header, text);
    return sleet_kube_put(api, name, text, json_object(), &header->version, error);
}

static int put_record(kube_api *api, int era, sleet_record *record, sleet_error *error)
{
    char name[KUBE_NAME_SIZE], text[SLEET_RECORD_TEXT_SIZE];
    name_lease(api, era, &record->node, name);
    sleet_write_record(record, text);
    return sleet_kube_put(api, name, text, make_spec(api, record), &record->version, error);
}

static int swap(sleet_storage *storage, const sleet_batch *before, sleet_batch *after,
                sleet_error *error)
{
    int status;
    if (after->header) {
        after->header->version = before->header->version;
        status = put_header(&storage->api, after->header, error);
    } else {
        after->records->version = before->records->version;
        status = put_record(&storage->api, after->era, after->records, error);
    }
    after->now_ms = sleet_kube_now_ms(&storage->api);
    return status;
}

static int identify(sleet_storage *storage, char identity[SLEET_IDENTITY_SIZE], sleet_error *error)
{
    kube_api *api = &storage->api;
    char name[KUBE_NAME_SIZE];
    name_lease(api, 0, NULL, name);
    const json_t *object;
    int status;
    while ((status = sleet_kube_fetch(api, name, &object, error)) == 0 && !object)
        if (put_header(api, &(sleet_header){0}, error) < 0)
            return SLEET_EIO;
    snprintf(identity, SLEET_IDENTITY_SIZE, "kubernetes %s", sleet_kube_metadata(object, "uid"));
    return status;
}

static int check(sleet_storage *storage, int era, sleet_finding_visitor *visit, void *context,
                 sleet_error *error)
{
    (void)era;
    return sleet_kube_check(&storage->api, visit, context, error);
}

__attribute__((visibility("default"))) const sleet_storage_operations sleet_kubernetes_store_4 = {
    .name = "Kubernetes",
    .swaps_singly = true,
    .machines_max = 127,       /* an extension writes them one after another, in half a window */
    .shortest_lease_ms = 3000, /* two hosts' readings of the server's clock may be 2 s apart */
    .open = open_storage,
    .close = close_storage,
    .abandon = abandon,
    .allow = allow,
    .get = get,
    .list = list,
    .swap = swap,
    .identify = identify,
    .check = check,
};
