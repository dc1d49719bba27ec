/* An operator's view of a registry: listing and reserving machine IDs. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/system_clock.h"
#include "registry/registry.h"

typedef struct {
    sleet_registry registry; /* first: callers hold the whole by this member */
    sleet_options options;
} opened_registry;

static int open_registry(opened_registry *opened, const char *options, sleet_error *error)
{
    if (sleet_options_parse(&opened->options, options, error) != 0 ||
        sleet_registry_plan(&opened->registry, &opened->options, error) != 0)
        return SLEET_EINVAL;
    if (opened->registry.address.place == SLEET_AT_NONE)
        return sleet_fail(error, SLEET_EINVAL, "registry=none keeps no records; name a registry");
    return sleet_registry_connect(&opened->registry, error);
}

sleet_registry *sleet_registry_open(const char *options, sleet_error *error)
{
    opened_registry *opened = malloc(sizeof *opened);
    if (!opened) {
        sleet_set_errno(error, "allocate", "a registry");
        return NULL;
    }
    if (open_registry(opened, options, error) != 0) {
        free(opened);
        return NULL;
    }
    return &opened->registry;
}

void sleet_registry_close(sleet_registry *registry)
{
    if (registry)
        sleet_registry_disconnect(registry, false);
    free(registry);
}

int sleet_registry_list(sleet_registry *registry,
                        void (*visit)(const sleet_node *node, void *context), void *context,
                        sleet_error *error)
{
    if (!registry || !visit)
        return sleet_fail(error, SLEET_EINVAL, "the registry and the visitor must not be NULL");
    sleet_nodes nodes = {0};
    int status = sleet_registry_enter(registry, false, error);
    if (status == 0)
        status = sleet_registry_nodes(registry, &nodes, error);
    for (size_t i = 0; status == 0 && i < nodes.count; i++)
        visit(&nodes.nodes[i], context);
    free(nodes.nodes);
    return status;
}

static int set_state(sleet_registry *registry, int64_t datacenter, int64_t machine, bool reserve,
                     sleet_error *error)
{
    if (!registry)
        return sleet_fail(error, SLEET_EINVAL, "the registry must not be NULL");
    const sleet_layout_info *layout = &registry->options->layout.info;
    if (datacenter < 0 || datacenter >= layout->datacenters || machine < 0 ||
        machine >= layout->machines)
        return sleet_fail(error, SLEET_EINVAL,
                          "datacenter=%" PRId64 " machine=%" PRId64
                          ": expected a datacenter from 0 to %" PRId64
                          " and a machine from 0 to %" PRId64,
                          datacenter, machine, layout->datacenters - 1, layout->machines - 1);
    int status = sleet_registry_enter(registry, true, error);
    if (status != 0)
        return status;

    /* The generator that it was reserved for may have minted until just now. */
    sleet_node node = {datacenter, machine, SLEET_NODE_FREE,
                       .mark_ms = sleet_wall_ns() / SLEET_MS_NS};
    if (reserve) {
        node = sleet_registry_holder(registry, datacenter, machine);
        node.state = SLEET_NODE_RESERVED;
    }
    sleet_node obstacle = {0};
    status = registry->operations->reserve(registry->store, registry->era, &node, &obstacle, error);
    if (status == SLEET_EBUSY)
        sleet_registry_name_obstacle(&obstacle, error);
    return status;
}

int sleet_registry_reserve(sleet_registry *registry, int64_t datacenter, int64_t machine,
                           sleet_error *error)
{
    return set_state(registry, datacenter, machine, true, error);
}

int sleet_registry_unreserve(sleet_registry *registry, int64_t datacenter, int64_t machine,
                             sleet_error *error)
{
    return set_state(registry, datacenter, machine, false, error);
}
