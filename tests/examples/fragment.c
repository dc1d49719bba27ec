/* What the manual's fragments of C take for granted. manual.py names the fragment in BLOCK. */
#include <assert.h>
#include <sleet.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>

static int turns;

static inline bool event_is_ready(void)
{
    return ++turns > 1000;
}

static inline bool is_running(void)
{
    return ++turns <= 3;
}

static inline void handle_events(sleet *gen, int64_t due_ns)
{
    assert(sleet_next(gen) > 0);
    nanosleep(&(struct timespec){due_ns / 1000000000, due_ns % 1000000000}, NULL);
}

int main(void)
{
    sleet *gen = sleet_open("datacenter=31 machine=31", NULL);
    assert(gen);
#ifdef BLOCK
#include BLOCK
#endif
    sleet_close(gen);
}
