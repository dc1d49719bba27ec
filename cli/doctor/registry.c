/* What the registry says, and whether a generator would get the machine IDs that it asks for. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "doctor.h"
#include "output/output.h"

static bool is_asked_for(const doctor_request *request, const sleet_node *node)
{
    const sleet_description *generator = request->generator;
    return (generator->datacenter < 0 || node->datacenter == generator->datacenter) &&
           (generator->machine < 0 || (node->machine >= generator->machine &&
                                       node->machine < generator->machine + generator->machines));
}

/* One holder's machine IDs follow each other, and were claimed at one time. */
static size_t claim_length(const sleet_node *nodes, size_t count)
{
    size_t length = 1;
    while (length < count && nodes[length].state == nodes->state &&
           nodes[length].datacenter == nodes->datacenter &&
           nodes[length].machine == nodes->machine + (int64_t)length &&
           nodes[length].since_ms == nodes->since_ms && nodes[length].pid == nodes->pid)
        length++;
    return length;
}

static const sleet_node *find_segment(const doctor_request *request, const sleet_node *nodes,
                                      size_t count)
{
    const sleet_description *generator = request->generator;
    for (size_t i = 0, length; i < count; i += length) {
        length = claim_length(nodes + i, count - i);
        if (output_is_shared_with(&nodes[i], generator) && (int64_t)length == generator->machines &&
            is_asked_for(request, &nodes[i]) && is_asked_for(request, &nodes[i + length - 1]))
            return &nodes[i];
    }
    return NULL;
}

/* Walks the datacenters that may be used, and looks for a gap between the obstacles. Names the one
 * that waiting will not remove, if there is such a one. */
static bool has_room(const doctor_request *request, const sleet_node *nodes, size_t count,
                     sleet_node *obstacle)
{
    const sleet_description *generator = request->generator;
    int64_t wanted = generator->machines;
    int64_t lowest = generator->machine < 0 ? 0 : generator->machine;
    int64_t end = generator->machine < 0 ? request->layout->machines : lowest + wanted;
    int64_t datacenter = generator->datacenter < 0 ? 0 : generator->datacenter;
    int64_t last = generator->datacenter < 0 ? request->layout->datacenters - 1 : datacenter;
    int64_t gap_start = lowest;
    *obstacle = (sleet_node){.state = SLEET_NODE_HELD, .machine = -1};
    for (const sleet_node *node = nodes; node < nodes + count; node++) {
        if (!is_asked_for(request, node) ||
            (node->state == SLEET_NODE_FREE && node->mark_ms <= request->latest_mark_ms))
            continue;
        if (node->datacenter > datacenter) {
            if (end - gap_start >= wanted || node->datacenter > ++datacenter)
                return true;
            gap_start = lowest;
        }
        if (node->machine - gap_start >= wanted)
            return true;
        gap_start = node->machine + 1;
        if (obstacle->machine < 0 ||
            (obstacle->state == SLEET_NODE_HELD && node->state != SLEET_NODE_HELD))
            *obstacle = *node;
    }
    return end - gap_start >= wanted || datacenter < last;
}

doctor_claim doctor_try_claim(const doctor_request *request, const sleet_node *nodes, size_t count)
{
    const sleet_node *segment = count ? find_segment(request, nodes, count) : NULL;
    if (segment)
        return (doctor_claim){DOCTOR_JOINS, *segment};
    doctor_claim claim = {.outcome = DOCTOR_CLAIMS};
    if (count && !has_room(request, nodes, count, &claim.node))
        claim.outcome = DOCTOR_BLOCKED;
    return claim;
}

typedef struct {
    sleet_node *nodes;
    size_t count;
    size_t capacity;
    bool lacks_memory;
} node_list;

static void keep_node(const sleet_node *node, void *context)
{
    node_list *list = context;
    if (list->count == list->capacity) {
        sleet_node *more = reallocarray(list->nodes, 2 * list->capacity + 32, sizeof *more);
        list->lacks_memory |= !more;
        if (!more)
            return;
        list->nodes = more;
        list->capacity = 2 * list->capacity + 32;
    }
    list->nodes[list->count++] = *node;
}

/* Where there are too many to show, a failure still takes the last place. */
static void keep_fault(const sleet_registry_finding *finding, void *context)
{
    doctor_registry *found = context;
    if (found->fault_count < DOCTOR_FAULTS_MAX)
        found->fault_count++;
    else if (!finding->fails)
        return;
    doctor_fault *fault = &found->faults[found->fault_count - 1];
    fault->fails = finding->fails;
    snprintf(fault->text, sizeof fault->text, "%s", finding->text);
    snprintf(fault->remedy, sizeof fault->remedy, "%s", finding->remedy);
}

static void count_nodes(const node_list *list, const sleet_description *generator, int64_t now_ms,
                        doctor_registry *found)
{
    for (size_t i = 0; i < list->count; i++) {
        const sleet_node *node = &list->nodes[i];
        if (node->state == SLEET_NODE_DAMAGED)
            found->damaged++;
        else if (node->state != SLEET_NODE_FREE)
            found->taken += generator->datacenter < 0 || node->datacenter == generator->datacenter;
        found->unreadable += node->unreadable;
        if (output_is_ahead(node, now_ms, generator->window_ns / 1000000) && found->ahead++ == 0)
            found->first_ahead = *node;
    }
}

static void read_store(const char *options, node_list *list, doctor_registry *found)
{
    sleet_error error;
    sleet_registry *registry = sleet_registry_open(options, &error);
    found->storage = sleet_registry_storage(registry);
    /* The check comes first, since it may explain a list that fails. */
    if (!registry || sleet_registry_check(registry, keep_fault, found, &error) != 0)
        found->error = error;
    if (registry && !found->error.code &&
        sleet_registry_list(registry, keep_node, list, &error) != 0)
        found->error = error;
    if (list->lacks_memory)
        found->error = (sleet_error){SLEET_EIO, "out of memory"};
    sleet_registry_close(registry);
}

doctor_registry doctor_read_registry(const char *options, const sleet_description *generator,
                                     const sleet_layout_info *layout, int64_t now_ms)
{
    /* Past the window: the default of open_timeout. */
    enum { WAITED_FOR_MS = 3000 };
    if (strcmp(generator->registry, "none") == 0)
        return (doctor_registry){.storage = "none"};
    doctor_registry found = {0};
    node_list list = {0};
    read_store(options, &list, &found);
    int64_t window_end_ms = now_ms + generator->window_ns / 1000000;
    count_nodes(&list, generator, now_ms, &found);
    found.claim =
        doctor_try_claim(&(doctor_request){generator, layout, window_end_ms + WAITED_FOR_MS},
                         list.nodes, list.count);
    free(list.nodes);
    return found;
}
