/* What several commands print. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <sleet.h>

#include <stdbool.h>

/* ---- values.c: IDs, their fields and other values -------------------------------------------- */

typedef struct {
    const char *name; /* only a-z and _, so it needs no quoting anywhere */
    sleet_role role;
    int width; /* that holds the name and every value */
} output_field;

typedef struct {
    size_t count;
    output_field at[5];
} output_fields;

/* The fields below time, under the layout's own names. `with_roles` adds "datacenter" and "machine"
 * where it has other names for those, so that a script need not know the layout. */
output_fields output_fields_of(const sleet_layout *layout, bool with_roles);

int64_t output_value(const sleet_parts *parts, sleet_role role);

typedef struct {
    char text[SLEET_TIME_TEXT_SIZE];
} output_text;

output_text output_time(int64_t unix_ms);
output_text output_id(int64_t id, sleet_form form);

/* Prints `text` and a line end. */
void output_line(const char *text);

/* Prints text that others wrote, with \xNN for control characters, backslashes and bytes that are
 * not UTF-8. Returns how many characters that took. */
int output_escaped(const char *text);

/* ---- values.c: who holds a machine ID -------------------------------------------------------- */

typedef struct {
    char text[192];
} output_holder_text;

/* "pid 41 on gateway (orders)". Others wrote it, so it is not safe for a terminal as it is. */
output_holder_text output_holder(const sleet_node *node);

/* Whether the machine ID is held by members of the share directory that sleet_inspect planned. */
bool output_is_shared_with(const sleet_node *node, const sleet_description *plan);

/* Whether the mark lies further ahead than a sound clock and the window explain. */
bool output_is_ahead(const sleet_node *node, int64_t now_ms, int64_t window_ms);

/* Why such a machine ID is of no use, and what to do. */
const char *output_way_out(const sleet_layout_info *layout);

/* ---- hints.c: remarks on input that is valid, but probably not what was meant ---------------- */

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
