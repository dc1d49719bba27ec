/* An ID's shard. `id % shards` fails because the low bits are the sequence, which a quiet generator
 * leaves at one value.
 *
 * Users store data by the result, so it must never change. docs/ids.md specifies it. */
#include <sleet.h>

/* The finalizer of SplitMix64: each bit of the input flips about half of the output's. */
static uint64_t mix(uint64_t value)
{
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

int32_t sleet_shard(int64_t id, int32_t shards)
{
    if (id < 0 || shards < 1)
        return SLEET_EINVAL;
    /* A remainder, so that doubling the shards splits each in two and moves nothing else. */
    return (int32_t)(mix((uint64_t)id) % (uint64_t)shards);
}
