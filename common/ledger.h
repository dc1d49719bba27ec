/* Finds duplicates exactly, among ranges of keys that arrive in any order.
 *
 * A bitmap would need a bit for every ID that a layout could hold, and work for every ID minted.
 * The ledger keeps ranges. Once no more can arrive below some key, it sorts those below it, looks
 * for overlaps and forgets them. */
#ifndef CLI_LEDGER_H
#define CLI_LEDGER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t first; /* the sort's key, and so the first member */
    int64_t last;
    uint32_t thread;
    uint32_t life;
} ledger_entry;

/* The first `count` keys of `repeat` are in `original` too. */
typedef void ledger_alarm(const ledger_entry *repeat, const ledger_entry *original, int64_t count,
                          void *context);

/* Starts as all zeros. */
typedef struct {
    ledger_entry *entries;
    ledger_entry *spare; /* as large, for sorting */
    size_t count;
    size_t capacity;
    int64_t settled_below;
    bool has_furthest;
    ledger_entry furthest; /* of the settled entries, the one that reaches highest */
} ledger;

/* False if the entry can no longer be checked, or memory is short. */
bool ledger_add(ledger *book, ledger_entry entry);

/* Checks and forgets the entries that start below `key`. */
void ledger_settle(ledger *book, int64_t key, ledger_alarm *alarm, void *context);

void ledger_free(ledger *book);

#endif
