/* Remarks on standard error about input that is valid, but probably not what was meant. */
#ifndef OUTPUT_HINTS_H
#define OUTPUT_HINTS_H

#include <sleet.h>

#include <stdbool.h>

/* Remarks on an ID whose time is more than a year away. Returns whether it did. */
bool output_hint_future(int64_t id, int64_t unix_ms);

/* Reads a time, and remarks on a number that looks like seconds or a date. Returns 0, or reports
 * and returns CLI_USAGE. */
int output_read_time(const char *text, int64_t *unix_ms);

/* Signs that the numbers of one file are not the IDs that were minted. */
typedef struct {
    const char *name;
    int64_t old_below;
    uint64_t old;

    /* Of the IDs too large for a double to be sure of, the latest that one could have given. */
    uint64_t run;
    uint64_t run_shortest; /* those that show it, by zeros in place of their last digits */
    uint64_t repeats;      /* those that equal the one before */
    int64_t previous;
    unsigned passed;
    bool any_sound;
    bool rounded;
} output_doubts;

/* `layout` may be NULL. Numbers below `lowest` are unlike its IDs. */
output_doubts output_doubts_of(const char *name, const sleet_layout *layout, int64_t lowest);

void output_examine(output_doubts *doubts, int64_t id);

/* Call with each ID. Most need no closer look. */
static inline void output_watch(output_doubts *doubts, int64_t id)
{
    /* Once a file has shown a sound ID, only a run of rounded ones can tell. So look at a few. */
    if (id < doubts->old_below || doubts->run > 0 || !doubts->any_sound ||
        ++doubts->passed % 16 == 0)
        output_examine(doubts, id);
}

/* Reports what is likely. Returns whether there is evidence that the IDs have been through a
 * double. */
bool output_report_doubts(const output_doubts *doubts);

/* Whether a double could have given this in place of another ID. */
bool output_may_be_rounded(int64_t id);

#endif
