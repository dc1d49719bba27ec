/* liburcu, in its "bulletproof" flavour, which asks nothing of the caller's threads. */
#ifndef SLEET_RCU_H
#define SLEET_RCU_H

/* liburcu places its records with less alignment than it declares, which UBSan would stop at. */
#define SLEET_ANY_ALIGNMENT __attribute__((no_sanitize("alignment")))
SLEET_ANY_ALIGNMENT static inline void _urcu_bp_read_lock(void);
SLEET_ANY_ALIGNMENT static inline void _urcu_bp_read_lock_update(unsigned long tmp);
SLEET_ANY_ALIGNMENT static inline void _urcu_bp_read_unlock(void);

#define _LGPL_SOURCE /* makes the read side inline */
#include <urcu/urcu-bp.h>

#include "base/common.h"
#include "sanitizer.h"

#if !defined(SLEET_THREAD_SANITIZER) && !defined(__clang_analyzer__)

#define sleet_rcu_enter() urcu_bp_read_lock()
#define sleet_rcu_leave() urcu_bp_read_unlock()
#define sleet_rcu_load(pointer) rcu_dereference(pointer)
#define sleet_rcu_publish(pointer, value) rcu_assign_pointer(pointer, value)
#define sleet_rcu_grace_ended() ((void)0)

#else

/* ThreadSanitizer sees none of liburcu's barriers. So it gets the library's own read side, which is
 * not instrumented, and is told what the barriers order. The static analyser gets the same, as it
 * cannot tell that registering fills the record. */
#include <sanitizer/tsan_interface.h>
#undef urcu_bp_read_lock
#undef urcu_bp_read_unlock
void urcu_bp_read_lock(void);
void urcu_bp_read_unlock(void);
#define sleet_rcu_enter() urcu_bp_read_lock()
#define sleet_rcu_leave() (__tsan_release(&urcu_bp_gp), urcu_bp_read_unlock())
#define sleet_rcu_load(pointer) __atomic_load_n(&(pointer), __ATOMIC_ACQUIRE)
#define sleet_rcu_publish(pointer, value) __atomic_store_n(&(pointer), value, __ATOMIC_RELEASE)
#define sleet_rcu_grace_ended() __tsan_acquire(&urcu_bp_gp)

#endif

#endif
