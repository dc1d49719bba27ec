/* The base class of sleet.Generator.
 *
 * A call that cannot wait keeps the GIL: handing it over costs more than the ID, and up to 5 ms to
 * get back. That also keeps close() away. Any other call trades the GIL for a read lock. close()
 * takes the handle from new calls, then waits for that lock.
 */
#include "native.h"

#include <pthread.h>

enum { IDS_BETWEEN_SIGNAL_CHECKS = 4096, NS_PER_MS = 1000000, LAG_WARNING_MS = 60000 };

typedef struct {
    PyObject base;
    sleet *gen; /* NULL once closed */
    bool opened;
    pthread_rwlock_t calls;
    unsigned long forks; /* when `calls` was made */
} generator;

static unsigned long forks;

static void count_fork(void)
{
    forks++;
}

/* Needs the GIL. A child inherits the lock as held by threads that it does not have. */
static pthread_rwlock_t *lock_of(generator *self)
{
    if (self->forks != forks) {
        self->calls = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
        self->forks = forks;
    }
    return &self->calls;
}

static PyObject *raise_closed(void)
{
    return raise_error(SLEET_EINVAL, "the generator is closed");
}

/* A code alone does not say what the registry answered, or how the clock stepped. */
static PyObject *raise_failure(generator *self, int64_t code)
{
    const char *sentence = sleet_strerror((int)code);
    if (code == SLEET_EFORKED)
        return raise_error(code, "%s: open it with share=\"host\", or after the fork", sentence);
    sleet_statistics statistics;
    if (self->gen && sleet_stats(self->gen, &statistics, sizeof statistics) == 0 &&
        *statistics.last_error &&
        (code == SLEET_ELEASE || code == SLEET_EIO || (code == SLEET_ECLOCK && statistics.stalled)))
        return raise_error(code, "%s: %s", sentence, statistics.last_error);
    return raise_error(code, "%s", sentence);
}

static PyObject *call_without_gil(PyObject *object, int64_t (*call)(sleet *, int64_t),
                                  int64_t argument)
{
    generator *self = (generator *)object;
    sleet *gen = self->gen;
    if (!gen)
        return raise_closed();
    pthread_rwlock_t *lock = lock_of(self);
    pthread_rwlock_rdlock(lock); /* never waits: a writer has cleared self->gen first */
    PyThreadState *thread = PyEval_SaveThread();
    int64_t result = call(gen, argument);
    pthread_rwlock_unlock(lock); /* first: at exit, a daemon thread never gets the GIL back */
    PyEval_RestoreThread(thread);
    return result < 0 ? raise_failure(self, result) : PyLong_FromLong(result);
}

static int64_t call_next(sleet *gen, int64_t Py_UNUSED(argument))
{
    return sleet_next(gen);
}

static int64_t call_maintain(sleet *gen, int64_t Py_UNUSED(argument))
{
    return sleet_maintain(gen);
}

/* ---- Minting --------------------------------------------------------------------------------- */

static PyObject *mint(PyObject *self)
{
    /* NULL gives a code too, so the slow path also tells of a closed generator. */
    int64_t id = sleet_try_next(((generator *)self)->gen);
    return id >= 0 ? PyLong_FromLong(id) : call_without_gil(self, call_next, 0);
}

static PyObject *next(PyObject *self, PyObject *Py_UNUSED(arguments))
{
    return mint(self);
}

static PyObject *try_next(PyObject *object, PyObject *Py_UNUSED(arguments))
{
    generator *self = (generator *)object;
    if (!self->gen)
        return raise_closed();
    int64_t id = sleet_try_next(self->gen);
    if (id == SLEET_EAGAIN)
        return none();
    return id < 0 ? raise_failure(self, id) : PyLong_FromLong(id);
}

/* Not sleet_next_batch, which may wait and so would cost the GIL even for two IDs. */
static PyObject *batch(PyObject *self, PyObject *argument)
{
    Py_ssize_t count = PyNumber_AsSsize_t(argument, PyExc_OverflowError);
    if (count < 0)
        return PyErr_Occurred() ? NULL
                                : raise_error(SLEET_EINVAL, "%zd IDs: expected 0 or more", count);
    PyObject *ids = PyList_New(count);
    if (!ids)
        return NULL;
    /* Other threads run while this one waits, and must not find a list with holes. */
    PyObject_GC_UnTrack(ids);
    for (Py_ssize_t i = 0; i < count; i++) {
        bool interrupted = (i + 1) % IDS_BETWEEN_SIGNAL_CHECKS == 0 && PyErr_CheckSignals() != 0;
        PyObject *id = interrupted ? NULL : mint(self);
        if (!id) {
            Py_DECREF(ids);
            return NULL;
        }
        PyList_SetItem(ids, i, id);
    }
    PyObject_GC_Track(ids);
    return ids;
}

static PyObject *next_after(PyObject *self, PyObject *argument)
{
    int64_t id;
    return convert_id(argument, &id) ? call_without_gil(self, sleet_next_after, id) : NULL;
}

/* A timestamp may lag its ID a little. One that lags by a minute is an old row's, or in ms. */
static bool is_far_later(sleet *gen, int64_t id, int64_t unix_ns)
{
    sleet_parts parts;
    return sleet_decode(sleet_layout_of(gen), id, &parts) == 0 &&
           parts.unix_ms - unix_ns / NS_PER_MS > LAG_WARNING_MS;
}

static PyObject *next_at_ns(PyObject *object, PyObject *argument)
{
    generator *self = (generator *)object;
    int64_t unix_ns;
    if (!PyArg_Parse(argument, "l", &unix_ns))
        return NULL;
    PyObject *id = call_without_gil(object, sleet_next_at, unix_ns);
    /* The text names no time, so that Python shows it once for each line that calls. */
    if (id && self->gen && is_far_later(self->gen, PyLong_AsLong(id), unix_ns) &&
        PyErr_WarnEx(PyExc_RuntimeWarning,
                     "next_at gave an ID that is over a minute later than the time given, since a "
                     "generator never goes back in time. For old rows, use sleet.backfill. An int "
                     "must be Unix nanoseconds",
                     2) != 0)
        Py_CLEAR(id);
    return id;
}

static PyObject *set_time_ns(PyObject *object, PyObject *argument)
{
    generator *self = (generator *)object;
    int64_t unix_ns;
    if (!PyArg_Parse(argument, "l", &unix_ns))
        return NULL;
    if (!self->gen)
        return raise_closed();
    int status = sleet_set_time(self->gen, unix_ns);
    if (status == SLEET_EINVAL)
        return raise_error(status, "set_time needs clock=\"manual\" and a time from the epoch on");
    if (status != 0)
        return raise_failure(self, status);
    return none();
}

static PyObject *maintain_ns(PyObject *self, PyObject *Py_UNUSED(arguments))
{
    return call_without_gil(self, call_maintain, 0);
}

/* ---- Looking at it --------------------------------------------------------------------------- */

static PyObject *report(PyObject *self, PyObject *(*make)(sleet *))
{
    sleet *gen = ((generator *)self)->gen;
    return gen ? make(gen) : raise_closed();
}

static PyObject *describe(PyObject *self, PyObject *Py_UNUSED(arguments))
{
    return report(self, description_of);
}

static PyObject *stats(PyObject *self, PyObject *Py_UNUSED(arguments))
{
    return report(self, statistics_of);
}

static PyObject *metrics(PyObject *self, PyObject *Py_UNUSED(arguments))
{
    return report(self, metrics_of);
}

static PyObject *is_closed(PyObject *self, void *Py_UNUSED(closure))
{
    return PyBool_FromLong(!((generator *)self)->gen);
}

/* ---- Opening and closing --------------------------------------------------------------------- */

static int open_generator(PyObject *object, PyObject *arguments, PyObject *Py_UNUSED(keywords))
{
    generator *self = (generator *)object;
    const char *options;
    if (!PyArg_ParseTuple(arguments, "y", &options))
        return -1;
    if (self->opened) {
        raise_error(SLEET_EINVAL, "a generator is opened only once");
        return -1;
    }
    self->opened = true;
    self->calls = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;

    sleet_error error;
    PyThreadState *thread = PyEval_SaveThread();
    sleet *gen = sleet_open(options, &error);
    PyEval_RestoreThread(thread);
    self->gen = gen;
    if (!gen)
        raise_error(error.code, "%s", error.message);
    return gen ? 0 : -1;
}

static void release(generator *self)
{
    sleet *gen = self->gen;
    if (!gen)
        return;
    self->gen = NULL;
    pthread_rwlock_t *lock = lock_of(self);
    PyThreadState *thread = PyEval_SaveThread();
    pthread_rwlock_wrlock(lock);
    sleet_close(gen);
    pthread_rwlock_unlock(lock);
    PyEval_RestoreThread(thread);
}

static PyObject *close_generator(PyObject *self, PyObject *Py_UNUSED(arguments))
{
    release((generator *)self);
    return none();
}

static void deallocate(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    release((generator *)self);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

static PyMethodDef methods[] = {
    {"next", next, METH_NOARGS, "next($self, /)\n--\n\nAn ID. Waits at most `timeout`."},
    {"try_next", try_next, METH_NOARGS,
     "try_next($self, /)\n--\n\nAn ID, or None where next() would wait."},
    {"batch", batch, METH_O, "batch($self, n, /)\n--\n\nA list of exactly n rising IDs."},
    {"next_after", next_after, METH_O,
     "next_after($self, id, /)\n--\n\nAn ID above one from any generator with this layout."},
    {"_next_at_ns", next_at_ns, METH_O, NULL},
    {"_set_time_ns", set_time_ns, METH_O, NULL},
    {"_maintain_ns", maintain_ns, METH_NOARGS, NULL},
    {"describe", describe, METH_NOARGS, "describe($self, /)\n--\n\nsleet_description, as a dict."},
    {"stats", stats, METH_NOARGS, "stats($self, /)\n--\n\nsleet_statistics, as a dict."},
    {"metrics", metrics, METH_NOARGS,
     "metrics($self, /)\n--\n\nThe statistics in Prometheus text format."},
    {"close", close_generator, METH_NOARGS,
     "close($self, /)\n--\n\nLets other threads' calls end, then gives the machine ID back."},
    {0},
};

int add_generator_type(PyObject *module)
{
    static PyGetSetDef properties[] = {{.name = "closed", .get = is_closed}, {0}};
    static PyType_Slot slots[] = {{Py_tp_new, PyType_GenericNew}, {Py_tp_init, open_generator},
                                  {Py_tp_dealloc, deallocate},    {Py_tp_iter, PyObject_SelfIter},
                                  {Py_tp_iternext, mint},         {Py_tp_methods, methods},
                                  {Py_tp_getset, properties},     {0}};
    static PyType_Spec specification = {.name = "sleet._native.Generator",
                                        .basicsize = sizeof(generator),
                                        .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                                        .slots = slots};
    if (pthread_atfork(NULL, NULL, count_fork) != 0) {
        PyErr_NoMemory();
        return -1;
    }
    PyObject *type = PyType_FromSpec(&specification);
    if (type && PyModule_AddObject(module, "Generator", type) == 0)
        return 0;
    Py_XDECREF(type);
    return -1;
}
