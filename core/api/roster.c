#include "api/roster.h"

#include "base/error.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static const sleet *generators[SLEET_GENERATORS_MAX];
static uint32_t last_serial;

static void before_fork(void)
{
    pthread_mutex_lock(&mutex);
    urcu_bp_before_fork();
}

static void after_fork_in_parent(void)
{
    urcu_bp_after_fork_parent();
    pthread_mutex_unlock(&mutex);
}

static void after_fork_in_child(void)
{
    for (size_t i = 0; i < SLEET_GENERATORS_MAX; i++)
        if (generators[i])
            sleet_cells_wipe(&generators[i]->lanes);
    urcu_bp_after_fork_child();
    pthread_mutex_unlock(&mutex);
}

static bool watching_forks;

static void watch_forks(void)
{
    watching_forks = pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) == 0;
}

int sleet_roster_add(sleet *gen, sleet_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    if (!watching_forks)
        return sleet_fail(error, SLEET_EIO, "out of memory for the fork handlers");

    pthread_mutex_lock(&mutex);
    size_t seat = 0;
    while (seat < SLEET_GENERATORS_MAX && generators[seat])
        seat++;
    if (seat < SLEET_GENERATORS_MAX) {
        generators[seat] = gen;
        gen->seat_offset = seat * sizeof(sleet_seat);
        gen->serial = last_serial = last_serial % UINT32_MAX + 1;
    }
    pthread_mutex_unlock(&mutex);

    if (seat == SLEET_GENERATORS_MAX)
        return sleet_fail(error, SLEET_EBUSY,
                          "%d generators are open in this process, which is the most; threads can "
                          "share one",
                          SLEET_GENERATORS_MAX);
    return 0;
}

void sleet_roster_remove(const sleet *gen)
{
    if (!gen->serial)
        return;
    pthread_mutex_lock(&mutex);
    generators[gen->seat_offset / sizeof(sleet_seat)] = NULL;
    pthread_mutex_unlock(&mutex);
}
