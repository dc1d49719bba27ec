/* The worker processes, as the supervisor sees them: starting, signalling and reaping. Only
 * children that have not been reaped are signalled, so a process ID is never stale. */
#ifndef STRESS_CREW_H
#define STRESS_CREW_H

#include "check/judge.h"
#include "work/arena.h"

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
void crew_free(stress_crew *crew);

/* Each fills a vacant seat: with a child of this process, or of the life in `parent`. */
void crew_spawn(stress_crew *crew, int seat);
void crew_order_fork(stress_crew *crew, int seat, int parent);

void crew_kill(stress_crew *crew, int seat);

/* Notices births, stops and deaths, and gives the judge all that the dead have minted. */
void crew_poll(stress_crew *crew);

bool crew_has_minted(const stress_crew *crew, int seat);

__attribute__((format(printf, 2, 3))) void crew_fail(stress_crew *crew, const char *format, ...);

#endif
