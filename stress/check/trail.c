#include "check.h"

trail_writer trail_writer_for(trail *target, const id_shape *shape)
{
    int64_t step = INT64_C(1) << shape->shift[SLEET_FIELD_SEQUENCE];
    return (trail_writer){
        .trail = target,
        .awaited = -1,
        .step = step,
        .sequence_mask = (step << shape->bits[SLEET_FIELD_SEQUENCE]) - step,
    };
}

bool trail_begin(trail_writer *writer, int64_t id, int64_t seen_ms, int64_t owner)
{
    trail *target = writer->trail;
    uint64_t begun = atomic_load_explicit(&target->begun, memory_order_relaxed);
    /* Pairs with the judge's store: it has finished with the entry that is reused. */
    if (begun - atomic_load_explicit(&target->taken, memory_order_acquire) == target->capacity)
        return false;

    writer->newest = &target->ring[begun & (target->capacity - 1)];
    *writer->newest = (streak){id, id, writer->asked_ms, seen_ms, owner};
    /* Pairs with the judge's load: shows it this entry, and the end of the one before. */
    atomic_store_explicit(&target->begun, begun + 1, memory_order_release);
    trail_await_successor(writer, id);
    return true;
}
