/* Causes that a minting call's code does not tell: the caller's own time or ID was too far ahead,
 * or the segment is damaged. A call may be in a signal handler, so it only notes a few numbers, and
 * sleet_stats puts them into words. */
#ifndef SLEET_REFUSAL_H
#define SLEET_REFUSAL_H

#include "mint/moment.h"
#include "mint/slow.h"

/* Notes why a call that could not wait any longer ends with `code`. Returns the code to give. */
int sleet_refuse(sleet_minter *minter, int code, const sleet_request *request,
                 const sleet_moment *moment);

/* Returns SLEET_EIO. */
int sleet_refuse_as_damaged(sleet_minter *minter);

/* Puts such a cause into `last_error`, unless the keeper has had an error of its own since. The
 * other statistics must be filled. Returns whether it did. */
bool sleet_report_refusal(const sleet_minter *minter, sleet_statistics *statistics);

#endif
