/* The host's clocks, and what can go wrong with them. Reading one here takes no time. */
#ifndef SIMULATION_CLOCKS_H
#define SIMULATION_CLOCKS_H

#include "base/common.h"

/* Starts the time since boot and the counters afresh. The wall clock goes on. */
void clocks_boot(void);

int64_t clocks_wall_ns(void);

/* What the library reads: the wall clock, or the time of a glitch, which nothing may follow. */
int64_t clocks_shown_wall_ns(void);

int64_t clocks_boot_ns(void);
uint64_t clocks_counter(uint32_t cpu);
bool clocks_counter_is_trusted(void);

/* How far the wall clock is behind the furthest ahead that it has ever been set. */
int64_t clocks_set_back_ns(void);

/* In true time; negative before the first step. A glitch counts from its end. */
int64_t clocks_last_step_ns(void);

bool clocks_has_stepped_forward(void);

/* How long a generator may watch the steps forward so far before it follows them. */
int64_t clocks_patience_ns(void);

/* Whether a step may have led past the layout's end, so that a generator never follows it. */
bool clocks_may_be_ignored(void);

/* Whether the counters of any two CPUs differ. */
bool clocks_were_skewed_since(int64_t ns);

void clocks_step_wall(int64_t ns);

/* Shows a time `ns` beyond any so far, for `lasts_ns`. False if the run has had its glitch: a
 * keeper that slept from one to the next would take them for one that has lasted. */
bool clocks_glitch(int64_t ns, int64_t lasts_ns);

void clocks_drift(int64_t parts_per_million);
void clocks_shift_counters(int64_t ns);
void clocks_shift_counter(uint32_t cpu, int64_t ns);
void clocks_toggle_trust(void);

#endif
