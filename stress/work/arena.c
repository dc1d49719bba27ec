#include "work.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "common/stopwatch.h"

enum { RING_MIN = 2048, RING_MAX = 65536, ALL_RINGS = 1 << 20 };

/* Threads share a tick, so the more there are, the less each has to record. */
static size_t ring_capacity(size_t threads)
{
    size_t capacity = RING_MAX;
    while (capacity > RING_MIN && capacity * threads > ALL_RINGS)
        capacity /= 2;
    return capacity;
}

shared_arena *arena_create(const stress_settings *settings)
{
    size_t seats = (size_t)settings->processes;
    size_t threads = settings_all_threads(settings);
    size_t capacity = ring_capacity(threads);
    size_t size = sizeof(shared_arena) + seats * sizeof(shared_seat) +
                  threads * (sizeof(shared_thread) + capacity * sizeof(streak));
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;

    shared_arena *arena = (shared_arena *)memory;
    arena->settings = settings;
    arena->supervisor = getpid();
    arena->to_wall_ns = stopwatch_to_wall_ns();
    arena->end_ns = INT64_MAX;
    arena->seats = (shared_seat *)(arena + 1);
    arena->threads = (shared_thread *)(arena->seats + seats);
    streak *rings = (streak *)(arena->threads + threads);
    for (size_t i = 0; i < threads; i++) {
        arena->threads[i].trail.ring = rings + i * capacity;
        arena->threads[i].trail.capacity = capacity;
        arena->threads[i].cpu = -1;
    }
    return arena;
}

void arena_await_order(shared_seat *seat, int64_t longest_ns)
{
    struct timespec longest = {longest_ns / SECOND, longest_ns % SECOND};
    syscall(SYS_futex, &seat->doorbell, FUTEX_WAIT, 0, &longest);
}

void arena_ring(shared_seat *seat)
{
    syscall(SYS_futex, &seat->doorbell, FUTEX_WAKE, INT_MAX);
}

int64_t arena_unix_ms(const shared_arena *arena, int64_t stopwatch_reading_ns)
{
    return (stopwatch_reading_ns + arena->to_wall_ns) / MILLISECOND;
}
