/* Minting on a stream. The quick path touches the stream's cache line and no other: not the
 * generator, the thread's cache or the rseq area. Its arithmetic is in sleet_inline.h. */
#include "lanes/streams.h"

#include "mint/slow.h"
#include "mint/thread_cache.h"

/* With clock=manual there is no segment. This line's format is none, so nothing writes to it. */
static const sleet_lane_state manual_stream;

SLEET_INLINE uint64_t format_of(uint64_t shape)
{
    return shape >> 8 & 255;
}

/* The quick path in all its cases: with either clock, for a batch, and after a lost swap. Takes the
 * IDs from the one that it returns to that plus `more`, or returns 0.
 *
 * It tries again only when another thread has got an ID in its place. It does so without reading
 * the clock again, while the failed swap has left the line in this CPU's cache. */
SLEET_INLINE uint64_t step(sleet_stream *stream, uint64_t more)
{
    uint64_t shape = sleet_arch_load(&stream->shape), format = format_of(shape), mask = shape >> 16;
    if (format != SLEET_LINE_FORMAT && format != SLEET_LINE_FORMAT_KERNEL)
        return 0;
    uint64_t now = format == SLEET_LINE_FORMAT ? sleet_arch_counter() : (uint64_t)sleet_boot_ns();
    for (;;) {
        uint64_t word = sleet_arch_load(&stream->word);
        uint64_t id = sleet_line_next(stream, sleet_arch_load, word, shape, now);
        if (!id || (id & mask) + more > mask)
            return 0;
        if (sleet_arch_cas(&stream->word, word, id + more))
            return id;
    }
}

static sleet_lane_state *callers_first_stream(const sleet_minter *minter)
{
    return minter->latch ? minter->callers_streams : (sleet_lane_state *)&manual_stream;
}

/* NULL if the stream is not one of this generator's. */
static sleet_lane_state *state_of(const sleet_minter *minter, sleet_stream *stream)
{
    size_t index =
        ((uintptr_t)stream - (uintptr_t)callers_first_stream(minter)) / sizeof(sleet_lane_state);
    if (index >= sleet_streams_in_use(&minter->lanes))
        return NULL;
    return minter->latch ? &minter->lanes.streams[index] : (sleet_lane_state *)stream;
}

static int64_t mint_many(sleet_minter *minter, sleet_stream *stream, int64_t *ids, size_t n,
                         bool may_wait)
{
    sleet_lane_state *state = minter ? state_of(minter, stream) : NULL;
    if (!state || (!ids && n))
        return SLEET_EINVAL;
    const sleet_geometry *geometry = &minter->lanes.geometry;
    bool fits = n && n <= geometry->block && geometry->step_mask;
    uint64_t first = fits ? step(stream, (n - 1) * geometry->step) : 0;
    if (!first)
        return sleet_mint_many_slowly(minter, (sleet_request){0, SLEET_NOW, may_wait, state}, ids,
                                      n);
    sleet_geometry_fill(geometry, first, 0, n, ids);
    return (int64_t)n;
}

SLEET_OUT_OF_LINE int64_t mint_otherwise(sleet_minter *minter, sleet_stream *stream, bool may_wait)
{
    uint64_t id = step(stream, 0);
    if (id)
        return (int64_t)id;
    sleet_lane_state *state = state_of(minter, stream);
    return state ? sleet_mint_slowly(minter, (sleet_request){0, SLEET_NOW, may_wait, state})
                 : SLEET_EINVAL;
}

SLEET_INLINE int64_t mint(sleet_minter *minter, sleet_stream *stream, bool may_wait)
{
    if (SLEET_UNLIKELY(!minter) || SLEET_UNLIKELY(!stream))
        return SLEET_EINVAL;
    uint64_t shape = sleet_arch_load(&stream->shape);
    if (SLEET_LIKELY(format_of(shape) == SLEET_LINE_FORMAT)) {
        uint64_t now = sleet_arch_counter(), word = sleet_arch_load(&stream->word);
        uint64_t id = sleet_line_next(stream, sleet_arch_load, word, shape, now);
        if (SLEET_LIKELY(id && sleet_arch_cas(&stream->word, word, id)))
            return (int64_t)id;
    }
    return mint_otherwise(minter, stream, may_wait);
}

SLEET_HOT int64_t sleet_stream_next(sleet *gen, sleet_stream *stream)
{
    return mint(sleet_minter_of(gen), stream, true);
}

SLEET_HOT int64_t sleet_stream_try_next(sleet *gen, sleet_stream *stream)
{
    return mint(sleet_minter_of(gen), stream, false);
}

static int64_t mint_for(sleet_minter *minter, sleet_stream *stream, sleet_request request)
{
    request.stream = minter ? state_of(minter, stream) : NULL;
    return request.stream ? sleet_mint_slowly(minter, request) : SLEET_EINVAL;
}

int64_t sleet_stream_next_at(sleet *gen, sleet_stream *stream, int64_t unix_ns)
{
    sleet_request request = {.at_ns = unix_ns, .may_wait = true};
    return unix_ns < 0 ? SLEET_EINVAL : mint_for(sleet_minter_of(gen), stream, request);
}

int64_t sleet_stream_next_after(sleet *gen, sleet_stream *stream, int64_t id)
{
    sleet_request request = {(uint64_t)id, SLEET_NOW, .may_wait = true};
    return id < 0 ? SLEET_EINVAL : mint_for(sleet_minter_of(gen), stream, request);
}

int64_t sleet_stream_next_batch(sleet *gen, sleet_stream *stream, int64_t *ids, size_t n)
{
    return mint_many(sleet_minter_of(gen), stream, ids, n, true);
}

int64_t sleet_stream_try_next_batch(sleet *gen, sleet_stream *stream, int64_t *ids, size_t n)
{
    return mint_many(sleet_minter_of(gen), stream, ids, n, false);
}

int sleet_stream_find(sleet *gen, uint64_t key, sleet_stream **stream)
{
    sleet_minter *minter = sleet_minter_of(gen);
    if (stream)
        *stream = NULL;
    if (!stream || !minter || !minter->process)
        return SLEET_EINVAL;
    size_t index = key % sleet_streams_in_use(&minter->lanes);

    /* A private segment's floor lies above `after`. A shared one's knows nothing of it, and neither
     * does the quick path, so one ID is spent on raising the word. */
    int64_t after = minter->options->share ? minter->options->after : SLEET_UNSET;
    if (after >= 0 && sleet_arch_load(&minter->lanes.streams[index].word) <= (uint64_t)after) {
        int64_t id = sleet_mint_slowly(minter, (sleet_request){(uint64_t)after, SLEET_NOW, true,
                                                               &minter->lanes.streams[index]});
        if (id < 0)
            return (int)id;
    }
    *stream = (sleet_stream *)&callers_first_stream(minter)[index];
    (void)sleet_arch_load(&(*stream)->word); /* so that no minting call takes the page fault */
    return 0;
}

sleet_stream *sleet_stream_for(sleet *gen, uint64_t key)
{
    sleet_stream *stream;
    sleet_stream_find(gen, key, &stream);
    return stream;
}
