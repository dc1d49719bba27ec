#include "nodes.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "modules/common/fields.h"

/* Keeps the record's datacenter and machine. */
static void read_record(const json_t *object, kube_record *record)
{
    kube_record found = {0};
    if (object && !sleet_kube_parse_record(sleet_kube_record_text(object), &found))
        found = (kube_record){.node.state = SLEET_NODE_DAMAGED};
    found.node.datacenter = record->node.datacenter;
    found.node.machine = record->node.machine;
    *record = found;
}

int sleet_kube_fetch_node(kube_api *api, kube_node *node, sleet_error *error)
{
    int status = sleet_kube_fetch(api, &node->lease, error);
    read_record(node->lease.object, &node->record);
    return status;
}

int sleet_kube_find_node(kube_api *api, int era, int64_t datacenter, int64_t machine,
                         kube_node *node, sleet_error *error)
{
    *node = (kube_node){.record.node = {.datacenter = datacenter, .machine = machine}};
    sleet_kube_node_name(api->name, era, datacenter, machine, node->lease.name);
    return sleet_kube_fetch_node(api, node, error);
}

/* The API takes no other number of decimals than six. */
static json_t *micro_time(int64_t unix_ms)
{
    struct tm parts;
    char text[64];
    if (!gmtime_r(&(time_t){unix_ms / 1000}, &parts) ||
        !strftime(text, sizeof text, "%FT%T", &parts))
        return NULL;
    return json_sprintf("%s.%03d000Z", text, (int)(unix_ms % 1000));
}

static json_t *make_spec(const sleet_node *node, int64_t now_ms, int64_t seconds)
{
    if (node->state != SLEET_NODE_HELD)
        return node->state == SLEET_NODE_FREE ? json_object()
                                              : json_pack("{s:s}", "holderIdentity", "reserved");
    char holder[3 * sizeof node->host + 24];
    sprintf(sleet_write_escaped(holder, node->host, sizeof node->host), "_%" PRId64, node->pid);
    return json_pack("{s:s,s:I,s:o}", "holderIdentity", holder, "leaseDurationSeconds",
                     (json_int_t)seconds, "renewTime", micro_time(now_ms));
}

int sleet_kube_put_node(kube_api *api, kube_node *node, kube_record record, int64_t seconds,
                        sleet_error *error)
{
    int64_t now_ms = sleet_kube_now_ms(api);
    record.until_ms = now_ms + seconds * 1000;
    char text[KUBE_RECORD_SIZE];
    sleet_kube_write_record(&record, text);
    sleet_guard_enter(&api->http.guard); /* gmtime_r takes the time zone's lock */
    json_t *spec = make_spec(&record.node, now_ms, seconds);
    sleet_guard_leave(&api->http.guard);
    int status = sleet_kube_put(api, &node->lease, text, spec, error);
    read_record(node->lease.object, &node->record);
    return status;
}

sleet_node sleet_kube_standing(const kube_api *api, const kube_record *record)
{
    const sleet_node *node = &record->node;
    if (node->state != SLEET_NODE_HELD || sleet_kube_now_ms(api) < record->until_ms)
        return *node;
    return (sleet_node){node->datacenter, node->machine, SLEET_NODE_FREE, .mark_ms = node->mark_ms};
}

int sleet_kube_list_nodes(kube_api *api, int era, sleet_node_visitor *visit, void *context,
                          sleet_error *error)
{
    json_t *objects;
    int status = sleet_kube_list(api, &objects, error);
    for (size_t i = 0; status == 0 && i < json_array_size(objects); i++) {
        const json_t *object = json_array_get(objects, i);
        kube_record record;
        if (!sleet_kube_parse_name(sleet_kube_metadata(object, "name"), api->name, era,
                                   &record.node))
            continue;
        read_record(object, &record);
        sleet_node node = sleet_kube_standing(api, &record);
        visit(&node, context);
    }
    json_decref(objects);
    return status;
}
