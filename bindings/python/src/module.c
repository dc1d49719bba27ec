/* The module, and the functions that need no generator. */
#include "native.h"

static const char layout_capsule[] = "sleet.layout";

static int convert_layout(PyObject *object, void *layout)
{
    return (*(sleet_layout **)layout = PyCapsule_GetPointer(object, layout_capsule)) != NULL;
}

static int convert_form(PyObject *object, void *form)
{
    if (!PyUnicode_Check(object)) {
        PyErr_Format(PyExc_TypeError, "form must be a str, not %R", object);
        return 0;
    }
    for (sleet_form each = 0; sleet_form_name(each); each++) {
        if (PyUnicode_CompareWithASCIIString(object, sleet_form_name(each)) == 0) {
            *(sleet_form *)form = each;
            return 1;
        }
    }
    raise_error(SLEET_EINVAL,
                "form=%R: expected decimal, padded, hex, base32, base58, base62 or zbase32",
                object);
    return 0;
}

static void close_layout(PyObject *capsule)
{
    sleet_layout_close(PyCapsule_GetPointer(capsule, layout_capsule));
}

static PyObject *open_layout(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *options;
    if (!PyArg_ParseTuple(arguments, "y", &options))
        return NULL;
    sleet_error error;
    sleet_layout *layout = sleet_layout_open(options, &error);
    if (!layout)
        return raise_error(error.code, "%s", error.message);
    PyObject *capsule = PyCapsule_New(layout, layout_capsule, close_layout);
    if (!capsule)
        sleet_layout_close(layout);
    return capsule;
}

static PyObject *decode(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    sleet_layout *layout;
    int64_t id;
    if (!PyArg_ParseTuple(arguments, "O&O&", convert_layout, &layout, convert_id, &id))
        return NULL;
    sleet_parts parts;
    if (sleet_decode(layout, id, &parts) != 0)
        return raise_error(SLEET_EINVAL, "%ld has more bits than the layout %s", id,
                           sleet_layout_describe(layout)->fields);
    return Py_BuildValue("llll", parts.unix_ms, parts.datacenter, parts.machine, parts.sequence);
}

static PyObject *compose(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    sleet_layout *layout;
    sleet_parts parts;
    if (!PyArg_ParseTuple(arguments, "O&llll", convert_layout, &layout, &parts.unix_ms,
                          &parts.datacenter, &parts.machine, &parts.sequence))
        return NULL;
    sleet_error error;
    int64_t id = sleet_compose(layout, &parts, &error);
    return id < 0 ? raise_error(id, "%s", error.message) : PyLong_FromLong(id);
}

static PyObject *machine_count(PyObject *Py_UNUSED(module), PyObject *argument)
{
    sleet_layout *layout;
    return convert_layout(argument, &layout)
               ? PyLong_FromLong(sleet_layout_describe(layout)->machines)
               : NULL;
}

static PyObject *id_range(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    sleet_layout *layout;
    int64_t from_ms, to_ms, lowest, highest;
    if (!PyArg_ParseTuple(arguments, "O&ll", convert_layout, &layout, &from_ms, &to_ms))
        return NULL;
    if (sleet_range(layout, from_ms, to_ms, &lowest, &highest, NULL) != 0)
        return none();
    return Py_BuildValue("ll", lowest, highest);
}

static PyObject *shard(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    int64_t id;
    int shards;
    if (!PyArg_ParseTuple(arguments, "O&i:shard", convert_id, &id, &shards))
        return NULL;
    int32_t found = sleet_shard(id, shards);
    return found < 0 ? raise_error(found, "%d shards: expected 1 or more", shards)
                     : PyLong_FromLong(found);
}

static PyObject *format(PyObject *Py_UNUSED(module), PyObject *arguments, PyObject *keywords)
{
    static char *names[] = {"", "form", NULL};
    int64_t id;
    sleet_form form = SLEET_FORM_DECIMAL;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O&|O&:format", names, convert_id, &id,
                                     convert_form, &form))
        return NULL;
    char text[SLEET_ID_TEXT_SIZE];
    return PyUnicode_FromStringAndSize(text, sleet_format(id, form, text, sizeof text));
}

static PyObject *parse(PyObject *Py_UNUSED(module), PyObject *arguments, PyObject *keywords)
{
    static char *names[] = {"", "form", NULL};
    PyObject *text;
    sleet_form form = SLEET_FORM_DECIMAL;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O|O&:parse", names, &text, convert_form,
                                     &form))
        return NULL;
    PyObject *bytes = PyUnicode_Check(text) ? PyUnicode_AsUTF8String(text) : text;
    if (!bytes)
        return NULL;
    if (!PyBytes_Check(bytes))
        return PyErr_Format(PyExc_TypeError, "text must be a str or bytes, not %R", text);
    sleet_error error;
    int64_t id = sleet_parse(PyBytes_AsString(bytes), (size_t)PyBytes_Size(bytes), form, &error);
    if (bytes != text)
        Py_DECREF(bytes);
    return id < 0 ? raise_error(id, "%s", error.message) : PyLong_FromLong(id);
}

#define WITH_KEYWORDS(function) \
    (PyCFunction)(void (*)(void))(function), METH_VARARGS | METH_KEYWORDS

static PyMethodDef functions[] = {
    {"open_layout", open_layout, METH_VARARGS, NULL},
    {"decode", decode, METH_VARARGS, NULL},
    {"compose", compose, METH_VARARGS, NULL},
    {"machine_count", machine_count, METH_O, NULL},
    {"id_range", id_range, METH_VARARGS, NULL},
    {"registry_span", registry_span, METH_VARARGS, NULL},
    {"registry_nodes", registry_nodes, METH_VARARGS, NULL},
    {"registry_backfill", registry_backfill, METH_VARARGS, NULL},
    {"shard", shard, METH_VARARGS,
     "shard(id, shards, /)\n--\n\nA number from 0 to shards - 1, even at any rate of minting."},
    {"format", WITH_KEYWORDS(format), "format(id, /, form='decimal')\n--\n\nThe ID as text."},
    {"parse", WITH_KEYWORDS(parse),
     "parse(text, /, form='decimal')\n--\n\nThe ID that the whole text spells."},
    {0},
};

static int fill_module(PyObject *module)
{
    if (PyModule_AddStringConstant(module, "version", sleet_version()) != 0)
        return -1;
    return add_generator_type(module) == 0 ? add_stream_type(module) : -1;
}

PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef_Slot slots[] = {{Py_mod_exec, fill_module}, {0}};
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "sleet._native",
                                 .m_methods = functions, .m_slots = slots};
    return PyModuleDef_Init(&module);
}
