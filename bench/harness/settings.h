/* What the command line says, and the subjects that follow from it. */
#ifndef BENCH_SETTINGS_H
#define BENCH_SETTINGS_H

#include <sleet.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BENCH_SUBJECTS_MAX = 40, BENCH_PROCESSES_MAX = 15 };

typedef int64_t bench_next(void *state);

/* Bits, so that a benchmark can name the kinds that it runs on. */
enum {
    BENCH_SLEET = 1,    /* with its defaults, or a --variant */
    BENCH_MODE = 2,     /* sleet with another order or clock */
    BENCH_BASELINE = 4, /* mutex, cas and cas_counter */
    BENCH_COUNTER = 8,
    BENCH_EMPTY = 16,
    BENCH_PEER = 32,
    BENCH_MEMBER = 64, /* sleet with `share` */
    BENCH_LIBRARY = BENCH_SLEET | BENCH_MODE | BENCH_MEMBER,
    BENCH_ALL = 127,
    BENCH_LOCKED_COUNTER = 128, /* bears on the cost of a call alone */
    BENCH_EARLIER = 256         /* sleet_next of the library that --earlier names */
};

typedef struct {
    char name[48];
    unsigned kind;
    bool alias;          /* another subject, under its older name */
    bool on_stream;      /* the library mints from stream 0 */
    const char *options; /* for the library */
    bench_next *next;    /* for all others */
    void *state;         /* a peer's */
} bench_subject;

/* Another build of libsleet, loaded beside the one that this program links. */
typedef struct {
    sleet *(*open)(const char *options, sleet_error *error);
    bench_next *next;
    void (*close)(sleet *gen);
} bench_library;

typedef struct {
    bool summary;
    bool json;
    int64_t limit_ns;   /* of the summary */
    unsigned processes; /* the most that a figure of the summary is taken from */
    int64_t duration_ns;
    bench_library earlier; /* zeros without --earlier */
    const char *options;
    char scratch[1024];
    bench_subject subjects[BENCH_SUBJECTS_MAX];
    size_t subject_count;
} bench_settings;

/* Filled once, before any benchmark is registered. */
extern bench_settings bench_given;

/* A subject that is built in. */
const bench_subject *bench_subject_named(const char *name);

void bench_print_help(void);

/* Reads the flags that Google Benchmark left, of `given` arguments in all. Says what is wrong, and
 * returns false. */
bool bench_read_flags(int argc, char **argv, int given);

#endif
