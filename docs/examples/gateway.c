/* An order gateway. Two pinned sessions stamp orders and pass them through a ck_ring to a pinned
 * matcher, which stamps each order's acknowledgement and prints the pair. All share one generator.
 *
 *     cc -pthread gateway.c $(pkg-config --cflags --libs sleet ck)
 */
#include <ck_ring.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <sleet.h>
#include <stdio.h>
#include <stdlib.h>

enum { SESSIONS = 2, ORDERS_EACH = 5000, RING_SIZE = 1024 };

struct order {
    int64_t id;
    int session;
    int quantity;
};
CK_RING_PROTOTYPE(order, order)

static sleet *gen;
static ck_ring_t ring;
static struct order slots[RING_SIZE];

static int64_t checked(int64_t result)
{
    if (result >= 0)
        return result;
    fprintf(stderr, "gateway: %s\n", sleet_strerror((int)result));
    _Exit(1);
}

/* Pinning also warms the thread, so that its first order is as quick as the rest. */
static void take_cpu(int thread)
{
    sleet_description about;
    checked(sleet_describe(gen, &about, sizeof about));
    int cpu = sleet_lane_at(gen, (size_t)(thread % about.lanes))->cpu;
    if (sleet_pin(gen, (unsigned)cpu) != 0)
        perror("gateway: going on unpinned");
}

static void *run_session(void *number)
{
    int session = *(int *)number;
    take_cpu(1 + session);
    for (int i = 0; i < ORDERS_EACH; i++) {
        struct order order = {checked(sleet_next(gen)), session, 100 * (1 + i % 5)};
        while (!ck_ring_enqueue_mpsc_order(&ring, slots, &order))
            sched_yield(); /* with a CPU for each thread, spin instead */
    }
    return NULL;
}

static void run_matcher(void)
{
    take_cpu(0);
    for (int i = 0; i < SESSIONS * ORDERS_EACH; i++) {
        struct order order;
        while (!ck_ring_dequeue_mpsc_order(&ring, slots, &order))
            sched_yield();
        /* Within one tick, another CPU's IDs may lie above this one's. sleet_next_after makes the
         * acknowledgement sort after its order all the same. */
        int64_t acknowledgement = checked(sleet_next_after(gen, order.id));
        printf("session %d order %" PRId64 " quantity %d acknowledged %" PRId64 "\n", order.session,
               order.id, order.quantity, acknowledgement);
    }
}

int main(void)
{
    sleet_error error;
    gen = sleet_open("datacenter=3 machine=9", &error);
    if (!gen) {
        fprintf(stderr, "gateway: %s\n", error.message);
        return 1;
    }
    ck_ring_init(&ring, RING_SIZE);

    pthread_t threads[SESSIONS];
    int numbers[SESSIONS];
    for (int i = 0; i < SESSIONS; i++) {
        numbers[i] = i;
        if (pthread_create(&threads[i], NULL, run_session, &numbers[i]) != 0) {
            fputs("gateway: cannot start a thread\n", stderr);
            _Exit(1);
        }
    }
    run_matcher();
    for (int i = 0; i < SESSIONS; i++)
        pthread_join(threads[i], NULL);
    sleet_close(gen);
    return 0;
}
