#include "service/service.h"

#include <stdatomic.h>
#include <urcu/urcu-memb.h>

/* C11 atomics in place of rcu_dereference and rcu_assign_pointer: they cost the same, and
 * ThreadSanitizer, which cannot see into liburcu, then knows both orderings. */
static _Atomic(const service *) current;

static struct {
    _Alignas(128) _Atomic int64_t highest_id;
} readers[SERVICE_ACCEPTOR + 1];

void service_join(void)
{
    urcu_memb_register_thread();
}

void service_quit(void)
{
    urcu_memb_unregister_thread();
}

const service *service_enter(void)
{
    urcu_memb_read_lock();
    /* Pairs with the release in service_publish. */
    return atomic_load_explicit(&current, memory_order_acquire);
}

void service_leave(int reader, int64_t highest_id)
{
    /* Pairs with the acquire in service_publish. */
    atomic_store_explicit(&readers[reader].highest_id, highest_id, memory_order_release);
    urcu_memb_read_unlock();
}

int64_t service_publish(const service *fresh)
{
    atomic_store_explicit(&current, fresh, memory_order_release);
    urcu_memb_synchronize_rcu();
    int64_t highest = 0;
    for (size_t i = 0; i < sizeof readers / sizeof *readers; i++) {
        int64_t id = atomic_load_explicit(&readers[i].highest_id, memory_order_acquire);
        highest = id > highest ? id : highest;
    }
    return highest;
}
