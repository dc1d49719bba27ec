/* Fakes the kernel's clocks inside this process. The cycle counter stays real. */
#ifndef TEST_FAKE_TIME_H
#define TEST_FAKE_TIME_H

#include <stdint.h>

/* Back to the real clocks. No generator may be open. */
void fake_time_reset(void);

/* From now on time passes only by fake_time_pass, by sleeping, and by `ns` at each reading. Use it
 * with clock=kernel and keeper=manual. It starts at the beginning of a second. */
void fake_time_detach(int64_t ns);

/* Not even sleeping lets time pass. */
void fake_time_stand_still(void);

/* Both clocks jump. To the counter, that is a suspend. */
void fake_time_pass(int64_t ns);

void fake_time_step_wall(int64_t ns);

/* Both clocks run this much fast from now on. To the counter, that is drift. */
void fake_time_drift(int64_t parts_per_million);

/* How much sleep has been asked for since the reset. */
int64_t fake_time_slept_ns(void);

/* Called once, at this thread's next reading of a clock, after the clock has been read. */
extern _Thread_local void (*fake_time_hook)(void);

#endif
