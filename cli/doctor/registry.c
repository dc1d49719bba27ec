/* Whether the registry can be read and written, and what it lies on. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "facts.h"
#include "output/holder.h"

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
