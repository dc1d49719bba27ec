/* The lanes' memory: making it, summing it up, and freeing it. */
#ifndef SLEET_CELLS_H
#define SLEET_CELLS_H

#include "lanes/lanes.h"
#include "lanes/topology.h"

/* Gives `lanes`, whose geometry is set, its cells. Free them even on failure. */
int sleet_cells_create(sleet_lanes *lanes, const sleet_topology *topology, sleet_error *error);
void sleet_cells_free(sleet_lanes *lanes);

/* In a forked child: sets every word to SLEET_WORD_FORKED. */
void sleet_cells_wipe(const sleet_lanes *lanes);

/* The last tick minted in, or 0. Exact once no thread is minting. */
int64_t sleet_cells_last_tick(const sleet_lanes *lanes);

void sleet_cells_count(const sleet_lanes *lanes, uint64_t *borrows, uint64_t *waits);

#endif
