#include "runs.h"

#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

static void sort_by_digit(const audit_record *from, audit_record *to, size_t count, int shift)
{
    uint32_t starts[DIGITS] = {0};
    for (size_t i = 0; i < count; i++)
        starts[from[i].id >> shift & (DIGITS - 1)]++;
    uint32_t total = 0;
    for (size_t digit = 0; digit < DIGITS; digit++) {
        uint32_t these = starts[digit];
        starts[digit] = total;
        total += these;
    }
    for (size_t i = 0; i < count; i++)
        to[starts[from[i].id >> shift & (DIGITS - 1)]++] = from[i];
}

/* A radix sort from the low end, over only those bits in which the IDs differ. */
static void sort(audit_record *records, size_t count, audit_record *scratch)
{
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++)
        differing |= (uint64_t)(records[i].id ^ records[0].id);

    audit_record *from = records, *to = scratch;
    while (differing) {
        int shift = __builtin_ctzll(differing);
        sort_by_digit(from, to, count, shift);
        differing &= ~((uint64_t)(DIGITS - 1) << shift);
        audit_record *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != records)
        memcpy(records, from, count * sizeof *records);
}

size_t audit_make_run(audit_record *records, size_t count, audit_record scratch[AUDIT_SORT_MAX])
{
    /* One thread's IDs come in order already. */
    size_t length = count > 0;
    while (length < count && records[length - 1].id <= records[length].id)
        length++;
    if (length == count || length >= AUDIT_RUN_MIN)
        return length;

    length = count < AUDIT_SORT_MAX ? count : AUDIT_SORT_MAX;
    sort(records, length, scratch);
    return length;
}
