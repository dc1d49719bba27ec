/* Scores a way of making IDs on the five needs, from nothing but the IDs and when they came. */
#ifndef BENCH_SCORE_H
#define BENCH_SCORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    BENCH_TEXT_SIZE = 40,
    BENCH_RATE_NEEDED = 10000,
    /* Snowflake IDs from different threads are ordered by millisecond, so that is all we ask. */
    BENCH_ORDER_SLACK_NS = 1000000
};

typedef struct {
    char text[BENCH_TEXT_SIZE]; /* decimal digits; anything else is read as a UUID's hex */
    int64_t asked_ns;
    int64_t answered_ns;
} bench_issue;

typedef struct {
    size_t duplicates;
    size_t not_numeric;
    unsigned bits;     /* that the largest ID needs */
    size_t misordered; /* IDs below one that was answered well before they were asked for */
    bool unique;
    bool numeric;
    bool fits;
    bool ordered;
    bool fast;
} bench_score;

/* False if there is nothing to score, or no memory. */
bool bench_score_issues(const bench_issue *issues, size_t count, double per_second,
                        bench_score *score);

#endif
