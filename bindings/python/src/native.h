/* sleet._native: the library's calls on integers and bytes. The package around it turns keywords
 * into options, and integers into times. */
#ifndef SLEET_PYTHON_NATIVE_H
#define SLEET_PYTHON_NATIVE_H

#define Py_LIMITED_API 0x03090000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <sleet.h>
#include <stdbool.h>

/* Raises the subclass of sleet.Error for `code`, and returns NULL. Formats as PyErr_Format does. */
PyObject *raise_error(int64_t code, const char *format, ...);

/* For "O&": an int from 0 to 2^63 - 1, into an int64_t. */
int convert_id(PyObject *object, void *id);

int add_generator_type(PyObject *module);

/* What sleet_describe, sleet_stats and sleet_metrics tell, as two dicts and a str. */
PyObject *description_of(sleet *gen);
PyObject *statistics_of(sleet *gen);
PyObject *metrics_of(sleet *gen);

#endif
