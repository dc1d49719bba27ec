#include "format.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "modules/common/fields.h"

/* No prefix holds an '@', so a registry under /a/b never reaches into that of /a. The numbers are
 * padded so that keys sort as machine IDs do. */
#define ERA_FORMAT "%s/@%d/"
#define NODE_FORMAT ERA_FORMAT "%010" PRId64 "/%010" PRId64 "/"

static const char *const kind_names[] = {"claim", "mark", "share", "backfill"};

void sleet_etcd_registry_key(const char *prefix, const char *name, char key[ETCD_KEY_SIZE])
{
    snprintf(key, ETCD_KEY_SIZE, "%s/@%s", prefix, name);
}

void sleet_etcd_node_key(const char *prefix, int era, int64_t datacenter, int64_t machine,
                         etcd_key_kind kind, char key[ETCD_KEY_SIZE])
{
    snprintf(key, ETCD_KEY_SIZE, NODE_FORMAT "%s", prefix, era, datacenter, machine,
             kind_names[kind]);
}

etcd_span sleet_etcd_era_span(const char *prefix, int era)
{
    etcd_span span;
    snprintf(span.first, sizeof span.first, ERA_FORMAT, prefix, era);
    snprintf(span.end, sizeof span.end, ERA_FORMAT ":", prefix, era); /* ':' follows '9' */
    return span;
}

etcd_span sleet_etcd_node_span(const char *prefix, int era, int64_t datacenter, int64_t machine,
                               int64_t machines)
{
    etcd_span span;
    snprintf(span.first, sizeof span.first, NODE_FORMAT, prefix, era, datacenter, machine);
    snprintf(span.end, sizeof span.end, NODE_FORMAT, prefix, era, datacenter, machine + machines);
    return span;
}

bool sleet_etcd_parse_key(const char *key, const char *prefix, int era, int64_t *datacenter,
                          int64_t *machine, etcd_key_kind *kind)
{
    char written[ETCD_KEY_SIZE];
    size_t start = (size_t)snprintf(written, sizeof written, ERA_FORMAT, prefix, era);
    if (strncmp(key, written, start) != 0)
        return false;
    char *end;
    *datacenter = strtoll(key + start, &end, 10);
    *machine = strtoll(end + (*end == '/'), &end, 10);
    *kind = ETCD_CLAIM;
    while (*kind < ETCD_BACKFILL && strcmp(end + (*end == '/'), kind_names[*kind]) != 0)
        ++*kind;
    sleet_etcd_node_key(prefix, era, *datacenter, *machine, *kind, written);
    return *datacenter >= 0 && *machine >= 0 && strcmp(key, written) == 0;
}

void sleet_etcd_write_value(const sleet_node *node, etcd_key_kind kind, char value[ETCD_VALUE_SIZE])
{
    _Static_assert(ETCD_VALUE_SIZE > 3 * (sizeof node->host + sizeof node->label) + 160, "it fits");
    _Static_assert(sizeof node->share <= sizeof node->host + sizeof node->label, "so does this");
    char *end = value + sprintf(value, "version=1");
    if (kind == ETCD_MARK)
        end += sprintf(end, " mark=%" PRId64, node->mark_ms);
    if (kind == ETCD_SHARE)
        sleet_write_text(end, " share=", node->share, sizeof node->share);
    else if (kind == ETCD_CLAIM || node->state == SLEET_NODE_RESERVED)
        sleet_write_holder(end, node);
    sleet_write_check(value);
}

void sleet_etcd_write_nonce(int64_t nonce, char value[ETCD_VALUE_SIZE])
{
    snprintf(value, ETCD_VALUE_SIZE, "version=1 nonce=%" PRId64, nonce);
}

bool sleet_etcd_parse_value(const char *value, etcd_key_kind kind, sleet_node *node)
{
    *node = (sleet_node){
        .state = strstr(value, " since=") ? SLEET_NODE_RESERVED : SLEET_NODE_FREE,
        .mark_ms = sleet_read_number(value, " mark="),
    };
    if (kind == ETCD_CLAIM)
        node->state = SLEET_NODE_HELD;
    sleet_read_holder(value, node);
    sleet_read_text(value, " share=", node->share, sizeof node->share);

    char written[ETCD_VALUE_SIZE];
    sleet_etcd_write_value(node, kind, written);
    return node->mark_ms >= 0 && strcmp(value, written) == 0;
}
