/* The former names, for tests/fuzz/charter.c. */
#include "registry/layout_history.h"

#define sleet_charter sleet_layout_history
#define sleet_charter_read sleet_layout_history_read
#define sleet_charter_write sleet_layout_history_write
#define sleet_charter_find sleet_layout_history_find
