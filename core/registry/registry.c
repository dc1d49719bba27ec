#include "registry/registry.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/system_clock.h"
#include "ids/spell.h"
#include "registry/directory/directory.h"
#include "registry/protocol.h"

int sleet_registry_plan(sleet_registry *registry, const sleet_options *options, sleet_error *error)
{
    *registry = (sleet_registry){.options = options, .until_ms = INT64_MAX};
    int status =
        sleet_address_resolve(&registry->address, options->registry, options->layout.key, error);
    int64_t usual_ns = registry->address.scheme->window_ns;
    registry->window_ns = options->window_ns == SLEET_UNSET ? usual_ns : options->window_ns;
    return status;
}

int sleet_registry_connect(sleet_registry *registry, sleet_error *error)
{
    sleet_place place = registry->address.place;
    if (place == SLEET_AT_NONE || registry->operations)
        return 0;
    const sleet_store_operations *operations = &sleet_directory_store;
    if (place == SLEET_AT_MODULE) {
        operations = &sleet_protocol_store;
        registry->storage = sleet_scheme_storage(registry->address.scheme, error);
        if (!registry->storage)
            return SLEET_EIO;
    }

    const sleet_options *options = registry->options;
    sleet_store_settings settings = {
        .address = place == SLEET_AT_MODULE ? registry->address.secret : registry->address.text,
        .storage = registry->storage,
        .layout_key = options->layout.key,
        .private_directory = place == SLEET_AT_LOCAL,
        .window_ns = registry->window_ns,
        .options = options->of_registry,
        .segment = &registry->segment,
        .reserve_stdio_fds = sleet_reserve_stdio_fds,
        .release_stdio_fds = sleet_release_stdio_fds,
    };
    int status = operations->open(&settings, &registry->store, error);
    if (status != 0)
        return status;
    if (operations == &sleet_directory_store)
        *sleet_directory_view(registry->store) = registry->view;
    registry->operations = operations;
    return 0;
}

void sleet_registry_disconnect(sleet_registry *registry, bool forked)
{
    if (forked && registry->operations == &sleet_directory_store)
        registry->view = *sleet_directory_view(registry->store);
    else if (forked && registry->operations) /* a directory store checks that by its view */
        registry->is_unproven = true;
    if (registry->operations)
        (forked ? registry->operations->abandon : registry->operations->close)(registry->store);
    registry->operations = NULL;
}

bool sleet_registry_may_forget(const sleet_registry *registry)
{
    return registry->operations == &sleet_protocol_store && registry->storage->forgets;
}

int64_t sleet_registry_doubt_ns(const sleet_registry *registry)
{
    return sleet_registry_may_forget(registry) ? sleet_protocol_doubt_ns(registry->store) : 0;
}

int sleet_registry_require_lasting(const sleet_registry *registry, const char *what,
                                   sleet_error *error)
{
    const sleet_registry_finding *objection = sleet_address_objection(&registry->address, NULL);
    if (objection)
        return sleet_fail(error, SLEET_EINVAL, "%s: %s", objection->text, objection->remedy);
    if (!registry->storage || registry->storage->forgets != SLEET_FORGETS_EVERYTHING)
        return 0;
    return sleet_fail(error, SLEET_EINVAL,
                      "%s may lose its data at any time, and nobody could then restore a %s; that "
                      "needs another kind of registry",
                      registry->storage->name, what);
}

static int parse_history(const sleet_registry *registry, const char *text,
                         sleet_layout_history *history, sleet_error *error)
{
    sleet_error why;
    if (sleet_layout_history_read(text, history, &why) != 0)
        return sleet_fail(error, SLEET_EIO, "registry %.150s: %s", registry->address.text,
                          why.message);
    return 0;
}

int sleet_registry_read_history(sleet_registry *registry, sleet_layout_history *history,
                                char text[SLEET_LAYOUT_HISTORY_SIZE], sleet_error *error)
{
    int status = registry->operations->read_layout_history(registry->store, text, error);
    return status != 0 ? status : parse_history(registry, text, history, error);
}

static int refuse_layout(const sleet_registry *registry, const sleet_layout_history *history,
                         sleet_error *error)
{
    char theirs[128], ours[128];
    int last = history->count - (history->pending ? 2 : 1);
    sleet_layout_key_to_options(history->eras[last].layout_key, theirs, sizeof theirs);
    sleet_layout_key_to_options(registry->options->layout.key, ours, sizeof ours);
    return sleet_fail(error, SLEET_EINVAL,
                      "the registry is for %s, not %s; mixed layouts collide, see sleet migrate",
                      theirs, ours);
}

static int find_era(sleet_registry *registry, const sleet_layout_history *history,
                    sleet_error *error)
{
    int era = sleet_layout_history_find(history, registry->options->layout.key);
    if (era < 0)
        return refuse_layout(registry, history, error);
    bool is_last = era == history->count - 1;
    if (is_last && history->pending)
        return sleet_fail(error, SLEET_EBUSY,
                          "the migration to this layout is unfinished; run sleet migrate again");
    registry->era = era;
    registry->from_ms = history->eras[era].from_ms;
    registry->until_ms = is_last ? INT64_MAX : history->eras[era + 1].from_ms;
    return 0;
}

int sleet_registry_enter(sleet_registry *registry, bool adopt, sleet_error *error)
{
    const char *key = registry->options->layout.key;
    sleet_layout_history history;
    char text[SLEET_LAYOUT_HISTORY_SIZE];
    int status = sleet_registry_read_history(registry, &history, text, error);
    if (status == 0 && history.count == 0) {
        history.count = 1;
        memcpy(history.eras[0].layout_key, key, SLEET_LAYOUT_KEY_SIZE);
        sleet_layout_history_write(&history, text);
        status =
            adopt ? registry->operations->swap_layout_history(registry->store, "", text, error) : 0;
        if (status == SLEET_EAGAIN) /* another was first */
            status = sleet_registry_read_history(registry, &history, text, error);
    }
    if (status != 0)
        return status;
    if (history.count == 0)
        return sleet_fail(error, SLEET_EIO, "the registry was removed while it was being made");
    return find_era(registry, &history, error);
}

int sleet_registry_reenter(sleet_registry *registry, sleet_error *error)
{
    const char *text =
        sleet_registry_may_forget(registry) ? sleet_protocol_layout_history(registry->store) : "";
    if (!*text)
        return sleet_registry_enter(registry, true, error);
    sleet_layout_history history;
    int status = parse_history(registry, text, &history, error);
    return status != 0 ? status : find_era(registry, &history, error);
}

typedef struct {
    sleet_nodes *list;
    size_t room;
    bool out_of_memory;
} collector;

static void collect(const sleet_node *node, void *context)
{
    collector *into = context;
    sleet_nodes *list = into->list;
    if (list->count == into->room) {
        sleet_node *larger = reallocarray(list->nodes, 2 * into->room + 32, sizeof *larger);
        into->out_of_memory |= !larger;
        if (!larger)
            return;
        list->nodes = larger;
        into->room = 2 * into->room + 32;
    }
    list->nodes[list->count++] = *node;
}

int sleet_node_compare(const void *first, const void *second)
{
    const sleet_node *a = first, *b = second;
    if (a->datacenter != b->datacenter)
        return a->datacenter < b->datacenter ? -1 : 1;
    return (a->machine > b->machine) - (a->machine < b->machine);
}

int sleet_registry_nodes(sleet_registry *registry, sleet_nodes *nodes, sleet_error *error)
{
    *nodes = (sleet_nodes){0};
    collector into = {.list = nodes};
    int status = registry->operations->list(registry->store, registry->era, collect, &into, error);
    if (status == 0 && into.out_of_memory)
        status = sleet_fail(error, SLEET_EIO, "out of memory for the list of machine IDs");
    if (nodes->count)
        qsort(nodes->nodes, nodes->count, sizeof *nodes->nodes, sleet_node_compare);
    return status;
}

/* When this process first asked for a machine ID, or 0. */
static _Atomic int64_t first_claim_ms;

sleet_node sleet_registry_holder(const sleet_registry *registry, int64_t datacenter,
                                 int64_t machine)
{
    sleet_node node = {datacenter, machine, SLEET_NODE_HELD,
                       .since_ms = sleet_wall_ns() / SLEET_MS_NS, .pid = getpid()};
    atomic_compare_exchange_strong(&first_claim_ms, &(int64_t){0}, node.since_ms);
    gethostname(node.host, sizeof node.host - 1);
    snprintf(node.label, sizeof node.label, "%s", registry->options->label);
    if (registry->share)
        snprintf(node.share, sizeof node.share, "%s", registry->share);
    return node;
}

/* Another container, or this one's last life, may have the same pid and host name. */
static bool is_this_process(const sleet_node *holder)
{
    char host[sizeof holder->host] = "";
    gethostname(host, sizeof host - 1);
    int64_t first_ms = first_claim_ms;
    return holder->state == SLEET_NODE_HELD && holder->pid == getpid() &&
           strcmp(holder->host, host) == 0 && first_ms && holder->since_ms >= first_ms;
}

void sleet_registry_name_obstacle(const sleet_node *obstacle, sleet_error *error)
{
    char holder[260] = "a process that is just opening it";
    if (obstacle->pid == getpid() && !obstacle->since_ms)
        snprintf(holder, sizeof holder, "this process, in which another thread is just opening it");
    else if (obstacle->pid)
        snprintf(holder, sizeof holder, "%spid %" PRId64 " on %s%s%s%s since %s",
                 is_this_process(obstacle) ? "another generator in this process, " : "",
                 obstacle->pid, obstacle->host, *obstacle->label ? " (" : "", obstacle->label,
                 *obstacle->label ? ")" : "", sleet_spell(obstacle->since_ms).text);
    sleet_set_error(error, SLEET_EBUSY,
                    "datacenter=%" PRId64 " machine=%" PRId64 " is %s by %s%s%s",
                    obstacle->datacenter, obstacle->machine,
                    obstacle->state == SLEET_NODE_RESERVED ? "reserved" : "held", holder,
                    *obstacle->share ? ", with share=" : "", obstacle->share);
}

const char *sleet_registry_storage(const sleet_registry *registry)
{
    return registry ? sleet_address_storage(&registry->address) : "";
}
