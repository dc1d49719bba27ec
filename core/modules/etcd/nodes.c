#include "nodes.h"

#include "base/common.h"

typedef struct {
    sleet_node node;
    int64_t lease;
    int64_t mark_revision;
} etcd_node;

/* A machine ID's keys are neighbours, but may come on two pages. */
typedef struct {
    const char *prefix;
    int era;
    void (*visit)(const etcd_node *node, void *context);
    void *context;
    bool has_pending;
    etcd_node pending;
    /* Only the first machine ID of a shared claim has a share key. The rest have its lease. */
    int64_t shared_lease;
    sleet_node shared;
} node_reader;

void sleet_etcd_key_of(const etcd_client *client, const sleet_claim *claim, int64_t index,
                       etcd_key_kind kind, char key[ETCD_KEY_SIZE])
{
    sleet_etcd_node_key(client->prefix, claim->era, claim->first.datacenter,
                        claim->first.machine + index, kind, key);
}

static void flush(node_reader *reader)
{
    sleet_node *node = &reader->pending.node;
    if (node->state == SLEET_NODE_HELD && reader->pending.lease == reader->shared_lease)
        memcpy(node->share, reader->shared.share, sizeof node->share);
    if (reader->has_pending)
        reader->visit(&reader->pending, reader->context);
    reader->has_pending = false;
}

_Static_assert(SLEET_NODE_FREE < SLEET_NODE_HELD && SLEET_NODE_HELD < SLEET_NODE_RESERVED &&
                   SLEET_NODE_RESERVED < SLEET_NODE_DAMAGED,
               "the states are in order of how badly they stand in a claim's way");

static void read_entry(const etcd_entry *entry, void *context)
{
    node_reader *reader = context;
    int64_t datacenter, machine;
    etcd_key_kind kind;
    if (!sleet_etcd_parse_key(entry->key, reader->prefix, reader->era, &datacenter, &machine,
                              &kind) ||
        kind == ETCD_BACKFILL)
        return;
    if (kind == ETCD_SHARE) {
        if (reader->has_pending && reader->pending.lease == entry->lease &&
            sleet_etcd_parse_value(entry->value, kind, &reader->shared))
            reader->shared_lease = entry->lease;
        return;
    }

    sleet_node *node = &reader->pending.node;
    if (node->datacenter != datacenter || node->machine != machine)
        flush(reader);
    if (!reader->has_pending)
        reader->pending = (etcd_node){0};
    reader->has_pending = true;

    sleet_node part;
    if (!sleet_etcd_parse_value(entry->value, kind, &part))
        part = (sleet_node){.state = SLEET_NODE_DAMAGED};
    int64_t mark_ms = sleet_max(node->mark_ms, part.mark_ms);
    if (part.state > node->state)
        *node = part;
    node->datacenter = datacenter;
    node->machine = machine;
    node->mark_ms = mark_ms;
    if (kind == ETCD_CLAIM)
        reader->pending.lease = entry->lease;
    else
        reader->pending.mark_revision = entry->revision;
}

static int read_nodes(etcd_client *client, const etcd_span *span, node_reader *reader,
                      int64_t *revision, sleet_error *error)
{
    reader->prefix = client->prefix;
    int status = sleet_etcd_scan(client, span, read_entry, reader, revision, error);
    if (status == 0)
        flush(reader);
    return status;
}

typedef struct {
    sleet_node_visitor *visit;
    void *context;
} listing;

static void list_node(const etcd_node *node, void *context)
{
    const listing *caller = context;
    caller->visit(&node->node, caller->context);
}

int sleet_etcd_list_nodes(etcd_client *client, int era, sleet_node_visitor *visit, void *context,
                          sleet_error *error)
{
    etcd_span span = sleet_etcd_era_span(client->prefix, era);
    node_reader reader = {.era = era, .visit = list_node, .context = &(listing){visit, context}};
    int64_t revision;
    return read_nodes(client, &span, &reader, &revision, error);
}

typedef struct {
    etcd_survey *survey;
    int64_t first_machine;
    int64_t lease;
} surveying;

static void survey_node(const etcd_node *found, void *context)
{
    const surveying *task = context;
    etcd_survey *survey = task->survey;
    const sleet_node *node = &found->node;
    survey->highest_mark_ms = sleet_max(survey->highest_mark_ms, node->mark_ms);
    if (node->machine == task->first_machine)
        survey->first_mark_revision = found->mark_revision;
    if (node->state == SLEET_NODE_HELD && task->lease && found->lease == task->lease) {
        survey->ours++;
    } else if (node->state > survey->obstacle.state) {
        survey->obstacle = *node;
        survey->obstacle_lease = found->lease;
    }
}

int sleet_etcd_survey(etcd_client *client, const sleet_claim *claim, int64_t lease,
                      etcd_survey *survey, sleet_error *error)
{
    *survey = (etcd_survey){
        .span = sleet_etcd_node_span(client->prefix, claim->era, claim->first.datacenter,
                                     claim->first.machine, claim->machines),
    };
    surveying task = {survey, claim->first.machine, lease};
    node_reader reader = {.era = claim->era, .visit = survey_node, .context = &task};
    return read_nodes(client, &survey->span, &reader, &survey->revision, error);
}
