/* sleet.Stream. It keeps its generator alive, and its calls fail once that is closed. */
#include "generator.h"

typedef struct {
    PyObject base;
    generator *owner;
    sleet_stream *stream; /* dangles once the owner is closed, when the library is given NULL too */
} stream;

/* Not a static variable: each interpreter of a process, as under mod_wsgi, has its own type. */
static PyObject *new_stream(generator *owner, sleet_stream *found)
{
    if (!owner->stream_type) {
        PyObject *module = PyImport_ImportModule("sleet._native");
        owner->stream_type = module ? PyObject_GetAttrString(module, "Stream") : NULL;
        Py_XDECREF(module);
    }
    PyObject *made =
        owner->stream_type ? PyType_GenericAlloc((PyTypeObject *)owner->stream_type, 0) : NULL;
    if (!made)
        return NULL;
    Py_INCREF((PyObject *)owner);
    ((stream *)made)->owner = owner;
    ((stream *)made)->stream = found;
    return made;
}

PyObject *find_stream(PyObject *self, PyObject *key)
{
    generator *owner = (generator *)self;
    PyObject *number = PyNumber_Index(key);
    if (!number)
        return NULL;
    uint64_t low_bits = PyLong_AsUnsignedLongLongMask(number);
    Py_DECREF(number);

    sleet_stream *found;
    waiting_call call = {.gen = owner->gen};
    if (owner->has_after && !begin_waiting(owner, &call))
        return NULL;
    int status = sleet_stream_find(call.gen, low_bits, &found);
    if (call.lock)
        end_waiting(&call);
    return status == 0 ? new_stream(owner, found) : raise_failure(owner, status);
}

static PyObject *iterate(PyObject *self)
{
    return mint(((stream *)self)->owner, ((stream *)self)->stream);
}

static PyObject *next(PyObject *self, PyObject *Py_UNUSED(arguments))
{
    return iterate(self);
}

static PyObject *try_next(PyObject *self, PyObject *Py_UNUSED(arguments))
{
    return try_to_mint(((stream *)self)->owner, ((stream *)self)->stream);
}

static PyObject *batch(PyObject *self, PyObject *count)
{
    return mint_batch(((stream *)self)->owner, ((stream *)self)->stream, count);
}

static PyObject *refuse_new(PyTypeObject *Py_UNUSED(type), PyObject *Py_UNUSED(arguments),
                            PyObject *Py_UNUSED(keywords))
{
    return PyErr_Format(PyExc_TypeError, "a stream comes from a generator: call gen.stream(key)");
}

/* A subclass of the generator may hold its own streams. Its dict then breaks the cycle. */
static int traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(((stream *)self)->owner);
    return 0;
}

static void deallocate(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    PyObject_GC_UnTrack(self);
    Py_DECREF((PyObject *)((stream *)self)->owner);
    PyObject_GC_Del(self);
    Py_DECREF(type);
}

int add_stream_type(PyObject *module)
{
    static PyMethodDef methods[] = {
        {"next", next, METH_NOARGS,
         "next($self, /)\n--\n\nAn ID above all that the stream has given. Waits at most "
         "`timeout`."},
        {"try_next", try_next, METH_NOARGS,
         "try_next($self, /)\n--\n\nAn ID, or None where next() would wait."},
        {"batch", batch, METH_O, "batch($self, n, /)\n--\n\nA list of exactly n rising IDs."},
        {0},
    };
    static PyType_Slot slots[] = {
        {Py_tp_doc, "IDs that rise, whichever thread or process asks. See Generator.stream."},
        {Py_tp_new, refuse_new},
        {Py_tp_traverse, traverse},
        {Py_tp_dealloc, deallocate},
        {Py_tp_iter, PyObject_SelfIter},
        {Py_tp_iternext, iterate},
        {Py_tp_methods, methods},
        {0}};
    static PyType_Spec specification = {.name = "sleet.Stream",
                                        .basicsize = sizeof(stream),
                                        .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
                                        .slots = slots};
    return add_type(module, "Stream", &specification);
}
