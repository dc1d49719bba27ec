/* The run itself: starts the crew, keeps the judge and the chaos at work, and decides when to end.
 * It has one thread, so it can fork at any time. */
#ifndef STRESS_SUPERVISOR_H
#define STRESS_SUPERVISOR_H

#include "chaos.h"
#include "id_file.h"

typedef struct {
    const stress_settings *settings;
    shared_arena *arena;
    judge judge;
    stress_crew crew;
    stress_chaos chaos;
    id_file output;
} stress_run;

/* Prepares a run that is all zeros. Returns an exit status; supervisor_free is due either way. */
int supervisor_init(stress_run *run, const stress_settings *settings);
void supervisor_free(stress_run *run);

/* Returns once every worker is gone and every ID is checked. */
void supervisor_run(stress_run *run);

#endif
