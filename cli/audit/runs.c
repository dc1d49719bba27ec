#include "runs.h"

#include "common/radix.h"

size_t audit_make_run(audit_record *records, size_t count, audit_record scratch[AUDIT_SORT_MAX])
{
    /* One thread's IDs come in order already. */
    size_t length = count > 0;
    while (length < count && records[length - 1].id <= records[length].id)
        length++;
    if (length == count || length >= AUDIT_RUN_MIN)
        return length;

    length = count < AUDIT_SORT_MAX ? count : AUDIT_SORT_MAX;
    if (radix_sort(records, scratch, length, sizeof *records) == scratch)
        memcpy(records, scratch, length * sizeof *records);
    return length;
}
