/* What sleet doctor finds out about a host, and how it judges that. */
#ifndef CLI_DOCTOR_H
#define CLI_DOCTOR_H

#include <sleet.h>

#include <stdbool.h>

typedef struct {
    int error; /* adjtimex's errno, or 0 */
    bool synchronised;
    int64_t max_error_us; /* the lowest seen */
    int64_t estimated_error_us;
} doctor_time;

typedef struct {
    sleet_error error; /* code 0 if the comparison ran */
    int64_t compared;  /* CPUs */
    int64_t apart_ns;  /* the least by which the next two are proved to differ; 0 if none is */
    int ahead_cpu;
    int behind_cpu;
} doctor_agreement;

/* Counts of CPUs. */
typedef struct {
    int64_t isolated; /* on the host */
    int64_t served;   /* of those, with a lane */
    int64_t tickless; /* of those, with nohz_full */
} doctor_isolation;

/* What a generator asks of the registry. */
typedef struct {
    const sleet_description *generator;
    const sleet_layout_info *layout;
    int64_t latest_mark_ms; /* that opening would wait for */
} doctor_request;

typedef struct {
    enum { DOCTOR_CLAIMS, DOCTOR_JOINS, DOCTOR_BLOCKED } outcome;
    sleet_node node; /* that it joins, or that blocks it */
} doctor_claim;

/* A copy of a sleet_registry_finding. */
typedef struct {
    bool fails;
    char text[512];
    char remedy[256];
} doctor_fault;

enum { DOCTOR_FAULTS_MAX = 8 };

typedef struct {
    const char *storage; /* as sleet_registry_storage gives it, or "none" */
    sleet_error error;   /* code 0 if it could be read */
    int64_t taken;       /* machine IDs that are held or reserved, in the generator's datacenter */
    int64_t damaged;
    int64_t unreadable;
    int64_t ahead; /* with a mark that no sound clock explains */
    sleet_node first_ahead;
    doctor_claim claim;
    size_t fault_count;
    doctor_fault faults[DOCTOR_FAULTS_MAX];
} doctor_registry;

typedef struct {
    sleet_description generator;
    sleet_layout_info layout;
    int64_t now_ms;
    int64_t wanted_per_second;
    int64_t wanted_streams;
    int64_t max_clock_error_ns; /* 0 unless the user has a limit */
    bool clock_chosen;          /* by an option, and not left to `auto` */
    bool open_timeout_chosen;
    sleet_error share_error; /* code 0 unless `share` was refused */
    doctor_time time;
    doctor_agreement agreement;
    doctor_isolation isolation;
    doctor_registry registry;
} doctor_facts;

/* While the bound is above `limit_ns`, unless that is 0, watches it for up to two seconds. */
doctor_time doctor_read_time(int64_t limit_ns);

/* `directory` is /sys/devices/system/cpu. */
doctor_isolation doctor_read_isolation(const sleet *gen, const char *directory);

/* Changes nothing in the registry. */
doctor_registry doctor_read_registry(const char *options, const sleet_description *generator,
                                     const sleet_layout_info *layout, int64_t now_ms);

/* `nodes` is the registry's list, in its order. */
doctor_claim doctor_try_claim(const doctor_request *request, const sleet_node *nodes, size_t count);

/* Runs on each CPU for a few milliseconds. `options` may hold `cpus` and `clock`. */
doctor_agreement doctor_compare_cpus(const char *options, int64_t (*wall_ns)(void));

/* ---- findings.c: judges the facts. It never looks at the host, so tests can hand it any. ----- */

/* A note is a chance to do better. A warning costs speed or a safeguard. A failure stops minting,
 * or misses the rate. */
typedef enum { DOCTOR_OK, DOCTOR_NOTE, DOCTOR_WARNING, DOCTOR_FAILED } doctor_status;

typedef struct {
    const char *check;
    doctor_status status;
    char text[640];
    const char *advice; /* what to do; NULL with DOCTOR_OK. It may point into the facts */
} doctor_finding;

enum { DOCTOR_FINDINGS_MAX = 14 + DOCTOR_FAULTS_MAX };

/* Returns how many it found. The first nine checks are always there, and the others where they have
 * something to say. */
size_t doctor_judge(const doctor_facts *facts, doctor_finding findings[DOCTOR_FINDINGS_MAX]);

#endif
