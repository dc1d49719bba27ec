/* The run itself: starts the crew, keeps the judge and the chaos at work, and decides when to end.
 * It has one thread, so it can fork at any time. */
#ifndef STRESS_RUN_H
#define STRESS_RUN_H

#include <stdio.h>

#include "check/check.h"
#include "work/work.h"

/* ---- crew.c ---------------------------------------------------------------------------------- */

/* The worker processes, as the supervisor sees them: starting, signalling and reaping. Only
 * children that have not been reaped are signalled, so a process ID is never stale. */

typedef enum { SEAT_VACANT, SEAT_AWAITING_FORK, SEAT_FILLED } seat_state;

typedef struct {
    seat_state state;
    pid_t pid;
    uint32_t life; /* numbered from 1, over all seats */
    int parent;    /* the seat that is to fork this one */
    bool is_forking;
    bool is_stopped;
    bool is_killed;
} crew_member;

typedef struct {
    shared_arena *arena;
    judge *judge;
    crew_member *members;
    uint64_t random;
    uint32_t lives;
    int64_t forks;
    sleet_error failure; /* the first that ends the run; code 0 if none */
} stress_crew;

/* False if memory is short. */
bool crew_init(stress_crew *crew, shared_arena *arena, judge *checker);

/* Each fills a vacant seat: with a child of this process, or of the life in `parent`. */
void crew_spawn(stress_crew *crew, int seat);
void crew_order_fork(stress_crew *crew, int seat, int parent);

void crew_kill(stress_crew *crew, int seat);

/* Notices births, stops and deaths, and gives the judge all that the dead have minted. */
void crew_poll(stress_crew *crew);

bool crew_has_minted(const stress_crew *crew, int seat);

__attribute__((format(printf, 2, 3))) void crew_fail(stress_crew *crew, const char *format, ...);

/* ---- chaos.c: picks faults from the seed, inflicts them on the crew, and refills the seats --- */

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

/* Call every millisecond or so. Once the run is over it only wakes the lives that it stopped. */
void chaos_work(stress_chaos *chaos, int64_t now_ns);

/* ---- supervisor.c ---------------------------------------------------------------------------- */

typedef struct {
    const stress_settings *settings;
    shared_arena *arena;
    judge judge;
    stress_crew crew;
    stress_chaos chaos;
    FILE *output; /* the supervisor alone writes it, so a killed worker tears no line */
} stress_run;

/* Prepares a run that is all zeros. It lasts as long as the process. Returns an exit status. */
int supervisor_init(stress_run *run, const stress_settings *settings);

/* Returns once every worker is gone and every ID is checked. */
void supervisor_run(stress_run *run);

#endif
