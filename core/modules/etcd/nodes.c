#include "nodes.h"

#include "base/common.h"
#include "modules/common/fields.h"

/* A machine ID's keys are neighbours, but may come on two pages. */
typedef struct {
    const char *prefix;
    int era;
    sleet_record_visitor *visit;
    void *context;
    const int64_t *revision;
    bool has_pending;
    sleet_record pending;
    /* Only the first machine ID of a shared claim has a share key. The rest have its lease. */
    int64_t shared_lease;
    sleet_node shared;
} node_reader;

static void flush(node_reader *reader)
{
    sleet_record *record = &reader->pending;
    record->until_ms = INT64_MAX;
    record->version = *reader->revision;
    if (record->node.state == SLEET_NODE_HELD && record->nonce == reader->shared_lease)
        memcpy(record->node.share, reader->shared.share, sizeof record->node.share);
    if (reader->has_pending)
        reader->visit(record, reader->context);
    reader->has_pending = false;
    *record = (sleet_record){0};
}

_Static_assert(SLEET_NODE_FREE < SLEET_NODE_HELD && SLEET_NODE_HELD < SLEET_NODE_RESERVED &&
                   SLEET_NODE_RESERVED < SLEET_NODE_DAMAGED,
               "the states are in order of how badly they stand in a claim's way");

/* The keys come in the order backfill, claim, mark, share. */
static void read_entry(const etcd_entry *entry, void *context)
{
    node_reader *reader = context;
    sleet_record *record = &reader->pending;
    int64_t datacenter, machine;
    etcd_key_kind kind;
    if (!sleet_etcd_parse_key(entry->key, reader->prefix, reader->era, &datacenter, &machine,
                              &kind))
        return;
    if (record->node.datacenter != datacenter || record->node.machine != machine)
        flush(reader);

    sleet_node part = {0};
    if (kind == ETCD_BACKFILL) {
        record->nonce = sleet_read_number(entry->value, " nonce=");
    } else if (kind == ETCD_SHARE) {
        if (record->nonce == entry->lease &&
            sleet_etcd_parse_value(entry->value, kind, &reader->shared))
            reader->shared_lease = entry->lease;
    } else {
        reader->has_pending = true;
        record->nonce = kind == ETCD_CLAIM ? entry->lease : record->nonce;
        if (!sleet_etcd_parse_value(entry->value, kind, &part))
            part = (sleet_node){.state = SLEET_NODE_DAMAGED};
    }
    int64_t mark_ms = sleet_max(record->node.mark_ms, part.mark_ms);
    if (part.state > record->node.state)
        record->node = part;
    record->node.datacenter = datacenter;
    record->node.machine = machine;
    record->node.mark_ms = mark_ms;
}

int sleet_etcd_read_nodes(etcd_client *client, int era, const etcd_span *span,
                          sleet_record_visitor *visit, void *context, int64_t *revision,
                          sleet_error *error)
{
    node_reader reader = {client->prefix, era, visit, context, .revision = revision};
    int status = sleet_etcd_scan(client, span, read_entry, &reader, revision, error);
    if (status == 0)
        flush(&reader);
    return status;
}
