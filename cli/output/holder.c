#include "output.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

output_holder_text output_holder(const sleet_node *node)
{
    output_holder_text holder;
    snprintf(holder.text, sizeof holder.text, "pid %" PRId64 " on %s%s%s%s", node->pid, node->host,
             *node->label ? " (" : "", node->label, *node->label ? ")" : "");
    return holder;
}

bool output_is_shared_with(const sleet_node *node, const sleet_description *plan)
{
    if (node->state != SLEET_NODE_HELD || !*node->share ||
        strncmp(node->share, plan->share, sizeof node->share - 1) != 0)
        return false;
    /* A directory serves one host, whatever its containers are called. In a fleet's registry, every
     * host has a share directory of this name. */
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    return *plan->registry == '/' || strncmp(node->host, host, sizeof node->host - 1) == 0;
}

bool output_is_ahead(const sleet_node *node, int64_t now_ms, int64_t window_ms)
{
    /* A live holder may have any window. */
    enum { SKEW_MS = 60 * 1000, WINDOW_MAX_MS = 3600 * 1000 };
    return node->mark_ms >
           now_ms + SKEW_MS + (node->state == SLEET_NODE_HELD ? WINDOW_MAX_MS : window_ms);
}

const char *output_way_out(const sleet_layout_info *layout)
{
#define CAUSE                                                                                 \
    "if this host's clock is right, a clock that was far ahead has used it, and its IDs may " \
    "never go back: "
    return layout->machines > 1 ? CAUSE
               "use another machine ID or machine=auto, or wait until that date"
                                : CAUSE "wait until that date";
}
