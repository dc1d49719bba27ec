#include "remote.h"

#include <inttypes.h>
#include <sys/random.h>

#include "base/common.h"
#include "base/error.h"

/* A holder extends with 3/4 of the window left, so an outage of half the window leaves 1/4: time
 * for the attempt that the outage swallowed and for one to a member that is still dead. It reports
 * failure before the fence. Without a claim there is no fence to race. */
sleet_call_time sleet_time_for_call(int64_t window_ns, bool holding)
{
    int64_t shortest_ns = (holding ? 1 : 3) * SLEET_SECOND_NS;
    window_ns = sleet_min(sleet_max(window_ns, shortest_ns), 60 * SLEET_SECOND_NS);
    return (sleet_call_time){holding ? window_ns / 2 : window_ns, window_ns / 10};
}

void sleet_own_marks_note(sleet_own_marks *own, int64_t mark_ms, bool confirmed, bool unheard)
{
    if (confirmed) {
        *own = (sleet_own_marks){.confirmed_ms = sleet_max(own->confirmed_ms, mark_ms)};
    } else if (unheard) {
        own->lowest_unheard_ms =
            own->lowest_unheard_ms ? sleet_min(own->lowest_unheard_ms, mark_ms) : mark_ms;
        own->highest_unheard_ms = sleet_max(own->highest_unheard_ms, mark_ms);
    }
}

bool sleet_own_marks_include(const sleet_own_marks *own, int64_t mark_ms)
{
    return mark_ms <= own->confirmed_ms ||
           (own->lowest_unheard_ms <= mark_ms && mark_ms <= own->highest_unheard_ms);
}

int sleet_draw_nonce(int64_t *nonce, sleet_error *error)
{
    uint64_t bits;
    if (getrandom(&bits, sizeof bits, 0) != sizeof bits)
        return sleet_fail_errno(error, "draw", "a random number");
    *nonce = (int64_t)(bits >> 1 | 1);
    return 0;
}

int sleet_refuse_node(const char *store_name, const sleet_node *node, sleet_node *obstacle,
                      sleet_error *error)
{
    *obstacle = *node;
    if (node->state == SLEET_NODE_DAMAGED)
        return sleet_fail(error, SLEET_EIO,
                          "%s's record of datacenter %" PRId64 " machine %" PRId64
                          " is damaged, or from a newer version of sleet",
                          store_name, node->datacenter, node->machine);
    static const char *const reasons[] = {[SLEET_NODE_FREE] = "has too high a mark",
                                          [SLEET_NODE_HELD] = "is held",
                                          [SLEET_NODE_RESERVED] = "is reserved"};
    return sleet_fail(error, SLEET_EBUSY, "datacenter %" PRId64 " machine %" PRId64 " %s",
                      node->datacenter, node->machine, reasons[node->state]);
}
