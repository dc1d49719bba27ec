/* A peer that counts, and fails in the one call that $PEER_CALLS names; with 0, in peer_open.
 * With $PEER_SLOW, its first call in each millisecond takes 5 µs. */
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

static _Atomic int64_t last;
static int64_t limit = INT64_MAX;
static int slow;

static int64_t now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void linger_in_fresh_tick(void)
{
    static int64_t last_ms;
    int64_t start_us = now_us();
    while (start_us / 1000 != last_ms && now_us() <= start_us + 5)
        continue;
    last_ms = start_us / 1000;
}

void *peer_open(void)
{
    const char *calls = getenv("PEER_CALLS");
    slow = getenv("PEER_SLOW") != NULL;
    if (calls)
        limit = strtoll(calls, NULL, 10);
    return limit ? (void *)&last : NULL;
}

int64_t peer_next(void *state)
{
    if (slow)
        linger_in_fresh_tick();
    int64_t id = atomic_fetch_add((_Atomic int64_t *)state, 1) + 1;
    return id == limit ? -42 : id;
}
