/* Who holds a machine ID. */
#ifndef OUTPUT_HOLDER_H
#define OUTPUT_HOLDER_H

#include <sleet.h>

#include <stdbool.h>

typedef struct {
    char text[192];
} output_holder_text;

/* "pid 41 on gateway (orders)". Others wrote it, so it is not safe for a terminal as it is. */
output_holder_text output_holder(const sleet_node *node);

/* Whether the machine ID is held by members of the share directory that sleet_inspect planned. */
bool output_is_shared_with(const sleet_node *node, const sleet_description *plan);

/* Whether the mark lies further ahead than a sound clock and the window explain. */
bool output_is_ahead(const sleet_node *node, int64_t now_ms, int64_t window_ms);

/* Why such a machine ID is of no use, and what to do. */
const char *output_way_out(const sleet_layout_info *layout);

#endif
