/* The base class of sleet.Generator. */
#include "generator.h"

/* ---- Calls ----------------------------------------------------------------------------------- */

static PyObject *iterate(PyObject *self)
{
    return mint((generator *)self, NULL);
}

static PyObject *next(PyObject *self, PyObject *Py_UNUSED(arguments))
{
    return iterate(self);
}

static PyObject *try_next(PyObject *self, PyObject *Py_UNUSED(arguments))
{
    return try_to_mint((generator *)self, NULL);
}

static PyObject *batch(PyObject *self, PyObject *count)
{
    return mint_batch((generator *)self, NULL, count);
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
    waiting_call call;
    if (!begin_waiting((generator *)self, &call))
        return NULL;
    int64_t due_ns = sleet_maintain(call.gen);
    end_waiting(&call);
    return due_ns < 0 ? raise_failure((generator *)self, due_ns) : PyLong_FromLong(due_ns);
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
    self->has_after = strstr(options, "after=") != NULL;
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
    Py_XDECREF(((generator *)self)->stream_type);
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
    {"stream", find_stream, METH_O,
     "stream($self, key, /)\n--\n\nThe stream for an integer key. Its IDs rise, whoever asks."},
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
                                  {Py_tp_iternext, iterate},      {Py_tp_methods, methods},
                                  {Py_tp_getset, properties},     {0}};
    static PyType_Spec specification = {.name = "sleet._native.Generator",
                                        .basicsize = sizeof(generator),
                                        .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                                        .slots = slots};
    if (pthread_atfork(NULL, NULL, count_fork) != 0) {
        PyErr_NoMemory();
        return -1;
    }
    return add_type(module, "Generator", &specification);
}
