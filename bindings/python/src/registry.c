/* The registry's part in a back-fill. Each call may wait for a server, so it lets go of the GIL. */
#include "native.h"

PyObject *registry_span(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *options;
    if (!PyArg_ParseTuple(arguments, "y", &options))
        return NULL;
    sleet_error error;
    int64_t from_ms, until_ms;
    PyThreadState *thread = PyEval_SaveThread();
    sleet_registry *registry = sleet_registry_open(options, &error);
    bool done = registry && sleet_registry_span(registry, &from_ms, &until_ms, &error) == 0;
    sleet_registry_close(registry);
    PyEval_RestoreThread(thread);
    return done ? Py_BuildValue("ll", from_ms, until_ms)
                : raise_error(error.code, "%s", error.message);
}

typedef struct {
    PyThreadState *thread;
    PyObject *nodes; /* NULL once an exception is set */
} listing;

static void append_node(const sleet_node *node, void *context)
{
    listing *list = context;
    if (!list->nodes)
        return;
    PyEval_RestoreThread(list->thread);
    PyObject *row = Py_BuildValue("llilN", node->datacenter, node->machine, (int)node->state,
                                  node->mark_ms, PyUnicode_DecodeFSDefault(node->label));
    if (!row || PyList_Append(list->nodes, row) != 0)
        Py_CLEAR(list->nodes);
    Py_XDECREF(row);
    list->thread = PyEval_SaveThread();
}

PyObject *registry_nodes(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *options;
    if (!PyArg_ParseTuple(arguments, "y", &options))
        return NULL;
    listing list = {.nodes = PyList_New(0)};
    sleet_error error;
    list.thread = PyEval_SaveThread();
    sleet_registry *registry = sleet_registry_open(options, &error);
    bool done = registry && sleet_registry_list(registry, append_node, &list, &error) == 0;
    sleet_registry_close(registry);
    PyEval_RestoreThread(list.thread);
    if (done || !list.nodes)
        return list.nodes;
    Py_DECREF(list.nodes);
    return raise_error(error.code, "%s", error.message);
}

PyObject *registry_backfill(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *options;
    int64_t datacenter, machine, first_ms, last_ms;
    if (!PyArg_ParseTuple(arguments, "yllll", &options, &datacenter, &machine, &first_ms, &last_ms))
        return NULL;
    sleet_error error;
    PyThreadState *thread = PyEval_SaveThread();
    sleet_registry *registry = sleet_registry_open(options, &error);
    bool done = registry && sleet_registry_backfill(registry, datacenter, machine, first_ms,
                                                    last_ms, &error) == 0;
    sleet_registry_close(registry);
    PyEval_RestoreThread(thread);
    return done ? none() : raise_error(error.code, "%s", error.message);
}
