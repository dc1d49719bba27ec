/* Where an ID's fields lie, and what its time field counts. */
#ifndef SLEET_LAYOUT_H
#define SLEET_LAYOUT_H

#include <sleet.h>

#include "base/common.h"

enum { SLEET_ROLES = 4, SLEET_FIELD_NAME_SIZE = 16, SLEET_LAYOUT_KEY_SIZE = 64 };

/* Points into itself, so it is never copied. */
struct sleet_layout {
    sleet_layout_info info;
    /* By sleet_role. A field that the layout lacks has 0 bits. */
    unsigned shift[SLEET_ROLES];
    unsigned bits[SLEET_ROLES];
    int64_t last_tick; /* the last that leaves the sign bit clear */

    sleet_field fields[SLEET_ROLES];
    size_t field_count;
    char names[SLEET_ROLES][SLEET_FIELD_NAME_SIZE];
    char fields_text[SLEET_ROLES * (SLEET_FIELD_NAME_SIZE + 4)];

    /* Equal for layouts that mint alike, whatever their fields are called. Registries store it:
     * "t41d5m5s12-1288834974657-1" is the roles and widths, the epoch in ms and the tick in ms. */
    char key[SLEET_LAYOUT_KEY_SIZE];
};

#define SLEET_LAYOUT_DEFAULT INT64_MIN

/* `text` is a preset or a list of fields. The epoch and the tick may be SLEET_LAYOUT_DEFAULT. */
int sleet_layout_init(sleet_layout *layout, const char *text, int64_t epoch_ms, int64_t tick_ms,
                      sleet_error *error);

/* Turns a key back into options, for messages. */
void sleet_layout_key_to_options(const char *key, char *text, size_t size);

/* A datacenter and a machine ID, in their places. */
static inline uint64_t sleet_layout_node(const sleet_layout *layout, int64_t datacenter,
                                         int64_t machine)
{
    return (uint64_t)datacenter << layout->shift[SLEET_FIELD_DATACENTER] |
           (uint64_t)machine << layout->shift[SLEET_FIELD_MACHINE];
}

/* The tick that holds a time; -1 before the epoch. */
static inline int64_t sleet_layout_tick_at(const sleet_layout *layout, int64_t unix_ms)
{
    if (unix_ms < layout->info.epoch_ms)
        return -1;
    return (unix_ms - layout->info.epoch_ms) / layout->info.tick_ms;
}

/* The last tick that ends by a time; negative if there is none. */
static inline int64_t sleet_layout_tick_before(const sleet_layout *layout, int64_t unix_ms)
{
    return sleet_layout_tick_at(layout, unix_ms) - 1;
}

/* The first tick that starts at a time or later. */
static inline int64_t sleet_layout_tick_from(const sleet_layout *layout, int64_t unix_ms)
{
    return unix_ms <= layout->info.epoch_ms ? 0 : sleet_layout_tick_at(layout, unix_ms - 1) + 1;
}

static inline int64_t sleet_layout_tick_start_ms(const sleet_layout *layout, int64_t tick)
{
    return layout->info.epoch_ms + tick * layout->info.tick_ms;
}

#endif
