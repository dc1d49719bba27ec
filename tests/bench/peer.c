/* A peer that counts, and fails in the one call that $PEER_CALLS names; with 0, in peer_open. */
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

static _Atomic int64_t last;
static int64_t limit = INT64_MAX;

void *peer_open(void)
{
    const char *calls = getenv("PEER_CALLS");
    if (calls)
        limit = strtoll(calls, NULL, 10);
    return limit ? (void *)&last : NULL;
}

int64_t peer_next(void *state)
{
    int64_t id = atomic_fetch_add((_Atomic int64_t *)state, 1) + 1;
    return id == limit ? -42 : id;
}
