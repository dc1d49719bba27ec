/* What sleet doctor finds out about a host. Judging it is findings.h's job. */
#ifndef DOCTOR_FACTS_H
#define DOCTOR_FACTS_H

#include <sleet.h>

#include <stdbool.h>

typedef struct {
    int error; /* adjtimex's errno, or 0 */
    bool synchronised;
    int64_t max_error_us;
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

typedef enum {
    DOCTOR_NO_STORAGE,
    DOCTOR_ETCD,
    DOCTOR_DISK,
    DOCTOR_MEMORY,
    DOCTOR_CONTAINER_LAYER,
    DOCTOR_NETWORK_DISK
} doctor_storage;

typedef struct {
    doctor_storage storage;
    sleet_error error; /* code 0 if it could be read */
    int write_error;   /* an errno, or 0 */
    int64_t taken;     /* machine IDs that are held or reserved, in the generator's datacenter */
    int64_t damaged;
    int64_t ahead; /* that are free, with a mark too far off to wait for */
} doctor_registry;

typedef struct {
    sleet_description generator;
    sleet_layout_info layout;
    int64_t now_ms;
    int64_t wanted_per_second;
    bool clock_chosen; /* by an option, and not left to `auto` */
    bool commit_chosen;
    doctor_time time;
    doctor_agreement agreement;
    doctor_isolation isolation;
    doctor_registry registry;
} doctor_facts;

int64_t doctor_wall_ns(void);

doctor_time doctor_read_time(void);

/* `directory` is /sys/devices/system/cpu. */
doctor_isolation doctor_read_isolation(const sleet *gen, const char *directory);

/* Changes nothing in the registry. */
doctor_registry doctor_read_registry(const char *options, const sleet_description *generator,
                                     int64_t now_ms);

/* Runs on each CPU for a few milliseconds. `options` may hold `cpus` and `clock`. */
doctor_agreement doctor_compare_cpus(const char *options, int64_t (*wall_ns)(void));

#endif
