#include "chance.h"

static uint64_t state;

uint64_t chance_scatter(uint64_t value)
{
    for (int round = 0; round < 2; round++)
        value = (value ^ value >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return value ^ value >> 32;
}

void chance_seed(uint64_t seed)
{
    state = chance_scatter(seed);
}

int64_t chance_between(int64_t lowest, int64_t highest)
{
    __extension__ typedef unsigned __int128 wide;
    state += UINT64_C(0x9e3779b97f4a7c15);
    return lowest + (int64_t)((wide)chance_scatter(state) * (uint64_t)(highest - lowest + 1) >> 64);
}

int64_t chance_spread(int64_t lowest, int64_t highest)
{
    int doublings = 63 - __builtin_clzll((uint64_t)sleet_max(highest / lowest, 1));
    int64_t from = lowest << chance_between(0, doublings);
    return chance_between(from, sleet_max(from, sleet_min(2 * from - 1, highest)));
}

bool chance_one_in(int64_t odds)
{
    return odds && chance_between(1, odds) == 1;
}
