/* What the generator's type, its minting calls and its streams share.
 *
 * A call that cannot wait keeps the GIL: handing it over costs more than the ID, and up to 5 ms to
 * get back. That also keeps close() away. Any other call trades the GIL for a read lock. close()
 * takes the handle from new calls, then waits for that lock.
 */
#ifndef SLEET_PYTHON_GENERATOR_H
#define SLEET_PYTHON_GENERATOR_H

#include "native.h"

#include <pthread.h>

typedef struct {
    PyObject base;
    sleet *gen; /* NULL once closed */
    bool opened;
    bool has_after;        /* the option, with which finding a stream may wait */
    PyObject *stream_type; /* NULL until the first stream */
    pthread_rwlock_t calls;
    unsigned long forks; /* when `calls` was made */
} generator;

/* A call that may wait. Between its beginning and its end, only `gen` may be touched. */
typedef struct {
    sleet *gen;
    pthread_rwlock_t *lock;
    PyThreadState *thread;
} waiting_call;

/* The first is the handler for a forked child. The second needs the GIL. */
void count_fork(void);
pthread_rwlock_t *lock_of(generator *self);

/* False, with an exception set, if the generator is closed. */
bool begin_waiting(generator *self, waiting_call *call);
void end_waiting(const waiting_call *call);

/* These raise the error for a closed generator, or for a call's negative code, and return NULL. */
PyObject *raise_closed(void);
PyObject *raise_failure(generator *self, int64_t code);

/* These mint on `stream`, or on the thread's own lane if it is NULL. */
PyObject *mint(generator *self, sleet_stream *stream);
PyObject *try_to_mint(generator *self, sleet_stream *stream);
PyObject *mint_batch(generator *self, sleet_stream *stream, PyObject *count);

/* Methods of the generator. */
PyObject *next_after(PyObject *self, PyObject *id);
PyObject *next_at_ns(PyObject *self, PyObject *unix_ns);
PyObject *find_stream(PyObject *self, PyObject *key);

#endif
