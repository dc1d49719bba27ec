/* Would a generator get the machine IDs that it asks for? */
#include "facts.h"
#include "output/holder.h"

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
