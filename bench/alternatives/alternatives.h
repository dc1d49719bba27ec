/* The parts of sleet-alternatives. */
#ifndef BENCH_ALTERNATIVES_H
#define BENCH_ALTERNATIVES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* ---- score.c: scores a source on the five needs, from its IDs and when they came ------------- */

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

/* ---- sources.c: sources as two clients see them. Every failure ends the program. ------------- */

enum { BENCH_CLIENTS = 2 };

typedef struct {
    void (*next)(void *client, char text[BENCH_TEXT_SIZE]);
    void (*close)(void **clients); /* or NULL */
    void *clients[BENCH_CLIENTS];
} bench_source;

typedef struct {
    const char *name;
    const char *operands;
    int operand_count;
    bench_source (*open)(char **operands);
} bench_kind;

/* Ended by {0}. */
extern const bench_kind bench_kinds[];

#endif
