#include "keeper/actions.h"
#include "keeper/keeper.h"

/* A process with mlockall pays for every page. TLS and HTTP need the larger. */
enum { STACK_SIZE = 128 * 1024, MODULE_STACK_SIZE = 512 * 1024 };

static void keep_clock(void *context)
{
    sleet_keeper_threads *threads = context;
    while (sleet_thread_nap(&threads->clock, sleet_keeper_update_clock_if_late(threads->keeper)))
        continue;
}

/* If it cannot start, the clock waits for the registry, and the statistics say so. */
static void match_clock_thread(sleet_keeper_threads *threads)
{
    sleet_keeper_state state;
    sleet_state_read(threads->keeper, &state);
    bool keeps = sleet_keeper_keeps(threads->keeper, &state);
    if (threads->keeper->registry->address.place == SLEET_AT_NONE || !keeps)
        sleet_thread_stop(&threads->clock);
    else if (!threads->clock.running)
        sleet_thread_start(&threads->clock, NULL);
}

static void step(void *context)
{
    sleet_keeper_threads *threads = context;
    do {
        if (threads->keeper->segment->path)
            match_clock_thread(threads);
    } while (sleet_thread_nap(&threads->stepper, sleet_keeper_step(threads->keeper)));
}

int sleet_keeper_threads_start(sleet_keeper_threads *threads, sleet_keeper *keeper,
                               sleet_error *error)
{
    int64_t cpu = keeper->registry->options->keeper;
    size_t stack_size = keeper->holds_locks ? STACK_SIZE : MODULE_STACK_SIZE;
    *threads = (sleet_keeper_threads){
        keeper,
        {"sleet-keeper", stack_size, cpu, step, .context = threads},
        {"sleet-clock", STACK_SIZE, cpu, keep_clock, .context = threads},
    };
    /* Now, since the program may forbid new threads once it has opened. */
    match_clock_thread(threads);
    int status = sleet_thread_start(&threads->stepper, error);
    if (status != 0)
        sleet_thread_stop(&threads->clock);
    return status;
}

void sleet_keeper_threads_stop(sleet_keeper_threads *threads)
{
    sleet_thread_stop(&threads->stepper);
    sleet_thread_stop(&threads->clock);
}
