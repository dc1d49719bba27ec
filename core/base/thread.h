/* A thread of sleet's own, which stays out of the program's way: it takes no signals, has the
 * ordinary scheduling policy and a small stack, and keeps off isolated and pinned CPUs. */
#ifndef SLEET_THREAD_H
#define SLEET_THREAD_H

#include <pthread.h>
#include <sleet.h>

#include "base/common.h"

typedef struct {
    const char *name;
    size_t stack_size;
    int64_t cpu;                 /* to pin it to, or negative */
    void (*body)(void *context); /* returns once sleet_thread_nap has given false */
    void *context;

    bool running;
    pthread_t id;
    _Atomic uint32_t stopping; /* a futex */
} sleet_thread;

/* The first five fields must be set. */
int sleet_thread_start(sleet_thread *thread, sleet_error *error);

/* On the thread itself: sleeps for `ns`. False as soon as it is to stop. */
bool sleet_thread_nap(sleet_thread *thread, int64_t ns);

/* Returns when the body has. Does nothing unless the thread is running. */
void sleet_thread_stop(sleet_thread *thread);

#endif
