/* Prints the vectors that hold other languages' quick paths to sleet_line_next. A row is a line's
 * eight words, the counter, the ID that follows or 0, and the process's serial. Values lie at and
 * around every edge. */
#include <inttypes.h>
#include <sleet_inline.h>
#include <stdio.h>

#include "support/support.h"

static uint64_t seed = 1;

static uint64_t below(uint64_t bound)
{
    return test_random(&seed) % bound;
}

static uint64_t print_row(void)
{
    uint64_t shift = 12 + below(11), step = below(4) ? 0 : below(6);
    uint64_t mask = ((UINT64_C(2) << below(5)) - 1) << step, block = UINT64_C(1) << 11;
    uint64_t tick = 4 + below(UINT64_C(1) << 40), counts_per_tick = 2 + below(50000000);
    sleet_stream line = {
        .word = below(20) ? (tick + below(5)) << shift | block | (test_random(&seed) & mask) : 0,
        .limit = below(20) ? (tick + below(6)) << shift | block : 0,
        .tick = tick,
        .count = test_random(&seed),
        .span = 1 + below(5 * counts_per_tick),
        .ticks_per_count = UINT64_MAX / counts_per_tick,
        .shape = mask << 16 | (uint64_t)(below(8) ? SLEET_LINE_FORMAT : below(5)) << 8 | shift,
    };
    uint64_t sum = line.count;
    const uint64_t mixed[] = {line.span, line.ticks_per_count, line.tick, line.shape, line.limit};
    for (size_t i = 0; i < COUNT(mixed); i++)
        sum = sleet_line_mix(sum, mixed[i]);
    line.checksum = sum + !below(30);

    const uint64_t edges[] = {0, line.span, counts_per_tick * below(5), below(line.span)};
    uint64_t now = line.count + edges[below(COUNT(edges))] + below(3) - 1;
    uint64_t serial = below(2), format = line.shape >> 8 & 255;
    uint64_t id = format == SLEET_LINE_FORMAT || (format == SLEET_LINE_FORMAT_SHARED && serial)
                      ? sleet_line_next(&line, line.word, line.shape, now)
                      : 0;
    const uint64_t row[] = {line.word,  line.limit,    line.tick,
                            line.count, line.span,     line.ticks_per_count,
                            line.shape, line.checksum, now};
    for (size_t i = 0; i < COUNT(row); i++)
        printf("%" PRIu64 " ", row[i]);
    printf("%" PRIu64 " %" PRIu64 "\n", id, serial);
    return id;
}

/* Fails if too few rows have an ID, as when the checksum here is no longer the library's. */
int main(void)
{
    int ids = 0;
    for (int i = 0; i < 10000; i++)
        ids += print_row() != 0;
    return ids < 2500;
}
