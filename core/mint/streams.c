/* Minting on a stream. It needs no thread's cache, and its quickest path touches the stream's line
 * and no other. */
#include "mint/steps.h"
#include "mint/thread_cache.h"

/* With clock=manual there is no segment. This line's format is none, so nothing writes to it. */
static const sleet_lane_state manual_stream;

/* How many different streams the keys give. */
static size_t count_streams(const sleet_minter *minter)
{
    return minter->lanes.geometry.strict ? 1 : minter->lanes.stream_count;
}

static sleet_lane_state *first_stream(const sleet_minter *minter)
{
    const sleet_lanes *lanes = &minter->lanes;
    return !minter->latch           ? (sleet_lane_state *)&manual_stream
           : lanes->geometry.strict ? &lanes->shared->lane
                                    : lanes->streams;
}

static int64_t mint_many(sleet_minter *minter, sleet_stream *stream, sleet_request request,
                         int64_t *ids, size_t n)
{
    if (!minter || (!ids && n))
        return SLEET_EINVAL;
    size_t index = ((uintptr_t)stream - (uintptr_t)first_stream(minter)) / sizeof(sleet_lane_state);
    if (index >= count_streams(minter)) /* it is not one of this generator's */
        return SLEET_EINVAL;
    request.stream = first_stream(minter) + index;

    bool is_given = request.at_ns != SLEET_NOW;
    uint64_t first = 0, ahead = 0;
    if (minter->latch && sleet_arch_load(&minter->process->line.serial))
        first = sleet_step(minter, stream, is_given,
                           is_given ? (uint64_t)request.at_ns : sleet_read_count(minter),
                           request.after, n, &ahead);
    if (!first)
        return sleet_mint_many_slowly(minter, request, ids, n);
    sleet_geometry_fill(&minter->lanes.geometry, first, 0, n, ids);
    return (int64_t)n;
}

SLEET_OUT_OF_LINE int64_t mint_one(sleet *gen, sleet_stream *stream, uint64_t after, int64_t at_ns,
                                   bool may_wait)
{
    sleet_request request = {after, at_ns, .may_wait = may_wait};
    int64_t id = 0, result = mint_many(sleet_minter_of(gen), stream, request, &id, 1);
    return result < 0 ? result : id;
}

/* The parentheses keep out the macros of sleet_inline.h. */
SLEET_HOT int64_t(sleet_stream_next)(sleet *gen, sleet_stream *stream)
{
    int64_t id = SLEET_LIKELY(gen) ? (int64_t)sleet_stream_step(gen, stream, false, 0) : 0;
    return SLEET_LIKELY(id) ? id : mint_one(gen, stream, 0, SLEET_NOW, true);
}

SLEET_HOT int64_t(sleet_stream_try_next)(sleet *gen, sleet_stream *stream)
{
    int64_t id = SLEET_LIKELY(gen) ? (int64_t)sleet_stream_step(gen, stream, false, 0) : 0;
    return SLEET_LIKELY(id) ? id : mint_one(gen, stream, 0, SLEET_NOW, false);
}

SLEET_HOT int64_t(sleet_stream_next_at)(sleet *gen, sleet_stream *stream, int64_t unix_ns)
{
    if (SLEET_UNLIKELY(!gen || unix_ns < 0))
        return SLEET_EINVAL;
    uint64_t id = sleet_stream_step(gen, stream, true, (uint64_t)unix_ns);
    return SLEET_LIKELY(id) ? (int64_t)id : mint_one(gen, stream, 0, unix_ns, true);
}

int64_t sleet_stream_next_after(sleet *gen, sleet_stream *stream, int64_t id)
{
    return id < 0 ? SLEET_EINVAL : mint_one(gen, stream, (uint64_t)id, SLEET_NOW, true);
}

int64_t sleet_stream_next_batch(sleet *gen, sleet_stream *stream, int64_t *ids, size_t n)
{
    sleet_request request = {.at_ns = SLEET_NOW, .may_wait = true};
    return mint_many(sleet_minter_of(gen), stream, request, ids, n);
}

int64_t sleet_stream_try_next_batch(sleet *gen, sleet_stream *stream, int64_t *ids, size_t n)
{
    return mint_many(sleet_minter_of(gen), stream, (sleet_request){.at_ns = SLEET_NOW}, ids, n);
}

int sleet_stream_find(sleet *gen, uint64_t key, sleet_stream **stream)
{
    sleet_minter *minter = sleet_minter_of(gen);
    if (stream)
        *stream = NULL;
    if (!stream || !minter || !minter->process)
        return SLEET_EINVAL;
    sleet_lane_state *state = first_stream(minter) + key % count_streams(minter);
    sleet_stream *found = &state->line;

    /* A private segment's floor lies above `after`. A shared one's knows nothing of it, and neither
     * does the quick path, so one ID is spent on raising the word. */
    int64_t after = minter->options->after;
    if (minter->options->share && after >= 0 && !SLEET_MUTATED(stream_below_after) &&
        sleet_arch_load(&state->line.word) <= (uint64_t)after) {
        int64_t id = sleet_stream_next_after(gen, found, after);
        if (id < 0)
            return (int)id;
    }
    *stream = found;
    (void)sleet_arch_load(&(*stream)->word); /* so that no minting call takes the page fault */
    return 0;
}

sleet_stream *sleet_stream_for(sleet *gen, uint64_t key)
{
    sleet_stream *stream;
    sleet_stream_find(gen, key, &stream);
    return stream;
}
