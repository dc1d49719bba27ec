/* What the tests of streams have in common. */
#ifndef TEST_STREAMS_RIG_H
#define TEST_STREAMS_RIG_H

#include <stdatomic.h>

#include "api/generator.h"
#include "core/rig.h"

/* Fails the test unless it gets an ID. */
static inline int64_t stream_next(sleet *gen, uint64_t key)
{
    int64_t id = sleet_stream_next(gen, sleet_stream_for(gen, key));
    if (id <= 0)
        fail_msg("no ID: %s (%s)", sleet_strerror((int)id), rig_stats(gen).last_error);
    return id;
}

static inline int64_t stream_try(sleet *gen, uint64_t key)
{
    return sleet_stream_try_next(gen, sleet_stream_for(gen, key));
}

enum { MIXED_MAX = 7, MIXED_KINDS = 7 };

/* One of all the ways to mint on a stream, by `kind`. Returns how many IDs it wrote, or a code. */
static inline int64_t mint_mixed(sleet *gen, sleet_stream *stream, uint64_t kind, int64_t *ids)
{
    switch (kind % MIXED_KINDS) {
    case 0:
        return sleet_stream_next_batch(gen, stream, ids, MIXED_MAX);
    case 1:
        return sleet_stream_try_next_batch(gen, stream, ids, 3);
    case 2:
        *ids = (sleet_stream_next)(gen, stream);
        break;
    case 3:
        *ids = sleet_stream_try_next(gen, stream);
        break;
    case 4:
        *ids = sleet_stream_next_at(gen, stream, sleet_wall_ns());
        break;
    case 5:
        *ids = sleet_stream_next_after(gen, stream, 0);
        break;
    default:
        *ids = sleet_stream_next(gen, stream);
    }
    return *ids < 0 ? *ids : 1;
}

enum { RACE_STREAMS = 2, RACE_IDS = 40000 };

/* One of several threads or processes that mint on the same streams, and on their CPUs' lanes. */
typedef struct {
    sleet *gen;
    _Atomic int64_t *highest; /* for each stream, of all that the racers have been given */
    uint64_t seed;
    size_t count;
    size_t falls; /* IDs that were not above what their stream had returned before the call */
    int64_t error;
    int64_t ids[RACE_IDS];
} racer;

static inline void *race(void *context)
{
    racer *own = context;
    while (own->count + MIXED_MAX <= RACE_IDS && !own->error) {
        uint64_t chance = test_random(&own->seed), key = chance % (RACE_STREAMS + 1);
        int64_t *ids = own->ids + own->count, got;
        if (key == RACE_STREAMS) {
            got = sleet_next_batch(own->gen, ids, 1 + (chance >> 8) % 2);
        } else {
            int64_t before = own->highest[key];
            got = mint_mixed(own->gen, sleet_stream_for(own->gen, key), chance >> 8, ids);
            for (int64_t i = 0; i < got; before = ids[i++])
                own->falls += ids[i] <= before;
            for (int64_t seen = own->highest[key];
                 seen < before && !atomic_compare_exchange_weak(&own->highest[key], &seen, before);)
                continue;
        }
        own->count += got > 0 ? (size_t)got : 0;
        own->error = got < 0 && got != SLEET_EAGAIN ? got : 0;
    }
    return NULL;
}

/* Fails the test if any ID fell or came twice, or a racer ended with another code than `error`. */
static inline void judge_race(const racer *racers, size_t count, int64_t error)
{
    static int64_t all[8 * RACE_IDS];
    size_t total = 0;
    for (const racer *each = racers; each < racers + count; each++) {
        assert_int_equal(each->error, error);
        assert_int_equal(each->falls, 0);
        memcpy(all + total, each->ids, each->count * sizeof *all);
        total += each->count;
    }
    rig_assert_unique(all, total);
}

#endif
