/* A unit test with a fake clock. The code under test is the same as in production. */
#undef NDEBUG
#include <assert.h>
#include <sleet.h>

#define SECOND_NS INT64_C(1000000000)
#define OPENING_NS (1714462200 * SECOND_NS) /* 2024-04-30T07:30:00Z */

static int64_t place_order(sleet *gen)
{
    return sleet_next(gen);
}

int main(void)
{
    sleet *gen = sleet_open("clock=manual machine=9", NULL);
    assert(gen);
    int64_t too_early = place_order(gen);
    assert(too_early == SLEET_ECLOCK);

    sleet_set_time(gen, OPENING_NS);
    int64_t first = place_order(gen), second = place_order(gen);
    assert(first == 1785209973765083136 && second == first + 1);

    sleet_set_time(gen, OPENING_NS + 60 * SECOND_NS);
    sleet_parts later = {0};
    sleet_decode(sleet_layout_of(gen), place_order(gen), &later);
    assert(later.unix_ms == 1714462260000 && later.sequence == 0);
    sleet_close(gen);
}
