/* What a seed fixes for its whole run: the host, the layout, the load and the kinds of fault. */
#ifndef SIMULATION_SCENARIO_H
#define SIMULATION_SCENARIO_H

#include "ids/layout.h"

enum { LANES_MAX = 256, CPU_LIMIT = 2 * LANES_MAX + 64, MACHINE_LIMIT = 32, PROCESSES_MAX = 3 };
enum { STREAMS_MAX = 4 };

/* The wall clock when a run begins. */
#define START_MS INT64_C(1800000000000)

enum {
    /* These strike at an instant. */
    FAULT_STEP_BACK = 1 << 0,
    FAULT_STEP_FORWARD = 1 << 1,
    FAULT_DRIFT = 1 << 2,
    FAULT_COUNTER = 1 << 3,
    FAULT_SUSPEND = 1 << 4,
    FAULT_FREEZE = 1 << 5,
    FAULT_CRASH = 1 << 6,
    FAULT_POWER_CUT = 1 << 7,
    FAULT_REVOCATION = 1 << 8,
    FAULT_DISK_ERROR = 1 << 9,
    FAULT_SEGMENT = 1 << 10,
    FAULT_REMOVAL = 1 << 11,
    FAULT_CLONE = 1 << 12,
    /* These wait for a thread to pass. */
    FAULT_DISK_DELAY = 1 << 13,
    FAULT_STALL = 1 << 14,
    FAULT_MIGRATION = 1 << 15,
    FAULT_SIGNAL = 1 << 16,
    /* These last for the whole run. */
    FAULT_IDLE_MEMBERS = 1 << 17, /* with keeper=manual, that never call sleet_maintain */
    FAULT_LOCAL_LOCKS = 1 << 18,  /* the registry's locks do not reach from sandbox to sandbox */
    FAULT_KINDS = 19,

    FAULTS_THAT_HOLD_THE_KEEPER = FAULT_SUSPEND | FAULT_FREEZE | FAULT_DISK_DELAY | FAULT_STALL
};

typedef enum { PHASE_FAULTS, PHASE_RECOVERY, PHASE_EXAMINATION } run_phase;

typedef struct {
    const char *scratch; /* holds the segments' directories and these two */
    char registry[64];
    char boot_id_path[64];
    char fields[96];
    /* By sleet_role, and worked out here, so that the checks do not lean on the library's. */
    int shift[SLEET_ROLES];
    int bits[SLEET_ROLES];
    int64_t epoch_ms;
    int64_t tick_ms;
    int64_t datacenter;
    bool runs_out; /* of time bits, while faults still strike */

    int lanes;
    int first_cpu;
    int cpu_stride;
    int busy_lanes; /* threads keep to so many, so that they meet */
    bool has_guests;
    bool has_cpu_register;

    bool shares; /* most generators do, and most of those with the same options */
    int processes;
    int sandboxes[PROCESSES_MAX]; /* of each process; a sandbox has its own directory for `share` */
    int threads;                  /* in each process */
    int64_t window_ns;
    int64_t max_skew_ns; /* or 0 */
    int64_t duration_ns; /* of the faults */

    unsigned faults;
    int64_t point_ns; /* the time from one scheduling point to the next */
    int64_t switch_odds;
    int64_t stall_odds;
    bool stalls_readers;
    bool kills_writers; /* of the latch, so that its copies run out */
    int64_t migration_odds;
    int64_t signal_odds;
    int64_t disk_odds;

    run_phase phase;
} run_scenario;

extern run_scenario scenario;

void scenario_draw(const char *scratch);

/* Whether one of these faults may strike now. */
bool scenario_allows(unsigned faults);

uint32_t scenario_cpu_of_lane(int lane);
uint32_t scenario_guest_cpu(void);
bool scenario_has_lane(uint32_t cpu);

/* A CPU for a thread to start on or move to. */
uint32_t scenario_draw_cpu(void);

int64_t scenario_field(int64_t id, sleet_role role);
int64_t scenario_tick_start_ms(int64_t id);

#endif
