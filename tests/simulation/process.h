/* A simulated process: it opens a generator, lets its threads mint, closes it, and starts over. */
#ifndef SIMULATION_PROCESS_H
#define SIMULATION_PROCESS_H

#include "scenario.h"
#include "tasks.h"

/* What the checks have seen of one segment, through all the generators that have mapped it. */
typedef struct lineage {
    ino_t inode; /* of its file, or 0 */
    int sandbox;
    bool is_hidden; /* its file was deleted or replaced */
    int64_t highest_id;
    int64_t highest_of_stream[STREAMS_MAX];
    struct claim *claims;
    const struct life *keeper; /* the last to have named itself that */
    int64_t keeper_left_ns;
    int64_t unkept_ns; /* when it was last seen with no member that maintains it */
    int64_t hindered_until_ns;
    uint64_t stores[SLEET_LATCH_COPIES];      /* to each of the latch's copies, so far */
    struct task *writers[SLEET_LATCH_COPIES]; /* the last to take each */
    int64_t made_ns;
    struct lineage *earlier;
} lineage;

/* One generator, from the call that opens it to its close or crash. */
typedef struct life {
    sleet *gen; /* NULL while it opens */
    char options[512];
    bool manual;
    bool idles; /* it is manual, and does not call sleet_maintain */
    bool shares;
    int64_t machine; /* or -1 for `auto` */
    int64_t machines;
    int64_t timeout_ns;
    int64_t open_timeout_ns;
    int64_t after;
    sleet_description description;
    task *keeper;
    sleet_stream *streams[STREAMS_MAX]; /* those that it has asked for */
    bool only_streams; /* while faults strike; a shutdown can then seal every word */
    int callers;
    int64_t opened_ns;
    task *about_to_shut_down; /* its main thread, while that waits for a call to overlap */
    bool shuts_down;          /* from the call to sleet_shutdown on */
    bool has_shut_down;
    bool closing;

    /* For recovery.c. */
    bool must_restart;
    int64_t last_result;
    char last_error[256];

    /* Once it has mapped a segment. */
    const sleet_segment_start *segment;
    size_t segment_size;
    lineage *lineage;
} life;

typedef struct process {
    life *life;     /* or NULL */
    task *retrying; /* its main thread, while that waits to try opening again */
    bool is_steady; /* it will open and close no more by itself */
} process;

extern process processes[PROCESSES_MAX];

int process_number(const process *which);
int process_sandbox(const process *which);
void process_start(process *fresh);

/* Kills it wherever its threads are, and starts another in its place. */
void process_crash(process *victim);

/* This thread is about to commit an ID. If a shutdown is due, it may come just now. */
void process_tempt_shutdown(void);

/* Has a thread call sleet_maintain until the generator closes. */
void process_start_maintaining(process *host);

/* On a thread of the process. A failed open leaves it with no life. */
int process_open(const life *plan, sleet_error *error);
void process_close(void);

/* A life that has yet to be opened. Once faults have stopped, one whose opening must succeed. */
life plan_draw(void);

/* The same options once more. */
life plan_again(const life *former);

#endif
