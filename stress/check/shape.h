/* Takes IDs apart with the harness's own shifts, so that a fault in the library's packing cannot be
 * hidden by the same fault in its decoder. */
#ifndef STRESS_SHAPE_H
#define STRESS_SHAPE_H

#include <sleet.h>

typedef struct {
    unsigned shift[SLEET_FIELD_SEQUENCE + 1]; /* by role; 0 and 0 for a field that is absent */
    unsigned bits[SLEET_FIELD_SEQUENCE + 1];
    int64_t epoch_ms;
    int64_t tick_ms;
} id_shape;

id_shape shape_of(const sleet_layout *layout);

static inline int64_t shape_field(const id_shape *shape, sleet_role role, int64_t id)
{
    return id >> shape->shift[role] & ((INT64_C(1) << shape->bits[role]) - 1);
}

/* A node is a datacenter and a machine as one number. */
static inline int64_t shape_node_from(const id_shape *shape, int64_t datacenter, int64_t machine)
{
    return datacenter << shape->bits[SLEET_FIELD_MACHINE] | machine;
}

static inline int64_t shape_node(const id_shape *shape, int64_t id)
{
    return shape_node_from(shape, shape_field(shape, SLEET_FIELD_DATACENTER, id),
                           shape_field(shape, SLEET_FIELD_MACHINE, id));
}

/* When the ID's tick starts. Stray bits above the time field count as time. */
int64_t shape_unix_ms(const id_shape *shape, int64_t id);

/* The ID's bits in the order time, node, sequence. In any layout, IDs that follow each other in
 * sequence have keys that follow each other. */
int64_t shape_key(const id_shape *shape, int64_t id);
int64_t shape_id(const id_shape *shape, int64_t key);

/* The lowest key of the tick that holds this time. */
int64_t shape_key_at(const id_shape *shape, int64_t unix_ms);

#endif
