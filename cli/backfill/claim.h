/* Takes a stretch of one machine ID's past from the registry. */
#ifndef BACKFILL_CLAIM_H
#define BACKFILL_CLAIM_H

#include <sleet.h>

/* `first` and `last` are the lowest and the highest ID to be printed. Returns the exit status; a
 * refusal names machine IDs that would do. */
int backfill_claim(sleet_registry *registry, const sleet_layout *layout, int64_t first,
                   int64_t last);

#endif
