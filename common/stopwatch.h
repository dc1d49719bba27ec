/* A program's own time, which no step of the wall clock moves. */
#ifndef CLI_STOPWATCH_H
#define CLI_STOPWATCH_H

#include <stdint.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

int64_t stopwatch_ns(void);

/* The wall clock, which may step. */
int64_t stopwatch_wall_ns(void);

/* What to add to the stopwatch to get the wall clock, as they stand now. */
int64_t stopwatch_to_wall_ns(void);

/* What one reading takes. */
int64_t stopwatch_cost_ns(void);

/* A signal may cut it short. */
void stopwatch_sleep(int64_t duration_ns);

#endif
