/* The flags, checked, with the defaults that depend on the host and the generator. */
#ifndef STRESS_SETTINGS_H
#define STRESS_SETTINGS_H

#include "check/check.h"
#include "common/arguments.h"
#include "common/team.h"

enum { THREADS_MAX = 8192, USUAL_MIN_RATE = 10000 };

typedef enum { PLACEMENT_PINNED, PLACEMENT_UNPINNED, PLACEMENT_MIGRATING } placement_kind;
typedef enum {
    CALL_NEXT,
    CALL_TRY,
    CALL_AT,
    CALL_AFTER,
    CALL_LIBRARY, /* the function sleet_next, where CALL_NEXT is compiled into the caller */
    CALL_BATCH,
    CALL_MIXED, /* all of the above */
    CALL_STREAM /* the same, with every thread on a stream */
} call_kind;

extern const char *const placement_names[];
extern const char *const call_names[];
extern const cli_flag settings_flags[];

typedef struct {
    int64_t threads; /* in each process */
    int64_t processes;
    placement_kind placement;
    call_kind call;
    int64_t batch;
    int64_t rate; /* 0: flat out */

    /* The run ends at the first of these; INT64_MAX where there is no such limit. */
    int64_t duration_ns;
    int64_t ids;
    int64_t cycles;
    int64_t kills;
    bool until_signal;

    int64_t min_rate;
    bool min_rate_lowered; /* the default, below its usual value */
    int64_t max_p99_ns;    /* 0: no limit */
    int64_t control_ns;    /* how long the threads keep the schedule with no call, at first */
    int64_t tolerance_ms;
    int64_t backlog;
    int64_t patience_s;

    bool chaos;
    bool shares; /* all processes are members of one segment */
    int64_t seed;
    int64_t step_ms;
    int64_t contested_machines; /* how many first machine IDs the lives draw from; 0: as given */

    const char *output;
    const char *histogram;
    bool json;

    char options[CLI_OPTIONS_SIZE];
    bool on_scratch;
    bool contends_with_service; /* the flags name a registry, and one machine ID to hold alone */
    bool manual_keeper;
    int64_t datacenter; /* -1 unless given as a number */
    int64_t machine;

    sleet *plan; /* holds the strings of `description` and `layout` */
    sleet_description description;
    const sleet_layout_info *layout;
    id_shape shape;
    int cpus[CPUS_MAX];
    int64_t cpu_count;
} stress_settings;

/* Whether the run needs a registry of its own, so as to stay out of every service's way. */
bool settings_want_scratch(const cli_arguments *arguments);

/* `scratch` is a registry to use instead of the default, or NULL. Returns an exit status. */
int settings_read(stress_settings *settings, const cli_arguments *arguments, const char *scratch);

static inline size_t settings_all_threads(const stress_settings *settings)
{
    return (size_t)(settings->threads * settings->processes);
}

/* Whether the faults give a generator a right to decline: a lost claim, or a wrong clock. Members
 * of a segment must not notice each other's deaths. */
static inline bool settings_excuse(const stress_settings *settings, int64_t code)
{
    return settings->chaos && (!settings->shares || settings->step_ms > 0) &&
           (code == SLEET_ELEASE || code == SLEET_ECLOCK);
}

#endif
