#include "format.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "modules/common/fields.h"

/* A registry's name holds no dot, so no two registries have a Lease's name in common. */
#define ERA_FORMAT "%s.%d."

static const char *const state_fields[] = {[SLEET_NODE_FREE] = " state=free",
                                           [SLEET_NODE_HELD] = " state=held",
                                           [SLEET_NODE_RESERVED] = " state=reserved"};

void sleet_kube_layout_history_name(const char *registry, char name[KUBE_NAME_SIZE])
{
    snprintf(name, KUBE_NAME_SIZE, "%s.charter", registry);
}

void sleet_kube_node_name(const char *registry, int era, int64_t datacenter, int64_t machine,
                          char name[KUBE_NAME_SIZE])
{
    snprintf(name, KUBE_NAME_SIZE, ERA_FORMAT "%" PRId64 ".%" PRId64, registry, era, datacenter,
             machine);
}

bool sleet_kube_parse_name(const char *name, const char *registry, int era, sleet_node *node)
{
    char written[KUBE_NAME_SIZE];
    size_t start = (size_t)snprintf(written, sizeof written, ERA_FORMAT, registry, era);
    if (strncmp(name, written, start) != 0)
        return false;
    char *end;
    node->datacenter = strtoll(name + start, &end, 10);
    node->machine = strtoll(end + (*end == '.'), NULL, 10);
    sleet_kube_node_name(registry, era, node->datacenter, node->machine, written);
    return node->datacenter >= 0 && node->machine >= 0 && strcmp(name, written) == 0;
}

void sleet_kube_write_record(const kube_record *record, char text[KUBE_RECORD_SIZE])
{
    const sleet_node *node = &record->node;
    char *end = text + sprintf(text, "version=1%s mark=%" PRId64 " nonce=%" PRId64,
                               state_fields[node->state], node->mark_ms, record->nonce);
    if (node->state != SLEET_NODE_FREE)
        end = sleet_write_holder(end, node);
    if (node->state == SLEET_NODE_HELD) {
        end = sleet_write_text(end, " share=", node->share, sizeof node->share);
        sprintf(end, " until=%" PRId64, record->until_ms);
    }
    sleet_write_check(text);
}

bool sleet_kube_parse_record(const char *text, kube_record *record)
{
    *record = (kube_record){.node.mark_ms = sleet_read_number(text, " mark="),
                            .nonce = sleet_read_number(text, " nonce="),
                            .until_ms = sleet_read_number(text, " until=")};
    sleet_node *node = &record->node;
    while (node->state < SLEET_NODE_RESERVED && !strstr(text, state_fields[node->state]))
        node->state++;
    sleet_read_holder(text, node);
    sleet_read_text(text, " share=", node->share, sizeof node->share);

    char written[KUBE_RECORD_SIZE];
    sleet_kube_write_record(record, written);
    return node->mark_ms >= 0 && strcmp(text, written) == 0;
}

void sleet_kube_write_layout_history(const char *history, char text[KUBE_RECORD_SIZE])
{
    sleet_write_text(text, "version=1 charter=", history, SLEET_LAYOUT_HISTORY_SIZE);
    sleet_write_check(text);
}

bool sleet_kube_parse_layout_history(const char *text, char history[SLEET_LAYOUT_HISTORY_SIZE])
{
    memset(history, 0, SLEET_LAYOUT_HISTORY_SIZE);
    sleet_read_text(text, " charter=", history, SLEET_LAYOUT_HISTORY_SIZE);
    char written[KUBE_RECORD_SIZE];
    sleet_kube_write_layout_history(history, written);
    return strcmp(text, written) == 0;
}
