/* Ending a generator's minting while other threads may be in the middle of a call. */
#ifndef SLEET_SHUTDOWN_H
#define SLEET_SHUTDOWN_H

#include "mint/minter.h"

/* Has every later slow path, and every quick path on a CPU's lane, fail. False if that was done
 * before. The streams' quick paths are left to sleet_minting_seal or, with `share`, to
 * sleet_segment_blank_view. */
bool sleet_minting_stop(sleet_minter *minter);

/* For a private segment, after that. Returns the highest ID that was ever minted, or SLEET_ANY_ID
 * if a call that is under way may still get a higher one. */
uint64_t sleet_minting_seal(const sleet_minter *minter);

#endif
