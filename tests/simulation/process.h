/* A simulated process: it opens a generator, lets its threads mint, closes it, and starts over. */
#ifndef SIMULATION_PROCESS_H
#define SIMULATION_PROCESS_H

#include "scenario.h"
#include "tasks.h"

/* What the checks have seen of one segment, through all the generators that have mapped it. */
typedef struct lineage {
    ino_t inode; /* of its file, or 0 */
    int64_t highest_id;
    struct claim *claims;
    int entered_claim;                        /* the number of the one that its state names */
    uint64_t stores[SLEET_LATCH_COPIES];      /* to each of the latch's copies, so far */
    struct task *writers[SLEET_LATCH_COPIES]; /* the last to take each */
    struct lineage *earlier;
} lineage;

/* One generator, from the call that opens it to its close or crash. */
typedef struct life {
    sleet *gen; /* NULL while it opens */
    char options[512];
    bool manual;
    bool shares;
    int64_t timeout_ns;
    int64_t open_timeout_ns; /* INT64_MAX if the option is not given */
    int64_t after;
    sleet_description description;
    task *keeper;
    int callers;
    bool closing;

    /* Once it has mapped a segment. */
    const sleet_segment_start *segment;
    lineage *lineage;
} life;

typedef struct process {
    life *life;     /* or NULL */
    task *retrying; /* its main thread, while that waits to try opening again */
    bool is_steady; /* it will open and close no more by itself */
} process;

extern process processes[PROCESSES_MAX];

int process_number(const process *which);
void process_start(process *fresh);

/* Kills it wherever its threads are, and starts another in its place. */
void process_crash(process *victim);

/* On a thread of the process. A failed open leaves it with no life. */
int process_open(const life *plan, sleet_error *error);
void process_close(void);

#endif
