#include "keys.h"

#include <string.h>

#include "base/common.h"
#include "base/error.h"
#include "modules/common/fields.h"
#include "wire.h"

enum { PAGE_KEYS = 400 };

static int64_t revision_of(const json_t *body)
{
    return sleet_etcd_read_number(json_object_get(body, "header"), "revision");
}

static int malformed(sleet_error *error)
{
    return sleet_fail(error, SLEET_EIO, "etcd sent a malformed reply");
}

/* Returns 0 after the last page. Otherwise moves `rest` past this one, and returns SLEET_EAGAIN. */
static int visit_page(const json_t *body, etcd_span *rest, etcd_entry_visitor *visit, void *context,
                      sleet_error *error)
{
    const json_t *page = json_object_get(body, "kvs");
    size_t size = json_array_size(page);
    bool more = json_is_true(json_object_get(body, "more"));
    if (revision_of(body) <= 0 || (!more && sleet_etcd_read_number(body, "count") != (int64_t)size))
        return malformed(error);

    bool advanced = false;
    for (size_t i = 0; i < size; i++) {
        const json_t *item = json_array_get(page, i);
        etcd_entry entry;
        entry.revision = sleet_etcd_read_number(item, "mod_revision");
        entry.lease = sleet_etcd_read_number(item, "lease");
        if (entry.revision <= 0)
            return malformed(error);
        if (!sleet_etcd_read_bytes(item, "key", entry.key, sizeof entry.key - 1))
            *entry.key = '\0';
        if (!sleet_etcd_read_bytes(item, "value", entry.value, sizeof entry.value))
            *entry.value = '\0';
        visit(&entry, context);

        /* The next key that is text: none of ours lies between. */
        if (strcmp(entry.key, rest->first) >= 0) {
            memcpy(stpcpy(rest->first, entry.key), "\1", sizeof "\1");
            advanced = true;
        }
    }
    if (!more)
        return 0;
    return advanced ? SLEET_EAGAIN : malformed(error);
}

int sleet_etcd_scan(etcd_client *client, const etcd_span *span, etcd_entry_visitor *visit,
                    void *context, int64_t *revision, sleet_error *error)
{
    etcd_span rest = *span;
    int status = SLEET_EAGAIN;
    for (bool first = true; status == SLEET_EAGAIN; first = false) {
        json_t *request =
            json_pack("{s:o,s:o,s:o}", "key", sleet_etcd_bytes(rest.first), "range_end",
                      sleet_etcd_bytes(rest.end), "limit", sleet_etcd_number(PAGE_KEYS));
        json_t *body;
        status = sleet_etcd_call(client, "kv/range", request, NULL, &body, error);
        if (status != 0)
            return status;
        if (first)
            *revision = revision_of(body);
        status = visit_page(body, &rest, visit, context, error);
        json_decref(body);
    }
    return status;
}

static void keep_entry(const etcd_entry *entry, void *kept)
{
    *(etcd_entry *)kept = *entry;
}

int sleet_etcd_get(etcd_client *client, const char *key, etcd_entry *entry, sleet_error *error)
{
    etcd_span span = {0};
    snprintf(span.first, sizeof span.first, "%s", key);
    *entry = (etcd_entry){0};
    int64_t revision;
    return sleet_etcd_scan(client, &span, keep_entry, entry, &revision, error);
}

/* A transaction that has lost a condition must never be sent. */
static void add(etcd_transaction *transaction, json_t **list, json_t *item)
{
    if (!*list)
        *list = json_array();
    if (json_array_append_new(*list, item) != 0)
        transaction->out_of_memory = true;
}

void sleet_etcd_if_revision(etcd_transaction *transaction, const char *key, int64_t revision)
{
    add(transaction, &transaction->conditions,
        json_pack("{s:o,s:s,s:s,s:o}", "key", sleet_etcd_bytes(key), "target", "MOD", "result",
                  "EQUAL", "mod_revision", sleet_etcd_number(revision)));
}

void sleet_etcd_if_lease(etcd_transaction *transaction, const char *key, int64_t lease)
{
    add(transaction, &transaction->conditions,
        json_pack("{s:o,s:s,s:s,s:o}", "key", sleet_etcd_bytes(key), "target", "LEASE", "result",
                  "EQUAL", "lease", sleet_etcd_number(lease)));
}

void sleet_etcd_if_unchanged(etcd_transaction *transaction, const etcd_span *span, int64_t revision)
{
    add(transaction, &transaction->conditions,
        json_pack("{s:o,s:o,s:s,s:s,s:o}", "key", sleet_etcd_bytes(span->first), "range_end",
                  sleet_etcd_bytes(span->end), "target", "MOD", "result", "LESS", "mod_revision",
                  sleet_etcd_number(revision + (revision < INT64_MAX))));
}

void sleet_etcd_put(etcd_transaction *transaction, const char *key, const char *value,
                    int64_t lease)
{
    add(transaction, &transaction->writes,
        json_pack("{s:{s:o,s:o,s:o}}", "request_put", "key", sleet_etcd_bytes(key), "value",
                  sleet_etcd_bytes(value), "lease", sleet_etcd_number(lease)));
}

int sleet_etcd_commit(etcd_client *client, etcd_transaction *transaction, int64_t *revision,
                      sleet_error *error)
{
    uint64_t unheard = client->http.unheard;
    json_t *request = transaction->out_of_memory
                          ? NULL
                          : json_pack("{s:O,s:O*}", "compare", transaction->conditions, "success",
                                      transaction->writes);
    json_decref(transaction->conditions);
    json_decref(transaction->writes);

    json_t *body = NULL;
    int status = sleet_etcd_call(client, "kv/txn", request, "lease not found", &body, error);
    bool succeeded = json_is_true(json_object_get(body, "succeeded"));
    if (succeeded)
        *revision = revision_of(body);
    json_decref(body);
    return status < 0 || succeeded ? status : sleet_http_conflict(&client->http, unheard);
}

/* ---- Reading machine IDs: each is a claim key, a mark key, or both --------------------------- */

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
