/* Both parsers read leniently, then write what they read and compare. So they accept exactly what
 * the writers write. */
#include "format.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

/* 32-bit FNV-1a. It guards against slips and rot, not against a forger. */
static uint32_t checksum(const char *text)
{
    uint32_t sum = 2166136261U;
    for (; *text; text++)
        sum = (sum ^ (unsigned char)*text) * 16777619U;
    return sum;
}

static char *write_text(char *end, const char *name, const char *text, size_t size)
{
    end += sprintf(end, " %s=", name);
    for (size_t i = 0; i + 1 < size && text[i]; i++) {
        unsigned char byte = (unsigned char)text[i];
        bool plain = byte > ' ' && byte < 0x7f && byte != '%';
        end += sprintf(end, plain ? "%c" : "%%%02X", byte);
    }
    return end;
}

void sleet_etcd_write_value(const sleet_node *node, etcd_key_kind kind, char value[ETCD_VALUE_SIZE])
{
    _Static_assert(ETCD_VALUE_SIZE > 3 * (sizeof node->host + sizeof node->label) + 160, "it fits");
    _Static_assert(sizeof node->share <= sizeof node->host + sizeof node->label, "so does this");
    char *end = value + sprintf(value, "version=1");
    if (kind == ETCD_MARK)
        end += sprintf(end, " mark=%" PRId64, node->mark_ms);
    if (kind == ETCD_SHARE) {
        end = write_text(end, "share", node->share, sizeof node->share);
    } else if (kind == ETCD_CLAIM || node->state == SLEET_NODE_RESERVED) {
        end += sprintf(end, " since=%" PRId64 " pid=%" PRId64, node->since_ms, node->pid);
        end = write_text(end, "host", node->host, sizeof node->host);
        end = write_text(end, "label", node->label, sizeof node->label);
    }
    sprintf(end, " check=%08" PRIx32, checksum(value));
}

void sleet_etcd_write_nonce(int64_t nonce, char value[ETCD_VALUE_SIZE])
{
    snprintf(value, ETCD_VALUE_SIZE, "version=1 nonce=%" PRId64, nonce);
}

/* What follows `label`, or "". Text fields hold no space, so none can pose as another field. */
static const char *field(const char *value, const char *label)
{
    const char *found = strstr(value, label);
    return found ? found + strlen(label) : "";
}

static void read_text(const char *from, char *text, size_t size)
{
    for (size_t i = 0; i + 1 < size && *from && *from != ' '; i++) {
        if (from[0] == '%' && from[1] && from[2]) {
            text[i] = (char)strtol((char[]){from[1], from[2], '\0'}, NULL, 16);
            from += 3;
        } else {
            text[i] = *from++;
        }
    }
}

bool sleet_etcd_parse_value(const char *value, etcd_key_kind kind, sleet_node *node)
{
    *node = (sleet_node){
        .state = *field(value, " since=") ? SLEET_NODE_RESERVED : SLEET_NODE_FREE,
        .mark_ms = strtoll(field(value, " mark="), NULL, 10),
        .since_ms = strtoll(field(value, " since="), NULL, 10),
        .pid = strtoll(field(value, " pid="), NULL, 10),
    };
    if (kind == ETCD_CLAIM)
        node->state = SLEET_NODE_HELD;
    read_text(field(value, " host="), node->host, sizeof node->host);
    read_text(field(value, " label="), node->label, sizeof node->label);
    read_text(field(value, " share="), node->share, sizeof node->share);

    char written[ETCD_VALUE_SIZE];
    sleet_etcd_write_value(node, kind, written);
    return node->mark_ms >= 0 && strcmp(value, written) == 0;
}
