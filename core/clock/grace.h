/* Grace periods that nobody waits for.
 *
 * liburcu ends a grace period in two ways: synchronize_rcu, which one stopped reader holds up for
 * good, and call_rcu, which starts a thread that keeper=manual forbids. So the keeper polls
 * liburcu's own record of each reader instead, a little on every round. */
#ifndef SLEET_GRACE_H
#define SLEET_GRACE_H

#include "clock/rcu.h"

/* The record of liburcu's that this thread was last enrolled with. */
extern _Thread_local struct urcu_bp_reader *sleet_enrolled_reader;

/* Must hold before a thread enters a read section. liburcu drops its record when a thread exits,
 * and another library's exit hook may mint after that. */
SLEET_INLINE bool sleet_reader_is_enrolled(void)
{
    return sleet_enrolled_reader && sleet_enrolled_reader == URCU_TLS(urcu_bp_reader);
}

/* Takes a lock and allocates. False if memory is out. */
bool sleet_reader_enrol(void);

typedef struct {
    struct sleet_reader *waiting_for;
} sleet_grace;

/* Interrupts the CPUs that run this process; false if the kernel will not. Whoever begins or polls
 * must be enrolled, which keeps liburcu's records mapped while the process exits. */
bool sleet_grace_begin(sleet_grace *grace);

/* Whether every read section that was open at the beginning has ended. If so, interrupts again. */
bool sleet_grace_poll(sleet_grace *grace);

#endif
