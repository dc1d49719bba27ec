/* Picks faults from the seed, inflicts them on the crew, and refills the seats. */
#ifndef STRESS_CHAOS_H
#define STRESS_CHAOS_H

#include "crew.h"

typedef struct {
    int64_t kills;
    int64_t cycles; /* kills of a life that had minted */
    int64_t stops;
    int64_t restarts; /* after a clean close */
    int64_t steps_back;
    int64_t steps_forward;
    int64_t takeovers; /* lives that minted under a machine ID that an earlier life had used */
    /* With `share`. */
    int64_t keeper_kills;
    int64_t keeper_stops;
    int64_t sprints; /* kills and stops of a life that was minting flat out */
} chaos_counts;

typedef enum { CHAOS_NONE, CHAOS_KILL, CHAOS_STOP, CHAOS_RESTART, CHAOS_STEP } chaos_fault;

typedef struct {
    int64_t resume_ns;   /* 0 unless chaos has stopped the life */
    chaos_fault pending; /* falls once the life sprints */
    bool has_minted;
} chaos_seat;

enum { CHAOS_NODES_MAX = 4096 };

typedef struct {
    stress_crew *crew;
    chaos_seat *seats;
    uint64_t random;
    int64_t interval_us; /* the mean, between faults */
    int64_t next_fault_ns;
    bool has_gathered; /* all seats have minted at once */
    chaos_counts counts;
    int64_t used_nodes[CHAOS_NODES_MAX];
    size_t used_node_count;
} stress_chaos;

/* False, with errno set, on failure. */
bool chaos_init(stress_chaos *chaos, stress_crew *crew);
void chaos_free(stress_chaos *chaos);

/* Call every millisecond or so. Once the run is over it only wakes the lives that it stopped. */
void chaos_work(stress_chaos *chaos, int64_t now_ns);

#endif
