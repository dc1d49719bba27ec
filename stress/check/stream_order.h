/* Checks that a stream's IDs rise, whichever thread or process asks.
 *
 * The stream's threads keep its highest ID in shared memory. Each reads that before a call, and
 * raises it afterwards. What it read had been returned before its call began, so its own ID must be
 * higher. A kill between a call and the raise only leaves that ID out of the comparison. */
#ifndef STRESS_STREAM_ORDER_H
#define STRESS_STREAM_ORDER_H

#include <stdatomic.h>
#include <stdint.h>

typedef struct {
    int64_t count;
    int64_t id;      /* of the last fall, */
    int64_t earlier; /* and the ID that it should have exceeded */
} stream_falls;

/* After a call that gave the IDs from `first` to `last`. `earlier` is *high from before the call.
 */
static inline void stream_order_note(_Atomic int64_t *high, int64_t earlier, int64_t first,
                                     int64_t last, stream_falls *falls)
{
    if (first <= earlier)
        *falls = (stream_falls){falls->count + 1, first, earlier};
    while (earlier < last && !atomic_compare_exchange_weak(high, &earlier, last))
        continue;
}

#endif
