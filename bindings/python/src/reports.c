/* What a generator tells about itself, under the field names of sleet.h. */
#include "native.h"

#define FIELD(name) #name, found.name
#define FLAG(name) #name, found.name ? Py_True : Py_False

/* Paths are any bytes, and a message may have been cut within a character. */
#define TEXT(name) #name, PyUnicode_DecodeFSDefault(found.name)

PyObject *description_of(sleet *gen)
{
    sleet_description found;
    int status = sleet_describe(gen, &found, sizeof found);
    if (status != 0)
        return raise_error(status, "%s", sleet_strerror(status));
    return Py_BuildValue(
        "{sl sl sl sl sl sl sl sl sl sN sN sN sN sN sN sl sN sl sl}", FIELD(datacenter),
        FIELD(machine), FIELD(machines), FIELD(lanes), FIELD(block), FIELD(spares),
        FIELD(assured_per_second), FIELD(thread_per_second), FIELD(total_per_second), TEXT(order),
        TEXT(clock), TEXT(clock_reason), TEXT(commit), TEXT(commit_reason), TEXT(registry),
        FIELD(window_ns), TEXT(share), FIELD(timeout_ns), FIELD(streams));
}

PyObject *statistics_of(sleet *gen)
{
    sleet_statistics found;
    int status = sleet_stats(gen, &found, sizeof found);
    if (status != 0)
        return raise_error(status, "%s", sleet_strerror(status));
    return Py_BuildValue("{sl sk sk sk sk sl sk sk sl sO sO sN sO sk sl sN}",
                         FIELD(clock_offset_ns), FIELD(steps_back), FIELD(steps_forward),
                         FIELD(waits), FIELD(borrows), FIELD(fence_ns), FIELD(registry_errors),
                         FIELD(claims), FIELD(remaining_ms), FLAG(counter_in_use), FLAG(stalled),
                         TEXT(last_error), FLAG(keeping), FIELD(takeovers), FIELD(keeper_pid),
                         TEXT(keeper_host));
}

PyObject *metrics_of(sleet *gen)
{
    /* The text can grow between two calls, as its numbers do. */
    for (size_t size = 4096;; size *= 2) {
        char *text = PyMem_Malloc(size);
        if (!text)
            return PyErr_NoMemory();
        int length = sleet_metrics(gen, text, size);
        if (length >= 0 && (size_t)length >= size) {
            PyMem_Free(text);
            continue;
        }
        PyObject *result = length < 0 ? raise_error(length, "%s", sleet_strerror(length))
                                      : PyUnicode_DecodeUTF8(text, length, "replace");
        PyMem_Free(text);
        return result;
    }
}
