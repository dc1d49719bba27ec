/* Minting, and the lock that keeps close() away. Each call first tries the library's call that
 * never waits, and so keeps the GIL. A closed generator's NULL gives a code too, so the slow path
 * also tells of that. */
#include "generator.h"

enum { IDS_AT_ONCE = 1024, NS_PER_MS = 1000000, LAG_WARNING_MS = 60000 };

static unsigned long forks;

void count_fork(void)
{
    forks++;
}

/* A child inherits the lock as held by threads that it does not have. */
pthread_rwlock_t *lock_of(generator *self)
{
    if (self->forks != forks) {
        self->calls = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
        self->forks = forks;
    }
    return &self->calls;
}

PyObject *raise_closed(void)
{
    return raise_error(SLEET_EINVAL, "the generator is closed");
}

PyObject *raise_failure(generator *self, int64_t code)
{
    if (code == SLEET_EINVAL && !self->gen)
        return raise_closed();
    sleet_error error;
    sleet_explain(self->gen, (int)code, &error);
    const char *advice =
        code == SLEET_EFORKED ? ": open it with share=\"host\", or after the fork" : "";
    return raise_error(code, "%s%s", error.message, advice);
}

bool begin_waiting(generator *self, waiting_call *call)
{
    if (!self->gen) {
        raise_closed();
        return false;
    }
    *call = (waiting_call){.gen = self->gen, .lock = lock_of(self)};
    pthread_rwlock_rdlock(call->lock); /* never waits: a writer has cleared self->gen first */
    call->thread = PyEval_SaveThread();
    return true;
}

void end_waiting(const waiting_call *call)
{
    pthread_rwlock_unlock(call->lock); /* first: at exit, a daemon thread never gets the GIL back */
    PyEval_RestoreThread(call->thread);
}

static int64_t try_next(sleet *gen, sleet_stream *stream)
{
    return stream ? sleet_stream_try_next(gen, stream) : sleet_try_next(gen);
}

/* -1, with an exception set, on failure. */
static int64_t wait_for_id(generator *self, sleet_stream *stream)
{
    waiting_call call;
    if (!begin_waiting(self, &call))
        return -1;
    int64_t id = stream ? sleet_stream_next(call.gen, stream) : sleet_next(call.gen);
    end_waiting(&call);
    if (id < 0)
        raise_failure(self, id);
    return id;
}

PyObject *mint(generator *self, sleet_stream *stream)
{
    int64_t id = try_next(self->gen, stream);
    if (id < 0)
        id = wait_for_id(self, stream);
    return id < 0 ? NULL : PyLong_FromLong(id);
}

PyObject *try_to_mint(generator *self, sleet_stream *stream)
{
    int64_t id = try_next(self->gen, stream);
    if (id == SLEET_EAGAIN)
        return none();
    return id < 0 ? raise_failure(self, id) : PyLong_FromLong(id);
}

static bool fill_list(generator *self, sleet_stream *stream, PyObject *list, Py_ssize_t count)
{
    for (Py_ssize_t done = 0; done < count;) {
        if (done > 0 && PyErr_CheckSignals() != 0)
            return false;
        int64_t ids[IDS_AT_ONCE];
        size_t wanted = (size_t)Py_MIN(count - done, IDS_AT_ONCE);
        int64_t got = stream ? sleet_stream_try_next_batch(self->gen, stream, ids, wanted)
                             : sleet_try_next_batch(self->gen, ids, wanted);
        if (got < 0) {
            got = 1;
            if ((*ids = wait_for_id(self, stream)) < 0)
                return false;
        }
        for (int64_t i = 0; i < got; i++) {
            PyObject *id = PyLong_FromLong(ids[i]);
            if (!id)
                return false;
            PyList_SetItem(list, done++, id);
        }
    }
    return true;
}

PyObject *mint_batch(generator *self, sleet_stream *stream, PyObject *count)
{
    Py_ssize_t n = PyNumber_AsSsize_t(count, PyExc_OverflowError);
    if (n < 0)
        return PyErr_Occurred() ? NULL
                                : raise_error(SLEET_EINVAL, "%zd IDs: expected 0 or more", n);
    PyObject *list = PyList_New(n);
    if (!list)
        return NULL;
    /* Other threads run while this one waits, and must not find a list with holes. */
    PyObject_GC_UnTrack(list);
    if (fill_list(self, stream, list, n))
        PyObject_GC_Track(list);
    else
        Py_CLEAR(list);
    return list;
}

/* For the calls with an ID or a time of the caller's, which `check` may find to be at fault. */
static PyObject *mint_with(generator *self, int64_t (*next)(sleet *, int64_t),
                           int (*check)(sleet *, int64_t, sleet_error *), int64_t argument)
{
    waiting_call call;
    if (!begin_waiting(self, &call))
        return NULL;
    sleet_error error;
    int64_t id = next(call.gen, argument);
    bool is_to_blame = id == SLEET_ECLOCK && check(call.gen, argument, &error) == SLEET_ECLOCK;
    end_waiting(&call);
    if (is_to_blame)
        return raise_error(id, "%s", error.message);
    return id < 0 ? raise_failure(self, id) : PyLong_FromLong(id);
}

PyObject *next_after(PyObject *self, PyObject *id)
{
    int64_t after;
    return convert_id(id, &after)
               ? mint_with((generator *)self, sleet_next_after, sleet_check_id, after)
               : NULL;
}

/* A timestamp may lag its ID a little. One that lags by a minute is an old row's, or in ms. */
static bool is_far_later(sleet *gen, int64_t id, int64_t unix_ns)
{
    sleet_parts parts;
    return sleet_decode(sleet_layout_of(gen), id, &parts) == 0 &&
           parts.unix_ms - unix_ns / NS_PER_MS > LAG_WARNING_MS;
}

PyObject *next_at_ns(PyObject *self, PyObject *unix_ns)
{
    generator *owner = (generator *)self;
    int64_t time_ns;
    if (!PyArg_Parse(unix_ns, "l", &time_ns))
        return NULL;
    int64_t at_once = sleet_try_next_at(owner->gen, time_ns);
    PyObject *id = at_once >= 0 ? PyLong_FromLong(at_once)
                                : mint_with(owner, sleet_next_at, sleet_check_time, time_ns);
    /* The text names no time, so that Python shows it once for each line that calls. */
    if (id && owner->gen && is_far_later(owner->gen, PyLong_AsLong(id), time_ns) &&
        PyErr_WarnEx(PyExc_RuntimeWarning,
                     "next_at gave an ID that is over a minute later than the time given, since a "
                     "generator never goes back in time. For old rows, use sleet.backfill. An int "
                     "must be Unix nanoseconds",
                     2) != 0)
        Py_CLEAR(id);
    return id;
}
