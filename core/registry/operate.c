/* An operator's view of a registry: listing, checking, reserving and back-filling.
 *
 * Cancellation is held off throughout each call, its visitor included, so that it ends whole. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/fork.h"
#include "base/system_clock.h"
#include "ids/spell.h"
#include "registry/directory/directory.h"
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
    int cancellation = sleet_hold_cancellation();
    int status = open_registry(opened, options, error);
    sleet_allow_cancellation(cancellation);
    if (status != 0) {
        free(opened);
        return NULL;
    }
    return &opened->registry;
}

void sleet_registry_close(sleet_registry *registry)
{
    if (!registry)
        return;
    int cancellation = sleet_hold_cancellation();
    sleet_registry_disconnect(registry, false);
    free(registry);
    sleet_allow_cancellation(cancellation);
}

int sleet_registry_list(sleet_registry *registry,
                        void (*visit)(const sleet_node *node, void *context), void *context,
                        sleet_error *error)
{
    if (!registry || !visit)
        return sleet_fail(error, SLEET_EINVAL, "the registry and the visitor must not be NULL");
    int cancellation = sleet_hold_cancellation();
    sleet_nodes nodes = {0};
    int status = sleet_registry_enter(registry, false, error);
    if (status == 0)
        status = sleet_registry_nodes(registry, &nodes, error);
    for (size_t i = 0; status == 0 && i < nodes.count; i++)
        visit(&nodes.nodes[i], context);
    free(nodes.nodes);
    sleet_allow_cancellation(cancellation);
    return status;
}

static int check(sleet_registry *registry, sleet_finding_visitor *visit, void *context,
                 sleet_error *error)
{
    int status = sleet_registry_enter(registry, false, error);
    if (status != 0)
        return status;
    const sleet_options *options = registry->options;
    const sleet_registry_finding *objection = sleet_address_objection(&registry->address, options);
    if (objection)
        visit(objection, context);
    /* Rights in a directory are by the file, so it matters which machine IDs are asked for. */
    if (registry->operations != &sleet_directory_store || options->datacenter < 0 ||
        options->machine < 0)
        return registry->operations->check(registry->store, registry->era, visit, context, error);
    sleet_claim wanted = {.era = registry->era,
                          .first = {.datacenter = options->datacenter, .machine = options->machine},
                          .machines = options->machines};
    return sleet_directory_check(registry->store, &wanted, visit, context, error);
}

int sleet_registry_check(sleet_registry *registry,
                         void (*visit)(const sleet_registry_finding *finding, void *context),
                         void *context, sleet_error *error)
{
    if (!registry || !visit)
        return sleet_fail(error, SLEET_EINVAL, "the registry and the visitor must not be NULL");
    int cancellation = sleet_hold_cancellation();
    int status = check(registry, visit, context, error);
    sleet_allow_cancellation(cancellation);
    return status;
}

static int check_node(const sleet_registry *registry, int64_t datacenter, int64_t machine,
                      sleet_error *error)
{
    if (!registry)
        return sleet_fail(error, SLEET_EINVAL, "the registry must not be NULL");
    if (sleet_registry_require_lasting(registry, "reservation or a back-fill", error) != 0)
        return SLEET_EINVAL;
    const sleet_layout_info *layout = &registry->options->layout.info;
    if (datacenter < 0 || datacenter >= layout->datacenters || machine < 0 ||
        machine >= layout->machines)
        return sleet_fail(error, SLEET_EINVAL,
                          "datacenter=%" PRId64 " machine=%" PRId64
                          ": expected a datacenter from 0 to %" PRId64
                          " and a machine from 0 to %" PRId64,
                          datacenter, machine, layout->datacenters - 1, layout->machines - 1);
    return 0;
}

static int set_state(sleet_registry *registry, int64_t datacenter, int64_t machine, bool reserve,
                     sleet_error *error)
{
    int status = check_node(registry, datacenter, machine, error);
    if (status == 0)
        status = sleet_registry_enter(registry, true, error);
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
    int cancellation = sleet_hold_cancellation();
    int status = set_state(registry, datacenter, machine, true, error);
    sleet_allow_cancellation(cancellation);
    return status;
}

int sleet_registry_unreserve(sleet_registry *registry, int64_t datacenter, int64_t machine,
                             sleet_error *error)
{
    int cancellation = sleet_hold_cancellation();
    int status = set_state(registry, datacenter, machine, false, error);
    sleet_allow_cancellation(cancellation);
    return status;
}

/* In whole ticks: one that a cut-over splits belongs to neither layout. */
static int read_span(sleet_registry *registry, bool adopt, int64_t *from_ms, int64_t *until_ms,
                     sleet_error *error)
{
    int status = sleet_registry_enter(registry, adopt, error);
    if (status != 0)
        return status;
    const sleet_layout *layout = &registry->options->layout;
    *from_ms =
        sleet_layout_tick_start_ms(layout, sleet_layout_tick_from(layout, registry->from_ms));
    *until_ms = layout->info.end_ms;
    if (registry->until_ms < *until_ms)
        *until_ms =
            sleet_layout_tick_start_ms(layout, sleet_layout_tick_at(layout, registry->until_ms));
    return 0;
}

int sleet_registry_span(sleet_registry *registry, int64_t *from_ms, int64_t *until_ms,
                        sleet_error *error)
{
    if (!registry || !from_ms || !until_ms)
        return sleet_fail(error, SLEET_EINVAL, "the registry and the times must not be NULL");
    int cancellation = sleet_hold_cancellation();
    int status = read_span(registry, false, from_ms, until_ms, error);
    sleet_allow_cancellation(cancellation);
    return status;
}

static int check_span(sleet_registry *registry, bool adopt, int64_t first_ms, int64_t last_ms,
                      sleet_error *error)
{
    int64_t from_ms, until_ms;
    int status = read_span(registry, adopt, &from_ms, &until_ms, error);
    if (status != 0 || (from_ms <= first_ms && first_ms <= last_ms && last_ms < until_ms))
        return status;
    return sleet_fail(error, SLEET_EINVAL,
                      "%s to %s: expected rising times from %s and before %s, which this layout "
                      "has in the registry",
                      sleet_spell(first_ms).text, sleet_spell(last_ms).text,
                      sleet_spell(from_ms).text, sleet_spell(until_ms).text);
}

static int backfill(sleet_registry *registry, int64_t datacenter, int64_t machine, int64_t first_ms,
                    int64_t last_ms, sleet_error *error)
{
    int status = check_node(registry, datacenter, machine, error);
    /* What is refused leaves no trace, so a new registry adopts the layout only afterwards. */
    if (status == 0)
        status = check_span(registry, false, first_ms, last_ms, error);
    if (status == 0)
        status = check_span(registry, true, first_ms, last_ms, error);
    if (status != 0)
        return status;

    /* A mark covers its whole tick. One of 0 means unused, even if the epoch is 0. */
    const sleet_layout *layout = &registry->options->layout;
    int64_t below_ms =
        sleet_max(sleet_layout_tick_start_ms(layout, sleet_layout_tick_at(layout, first_ms)), 1);
    sleet_node node = {datacenter, machine, SLEET_NODE_FREE, .mark_ms = sleet_max(last_ms, 1)};
    sleet_node obstacle = {0};
    status = registry->operations->backfill(registry->store, registry->era, &node, below_ms,
                                            &obstacle, error);
    if (status == 0) /* after the mark, as a keeper does: see migrate.c */
        return check_span(registry, false, first_ms, last_ms, error);
    if (status != SLEET_EBUSY)
        return status;
    if (obstacle.state == SLEET_NODE_HELD || obstacle.mark_ms < below_ms)
        sleet_registry_name_obstacle(&obstacle, error);
    else
        sleet_set_error(error, SLEET_EBUSY,
                        "datacenter=%" PRId64 " machine=%" PRId64
                        " has its mark at %s, so it may have IDs from %s on",
                        datacenter, machine, sleet_spell(obstacle.mark_ms).text,
                        sleet_spell(first_ms).text);
    return SLEET_EBUSY;
}

int sleet_registry_backfill(sleet_registry *registry, int64_t datacenter, int64_t machine,
                            int64_t first_ms, int64_t last_ms, sleet_error *error)
{
    int cancellation = sleet_hold_cancellation();
    int status = backfill(registry, datacenter, machine, first_ms, last_ms, error);
    sleet_allow_cancellation(cancellation);
    return status;
}
