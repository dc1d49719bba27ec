/* sleet._native: the library's calls on integers and bytes. The package around it turns keywords
 * into options, and integers into times. */
#ifndef SLEET_PYTHON_NATIVE_H
#define SLEET_PYTHON_NATIVE_H

/* One wheel serves Python 3.9 and later, whichever built it. Newer headers break that in two ways,
 * even under the limited API. From 3.12 on, Py_RETURN_NONE and its kin take no reference. From 3.13
 * on, formats with a # call functions in which older versions refuse them. So use neither. */
#define Py_LIMITED_API 0x03090000
#include <Python.h>

#include <sleet.h>
#include <stdbool.h>

static inline PyObject *none(void)
{
    Py_IncRef(Py_None); /* the function, which knows whether None is immortal */
    return Py_None;
}

/* Raises the subclass of sleet.Error for `code`, and returns NULL. Formats as PyErr_Format does. */
PyObject *raise_error(int64_t code, const char *format, ...);

/* For "O&": an int from 0 to 2^63 - 1, into an int64_t. */
int convert_id(PyObject *object, void *id);

/* These return 0, or -1 with an exception set. */
int add_type(PyObject *module, const char *name, PyType_Spec *specification);
int add_generator_type(PyObject *module);
int add_stream_type(PyObject *module);

/* What sleet_describe, sleet_stats and sleet_metrics tell, as two dicts and a str. */
PyObject *description_of(sleet *gen);
PyObject *statistics_of(sleet *gen);
PyObject *metrics_of(sleet *gen);

/* Functions of the module. Each takes options, and opens their registry for that one call. */
PyObject *registry_span(PyObject *module, PyObject *arguments);
PyObject *registry_nodes(PyObject *module, PyObject *arguments);
PyObject *registry_backfill(PyObject *module, PyObject *arguments);

#endif
