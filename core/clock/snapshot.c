#include "clock/snapshot.h"

#include <stdlib.h>

/* At ten snapshots a second, one grace period in 51 seconds. */
#ifndef SLEET_BATCH_SNAPSHOTS
#define SLEET_BATCH_SNAPSHOTS 512
#endif

/* One to fill while the other cools. More are made only while a stopped reader holds that up. */
enum { BATCHES_KEPT = 2 };

typedef enum { FREE, FILLING, RETIRED, COOLING } batch_state;

struct sleet_batch {
    struct sleet_batch *next;
    batch_state state;
    sleet_snapshot snapshots[SLEET_BATCH_SNAPSHOTS];
};

static struct sleet_batch *add_batch(sleet_snapshot_pool *pool)
{
    struct sleet_batch *batch = aligned_alloc(_Alignof(struct sleet_batch), sizeof *batch);
    if (!batch)
        return NULL;
    memset(batch, 0, sizeof *batch); /* takes the page faults now */
    batch->next = pool->batches;
    sleet_rcu_publish(pool->batches, batch); /* a forked child may walk the list at any point */
    return batch;
}

static struct sleet_batch *find_batch(const sleet_snapshot_pool *pool, batch_state state)
{
    struct sleet_batch *batch = pool->batches;
    while (batch && batch->state != state)
        batch = batch->next;
    return batch;
}

static void move_batches(sleet_snapshot_pool *pool, batch_state from, batch_state to)
{
    for (struct sleet_batch *batch; (batch = find_batch(pool, from));)
        batch->state = to;
}

static void trim(sleet_snapshot_pool *pool)
{
    size_t count = 0;
    for (const struct sleet_batch *batch = pool->batches; batch; batch = batch->next)
        count++;
    for (struct sleet_batch **link = &pool->batches; *link && count > BATCHES_KEPT;) {
        struct sleet_batch *batch = *link;
        if (batch->state != FREE) {
            link = &batch->next;
            continue;
        }
        *link = batch->next;
        free(batch);
        count--;
    }
}

static void reclaim(sleet_snapshot_pool *pool)
{
    if (!pool->in_grace && find_batch(pool, RETIRED) && sleet_grace_begin(&pool->grace)) {
        move_batches(pool, RETIRED, COOLING);
        pool->in_grace = true;
    }
    if (pool->in_grace && sleet_grace_poll(&pool->grace)) {
        move_batches(pool, COOLING, FREE);
        pool->in_grace = false;
        trim(pool);
    }
}

static bool start_batch(sleet_snapshot_pool *pool)
{
    if (!pool->batches) /* the first time: memory is flat from the start */
        for (int i = 1; i < BATCHES_KEPT; i++)
            add_batch(pool);
    struct sleet_batch *batch = pool->filling ? find_batch(pool, FREE) : NULL;
    if (!batch && !(batch = add_batch(pool)))
        return false;
    move_batches(pool, FILLING, RETIRED);
    batch->state = FILLING;
    pool->filling = batch;
    pool->filled = 0;
    return true;
}

bool sleet_snapshot_publish(sleet_snapshot_pool *pool, const sleet_snapshot **current,
                            const sleet_snapshot *snapshot)
{
    if ((!pool->filling || pool->filled == SLEET_BATCH_SNAPSHOTS) && !start_batch(pool))
        return false;
    sleet_snapshot *copy = &pool->filling->snapshots[pool->filled++];
    *copy = *snapshot;
    /* Orders the copy before the pointer; pairs with the load in sleet_read_moment. Only from here
     * on is a retired batch out of new readers' reach. */
    sleet_rcu_publish(*current, copy);
    reclaim(pool);
    return true;
}

void sleet_snapshot_pool_free(sleet_snapshot_pool *pool)
{
    while (pool->batches) {
        struct sleet_batch *batch = pool->batches;
        pool->batches = batch->next;
        free(batch);
    }
}
