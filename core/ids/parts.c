/* From an ID to its fields and back, and from times to the IDs that they bound. */
#include <inttypes.h>

#include "base/error.h"
#include "ids/layout.h"
#include "ids/spell.h"

static int64_t largest_value(const sleet_layout *layout, sleet_role role)
{
    return (INT64_C(1) << layout->bits[role]) - 1;
}

static int64_t field_value(const sleet_layout *layout, int64_t id, sleet_role role)
{
    return id >> layout->shift[role] & largest_value(layout, role);
}

int sleet_decode(const sleet_layout *layout, int64_t id, sleet_parts *parts)
{
    if (!layout || !parts || id < 0)
        return SLEET_EINVAL;
    /* Masking the bits above a narrow layout would pass off another layout's ID as one of ours. */
    int64_t tick = id >> layout->shift[SLEET_FIELD_TIME];
    if (tick > layout->last_tick)
        return SLEET_EINVAL;
    *parts = (sleet_parts){
        .unix_ms = sleet_layout_tick_start_ms(layout, tick),
        .datacenter = field_value(layout, id, SLEET_FIELD_DATACENTER),
        .machine = field_value(layout, id, SLEET_FIELD_MACHINE),
        .sequence = field_value(layout, id, SLEET_FIELD_SEQUENCE),
    };
    return 0;
}

/* The value in its place, or a negative code. */
static int64_t place(const sleet_layout *layout, sleet_role role, const char *name, int64_t value,
                     sleet_error *error)
{
    int64_t largest = largest_value(layout, role);
    if (value >= 0 && value <= largest)
        return value << layout->shift[role];
    if (largest == 0)
        return sleet_fail(error, SLEET_EINVAL, "%s=%" PRId64 ": the layout %s has no such field",
                          name, value, layout->info.fields);
    return sleet_fail(error, SLEET_EINVAL, "%s=%" PRId64 ": expected 0 to %" PRId64, name, value,
                      largest);
}

int64_t sleet_compose(const sleet_layout *layout, const sleet_parts *parts, sleet_error *error)
{
    if (!layout || !parts)
        return sleet_fail(error, SLEET_EINVAL, "sleet_compose needs a layout and parts");
    if (parts->unix_ms < layout->info.epoch_ms)
        return sleet_fail(error, SLEET_EINVAL, "%s is before the layout's epoch, %s",
                          sleet_spell(parts->unix_ms).text,
                          sleet_spell(layout->info.epoch_ms).text);
    if (parts->unix_ms >= layout->info.end_ms)
        return sleet_fail(error, SLEET_EINVAL, "%s is too late: the layout ends at %s",
                          sleet_spell(parts->unix_ms).text, sleet_spell(layout->info.end_ms).text);

    int64_t id = sleet_layout_tick_at(layout, parts->unix_ms) << layout->shift[SLEET_FIELD_TIME];
    /* A negative code keeps its sign through the ORs. */
    id |= place(layout, SLEET_FIELD_SEQUENCE, "sequence", parts->sequence, error);
    id |= place(layout, SLEET_FIELD_MACHINE, "machine", parts->machine, error);
    id |= place(layout, SLEET_FIELD_DATACENTER, "datacenter", parts->datacenter, error);
    return id < 0 ? SLEET_EINVAL : id;
}

/* The first tick that starts at or after a time, or one past the layout's last. An ID's time is the
 * start of its tick, so ranges that meet share no ID and miss none. */
static int64_t first_tick_from(const sleet_layout *layout, int64_t unix_ms)
{
    if (unix_ms <= layout->info.epoch_ms)
        return 0;
    return sleet_layout_tick_at(layout, sleet_min(unix_ms, layout->info.end_ms) - 1) + 1;
}

int sleet_range(const sleet_layout *layout, int64_t from_ms, int64_t to_ms, int64_t *lowest,
                int64_t *highest, sleet_error *error)
{
    if (!layout || !lowest || !highest)
        return sleet_fail(error, SLEET_EINVAL, "sleet_range needs a layout and two results");
    const sleet_layout_info *info = &layout->info;
    if (from_ms >= to_ms)
        return sleet_fail(error, SLEET_EINVAL, "the range is empty: %s is not before %s",
                          sleet_spell(from_ms).text, sleet_spell(to_ms).text);
    if (to_ms <= info->epoch_ms || from_ms >= info->end_ms)
        return sleet_fail(error, SLEET_EINVAL,
                          "%s to %s lies outside the layout, which runs from its epoch %s to %s",
                          sleet_spell(from_ms).text, sleet_spell(to_ms).text,
                          sleet_spell(info->epoch_ms).text, sleet_spell(info->end_ms).text);

    int64_t first = first_tick_from(layout, from_ms);
    int64_t last = first_tick_from(layout, to_ms) - 1;
    if (first > last)
        return sleet_fail(error, SLEET_EINVAL,
                          "the range is empty: no tick of %" PRId64
                          " ms starts in it; the one that holds it starts at %s",
                          info->tick_ms,
                          sleet_spell(sleet_layout_tick_start_ms(layout, last)).text);
    unsigned shift = layout->shift[SLEET_FIELD_TIME];
    *lowest = first << shift;
    *highest = last << shift | ((INT64_C(1) << shift) - 1);
    return 0;
}
