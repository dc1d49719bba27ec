/* What every other file uses. */
#include "native.h"

PyObject *raise_error(int64_t code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    PyObject *message = PyUnicode_FromFormatV(format, arguments);
    va_end(arguments);

    PyObject *errors = message ? PyImport_ImportModule("sleet._errors") : NULL;
    PyObject *type = errors ? PyObject_CallMethod(errors, "class_of", "i", (int)code) : NULL;
    if (type)
        PyErr_SetObject(type, message);
    Py_XDECREF(type);
    Py_XDECREF(errors);
    Py_XDECREF(message);
    return NULL;
}

int convert_id(PyObject *object, void *id)
{
    /* A float has lost digits already, and Python 3.9 would still convert it. */
    PyObject *number = PyNumber_Index(object);
    if (!number)
        return 0;
    int overflow;
    int64_t value = PyLong_AsLongLongAndOverflow(number, &overflow);
    Py_DECREF(number);
    if (value < 0) {
        raise_error(SLEET_EINVAL, "%R is no ID: expected 0 to 2**63 - 1", object);
        return 0;
    }
    *(int64_t *)id = value;
    return 1;
}

int add_type(PyObject *module, const char *name, PyType_Spec *specification)
{
    PyObject *type = PyType_FromSpec(specification);
    if (type && PyModule_AddObject(module, name, type) == 0)
        return 0;
    Py_XDECREF(type);
    return -1;
}
