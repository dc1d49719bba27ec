#include "check.h"

/* Later than any clock, yet safe to add a tick or a tolerance to. */
#define NEVER_MS (INT64_MAX / 2)

id_shape shape_of(const sleet_layout *layout)
{
    const sleet_layout_info *info = sleet_layout_describe(layout);
    id_shape shape = {.epoch_ms = info->epoch_ms, .tick_ms = info->tick_ms};
    const sleet_field *field;
    for (size_t i = 0; (field = sleet_field_at(layout, i)); i++) {
        shape.shift[field->role] = field->shift;
        shape.bits[field->role] = field->bits;
    }
    return shape;
}

int64_t shape_unix_ms(const id_shape *shape, int64_t id)
{
    int64_t since_ms;
    if (__builtin_mul_overflow(id >> shape->shift[SLEET_FIELD_TIME], shape->tick_ms, &since_ms) ||
        since_ms > NEVER_MS)
        return NEVER_MS;
    return shape->epoch_ms + since_ms;
}

static int64_t time_bits(const id_shape *shape, int64_t id)
{
    return id >> shape->shift[SLEET_FIELD_TIME] << shape->shift[SLEET_FIELD_TIME];
}

int64_t shape_key(const id_shape *shape, int64_t id)
{
    return time_bits(shape, id) | shape_node(shape, id) << shape->bits[SLEET_FIELD_SEQUENCE] |
           shape_field(shape, SLEET_FIELD_SEQUENCE, id);
}

int64_t shape_id(const id_shape *shape, int64_t key)
{
    int64_t id = time_bits(shape, key);
    for (int role = SLEET_FIELD_SEQUENCE; role > SLEET_FIELD_TIME; role--) {
        id |= (key & ((INT64_C(1) << shape->bits[role]) - 1)) << shape->shift[role];
        key >>= shape->bits[role];
    }
    return id;
}

int64_t shape_key_at(const id_shape *shape, int64_t unix_ms)
{
    unsigned shift = shape->shift[SLEET_FIELD_TIME];
    int64_t tick = unix_ms > shape->epoch_ms ? (unix_ms - shape->epoch_ms) / shape->tick_ms : 0;
    return tick > INT64_MAX >> shift ? INT64_MAX : tick << shift;
}
