#include "clock/grace.h"

#include <linux/membarrier.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* liburcu never moves a record, and hands an exited thread's to the next new one. So this list only
 * grows, and no longer than the most threads that have lived at once. */
struct sleet_reader {
    struct urcu_bp_reader *record;
    struct sleet_reader *next;
};
static _Atomic(struct sleet_reader *) readers;

_Thread_local struct urcu_bp_reader *sleet_enrolled_reader;

bool sleet_reader_enrol(void)
{
    urcu_bp_register_thread();
    struct urcu_bp_reader *record = URCU_TLS(urcu_bp_reader);
    struct sleet_reader *reader = atomic_load(&readers);
    while (reader && reader->record != record)
        reader = reader->next;

    if (!reader) {
        reader = malloc(sizeof *reader);
        if (!reader)
            return false;
        *reader = (struct sleet_reader){record, atomic_load(&readers)};
        while (!atomic_compare_exchange_weak(&readers, &reader->next, reader))
            continue;
    }
    sleet_enrolled_reader = record;
    return true;
}

/* Pairs with the barriers on entering and leaving a read section. Where liburcu has registered for
 * membarrier, those bind the compiler only, and this has the kernel supply the rest. */
static bool barrier_on_all_threads(void)
{
    cmm_smp_mb();
    return !urcu_bp_has_sys_membarrier ||
           syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0;
}

SLEET_ANY_ALIGNMENT __attribute__((no_sanitize("thread"))) static bool
is_reading(const struct sleet_reader *reader)
{
    return *(volatile unsigned long *)&reader->record->ctr & URCU_BP_GP_CTR_NEST_MASK;
}

bool sleet_grace_begin(sleet_grace *grace)
{
    /* After this, a reader either shows as reading or will load the newest snapshot. */
    if (!barrier_on_all_threads())
        return false;
    grace->waiting_for = atomic_load(&readers);
    return true;
}

bool sleet_grace_poll(sleet_grace *grace)
{
    while (grace->waiting_for && !is_reading(grace->waiting_for))
        grace->waiting_for = grace->waiting_for->next;

    /* Orders the readers' last loads before the caller's reuse of the memory. */
    if (grace->waiting_for || !barrier_on_all_threads())
        return false;
    sleet_rcu_grace_ended();
    return true;
}
