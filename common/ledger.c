#include "ledger.h"

#include <stdlib.h>
#include <string.h>

#include "radix.h"

enum { FIRST_CAPACITY = 4096 };

static bool grow(ledger *book)
{
    size_t capacity = book->capacity ? book->capacity + book->capacity / 2 : FIRST_CAPACITY;
    ledger_entry *entries = realloc(book->entries, capacity * sizeof *entries);
    if (!entries)
        return false;
    book->entries = entries;
    ledger_entry *spare = malloc(capacity * sizeof *spare);
    if (!spare)
        return false;
    free(book->spare);
    book->spare = spare;
    book->capacity = capacity;
    return true;
}

bool ledger_add(ledger *book, ledger_entry entry)
{
    if (entry.first < book->settled_below || (book->count == book->capacity && !grow(book)))
        return false;
    book->entries[book->count++] = entry;
    return true;
}

/* Moves the entries that start below `key` to the end, and returns how many stay before them. */
static size_t set_aside(ledger *book, int64_t key)
{
    size_t kept = 0;
    size_t due = 0;
    for (size_t i = 0; i < book->count; i++) {
        if (book->entries[i].first < key)
            book->spare[due++] = book->entries[i];
        else
            book->entries[kept++] = book->entries[i];
    }
    memcpy(book->entries + kept, book->spare, due * sizeof *book->spare);
    return kept;
}

void ledger_settle(ledger *book, int64_t key, ledger_alarm *alarm, void *context)
{
    if (key > book->settled_below)
        book->settled_below = key;
    if (book->count == 0)
        return;
    size_t kept = set_aside(book, key);
    size_t due = book->count - kept;
    const ledger_entry *sorted = radix_sort(book->spare, book->entries + kept, due, sizeof *sorted);
    book->count = kept;

    /* Every earlier entry starts no higher, so whatever they cover of this one, the furthest does.
     */
    for (const ledger_entry *entry = sorted; entry < sorted + due; entry++) {
        int64_t covered = book->has_furthest ? book->furthest.last : -1;
        int64_t last_repeat = entry->last < covered ? entry->last : covered;
        if (entry->first <= covered)
            alarm(entry, &book->furthest, last_repeat - entry->first + 1, context);
        if (entry->last > covered)
            book->furthest = *entry;
        book->has_furthest = true;
    }
}

void ledger_free(ledger *book)
{
    free(book->entries);
    free(book->spare);
}
