/* The options, parsed and checked against each other. Nothing here looks at the host. */
#ifndef SLEET_OPTIONS_H
#define SLEET_OPTIONS_H

#include "ids/layout.h"

enum {
    SLEET_OPTIONS_LENGTH_MAX = 8191,
    SLEET_MACHINES_MAX = 1024,
    SLEET_STREAMS_MAX = 1024,
    SLEET_REGISTRY_OPTIONS_MAX = 16
};

#define SLEET_REGISTRY_CHOICES                                                       \
    "a directory, local, none, postgresql://user@host/database, redis://host:port, " \
    "etcd://host:port/prefix or kubernetes://namespace/name"

/* What a number option holds when it is not a number. */
enum { SLEET_AUTO = -1, SLEET_UNSET = -2, SLEET_MANUAL = -3 };

typedef enum { SLEET_ORDER_THREAD, SLEET_ORDER_STRICT } sleet_order;
typedef enum {
    SLEET_CLOCK_AUTO,
    SLEET_CLOCK_TSC,
    SLEET_CLOCK_KERNEL,
    SLEET_CLOCK_MANUAL
} sleet_clock_choice;

typedef struct {
    const char *name;
    const char *value;
} sleet_given_option;

/* Points into itself, so it is never copied. */
typedef struct {
    sleet_layout layout; /* first: sleet_layout_open hands out the whole by this member */
    const char *layout_text;
    int64_t epoch_ms;
    int64_t tick_ms;

    int64_t datacenter; /* or SLEET_AUTO */
    int64_t machine;    /* or SLEET_AUTO, SLEET_UNSET */
    int64_t machines;
    int64_t streams;
    const char *cpus;  /* or NULL */
    const char *share; /* "host" or a directory; NULL when off */
    sleet_order order;
    sleet_clock_choice clock;
    int64_t keeper; /* a CPU number, SLEET_AUTO for a free thread, or SLEET_MANUAL */

    int64_t window_ns; /* or SLEET_UNSET: the registry decides */
    int64_t timeout_ns;
    int64_t open_timeout_ns; /* or SLEET_UNSET */
    int64_t max_skew_ns;     /* INT64_MAX when off */
    int64_t after;           /* or SLEET_UNSET */

    const char *registry; /* or NULL */
    const char *label;
    sleet_given_option of_registry[SLEET_REGISTRY_OPTIONS_MAX + 1]; /* up to one with no name */

    char text[SLEET_OPTIONS_LENGTH_MAX + 1];
} sleet_options;

/* A NULL text is an empty one. */
int sleet_options_parse(sleet_options *options, const char *text, sleet_error *error);

#endif
