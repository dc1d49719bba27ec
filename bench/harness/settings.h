/* What the command line says, and the subjects that follow from it. */
#ifndef BENCH_SETTINGS_H
#define BENCH_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BENCH_SUBJECTS_MAX = 32 };

typedef int64_t bench_next(void *state);

/* Bits, so that a benchmark can name the kinds that it runs on. */
enum {
    BENCH_SLEET = 1,    /* with its defaults, or a --variant */
    BENCH_MODE = 2,     /* sleet with another commit, order or clock */
    BENCH_BASELINE = 4, /* mutex and cas */
    BENCH_FLOOR = 8,
    BENCH_EMPTY = 16,
    BENCH_PEER = 32,
    BENCH_LIBRARY = BENCH_SLEET | BENCH_MODE,
    BENCH_ALL = 63,
    BENCH_LOCKED_FLOOR = 64 /* bears on the cost of a call alone */
};

typedef struct {
    char name[48];
    unsigned kind;
    const char *options; /* for the library */
    bench_next *next;    /* for all others */
    void *state;         /* a peer's */
} bench_subject;

typedef struct {
    int64_t duration_ns;
    const char *options;
    char scratch[1024];
    bench_subject subjects[BENCH_SUBJECTS_MAX];
    size_t subject_count;
} bench_settings;

/* Filled once, before any benchmark is registered. */
extern bench_settings bench_given;

void bench_print_help(void);

/* Reads the flags that Google Benchmark left. Says what is wrong, and returns false. */
bool bench_read_flags(int argc, char **argv);

#endif
