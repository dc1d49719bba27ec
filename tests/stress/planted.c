/* Makes the library misbehave in the way that $PLANT names, for sleet-stress to find. Threads wait
 * for each other and not for the clock, so a loaded machine plants the same fault. */
#include <sleet.h>

#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/stopwatch.h"

int64_t __real_sleet_next(sleet *gen);
int64_t __wrap_sleet_next(sleet *gen);
int __real_sleet_stream_find(sleet *gen, uint64_t key, sleet_stream **stream);
int __wrap_sleet_stream_find(sleet *gen, uint64_t key, sleet_stream **stream);

/* In the twitter layout. */
#define MACHINE_BIT (INT64_C(1) << 12)
#define DATACENTER_BIT (INT64_C(1) << 17)
#define HOUR (INT64_C(3600000) << 22)

enum { VICTIM_CALL = 100, RING_STREAKS = 65536 };

static struct {
    _Atomic int arrivals;
    _Atomic int64_t twice_given;
    _Atomic int64_t others_calls;
} * shared; /* between processes too */

static _Thread_local int rank; /* by first call, from 1; the first thread is the victim */
static _Thread_local int64_t calls;
static _Thread_local int64_t kept;

/* Stands in for sleet_next. It is exported, so that dlsym finds it by its name. */
#define PLANT(name)                                                          \
    __attribute__((visibility("default"))) int64_t plant_##name(sleet *gen); \
    int64_t plant_##name(sleet *gen)

static int64_t on_victim_call(int64_t planted, int64_t otherwise)
{
    return rank == 1 && calls == VICTIM_CALL ? planted : otherwise;
}

/* The first two threads start with one ID, minted while both are in their call. */
PLANT(duplicate)
{
    if (calls == 1 && rank == 2)
        shared->twice_given = __real_sleet_next(gen);
    if (calls == 1 && rank <= 2) {
        while (!shared->twice_given)
            stopwatch_sleep(MILLISECOND);
        return shared->twice_given;
    }
    int64_t id;
    while ((id = __real_sleet_next(gen)) >= 0 && id <= shared->twice_given)
        continue;
    return id;
}

/* The victim sits on its first ID until the other thread, which skips every second ID and so makes
 * a streak of each, has filled its ring and has had to stop. */
static int64_t stall_after(int64_t (*mint)(sleet *), sleet *gen)
{
    int64_t id = mint(gen);
    if (rank != 1) {
        shared->others_calls++;
        return calls == 1 ? id : mint(gen);
    }
    for (int64_t seen = -1; calls == 1 && (seen < RING_STREAKS || seen != shared->others_calls);) {
        seen = shared->others_calls;
        stopwatch_sleep(300 * MILLISECOND);
    }
    return id;
}

PLANT(stall)
{
    return stall_after(__real_sleet_next, gen);
}

PLANT(stalled_duplicate)
{
    return stall_after(plant_duplicate, gen);
}

PLANT(reorder)
{
    if (rank == 1 && calls == VICTIM_CALL)
        kept = __real_sleet_next(gen);
    return rank == 1 && calls == VICTIM_CALL + 1 ? kept : __real_sleet_next(gen);
}

PLANT(machine)
{
    return __real_sleet_next(gen) ^ on_victim_call(MACHINE_BIT, 0);
}

PLANT(datacenter)
{
    return __real_sleet_next(gen) ^ on_victim_call(DATACENTER_BIT, 0);
}

PLANT(early)
{
    return __real_sleet_next(gen) - on_victim_call(HOUR, 0);
}

PLANT(late)
{
    return __real_sleet_next(gen) + on_victim_call(HOUR, 0);
}

/* Counts up within the tick of its first ID. */
PLANT(frozen)
{
    stopwatch_sleep(MILLISECOND);
    kept = calls == 1 ? __real_sleet_next(gen) : kept + 1;
    return kept;
}

PLANT(slow)
{
    if (rank == 1)
        stopwatch_sleep(MILLISECOND);
    return __real_sleet_next(gen);
}

PLANT(hiccup)
{
    if (calls == 1)
        stopwatch_sleep(300 * MILLISECOND);
    return __real_sleet_next(gen);
}

PLANT(failure)
{
    return on_victim_call(SLEET_ELEASE, __real_sleet_next(gen));
}

PLANT(crash)
{
    if (calls == VICTIM_CALL)
        raise(SIGKILL);
    return __real_sleet_next(gen);
}

PLANT(hang)
{
    if (calls == VICTIM_CALL)
        pause();
    return __real_sleet_next(gen);
}

PLANT(unaware_of_fork)
{
    int64_t id = __real_sleet_next(gen);
    return id == SLEET_EFORKED ? 1 : id;
}

/* The next three do not depend on any one process, which chaos may kill. */

/* Now and then hands out the last ID of another member, where that keeps this thread's rising. */
PLANT(echo)
{
    int64_t others = shared->twice_given;
    kept = calls % 10 == 0 && others > kept ? others : sleet_next_after(gen, kept);
    shared->twice_given = kept;
    return kept;
}

PLANT(lapsing)
{
    return calls % 10 == 0 ? SLEET_ELEASE : __real_sleet_next(gen);
}

/* A forked child starts with the forking thread's last ID. */
PLANT(replay_after_fork)
{
    static _Thread_local pid_t process;
    if (calls == 1 || process == getpid())
        kept = __real_sleet_next(gen);
    process = getpid();
    return kept;
}

/* A forked child goes on with the IDs that the forking thread had taken ahead. */
PLANT(run_survives_fork)
{
    static int64_t run[64], left;
    if (gettid() != getpid())
        return __real_sleet_next(gen);
    if (left == 0 && sleet_next_batch(gen, run, 64) == 64)
        left = 64;
    return left ? run[64 - left--] : SLEET_EAGAIN;
}

/* The last two give a key another stream in each thread or process, and leave sleet_next alone.
 * Every ID is then unique, and every thread's IDs rise. */
PLANT(stream_for_each_thread)
{
    return __real_sleet_next(gen);
}

PLANT(stream_for_each_process)
{
    return __real_sleet_next(gen);
}

static int64_t (*planted_next)(sleet *gen);

__attribute__((constructor)) static void choose_plant(void)
{
    char name[64];
    snprintf(name, sizeof name, "plant_%s", getenv("PLANT") ? getenv("PLANT") : "");
    *(void **)&planted_next = dlsym(RTLD_DEFAULT, name);
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (!planted_next || shared == MAP_FAILED)
        abort();
}

int64_t __wrap_sleet_next(sleet *gen)
{
    if (calls++ == 0)
        rank = ++shared->arrivals;
    return planted_next(gen);
}

int __wrap_sleet_stream_find(sleet *gen, uint64_t key, sleet_stream **stream)
{
    static _Atomic int process_rank;
    int arrival = ++shared->arrivals;
    atomic_compare_exchange_strong(&process_rank, &(int){0}, arrival);
    if (planted_next == plant_stream_for_each_thread)
        key = (uint64_t)arrival;
    if (planted_next == plant_stream_for_each_process)
        key = (uint64_t)process_rank;
    return __real_sleet_stream_find(gen, key, stream);
}
