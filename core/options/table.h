/* The one table of options. */
#ifndef SLEET_TABLE_H
#define SLEET_TABLE_H

#include "options/options.h"

enum { SLEET_OPTION_COUNT = 31 };

typedef struct sleet_option_row {
    sleet_option about;
    /* Stores the value at `place`, or says in `why` what is allowed. Options of SLEET_SCOPE_LAYOUT
     * are read first; the others are read in the table's order, and may look at options->layout. */
    int (*read)(const struct sleet_option_row *row, const sleet_options *options, const char *value,
                void *place, sleet_error *why);
    size_t offset;
} sleet_option_row;

extern const sleet_option_row sleet_option_table[];

#endif
