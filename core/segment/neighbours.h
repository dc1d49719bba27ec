/* The other segments in a segment's directory.
 *
 * A registry that is deleted and made anew has another identity, so a newcomer builds a second
 * segment. The first one's members mint on until they notice, and only their segment knows how far.
 */
#ifndef SLEET_NEIGHBOURS_H
#define SLEET_NEIGHBOURS_H

#include "registry/claim.h"
#include "segment/segment.h"

/* Raises the grant's mark to all that any live neighbour has asked for, if it has the same registry
 * address and layout, and one of the grant's machine IDs. */
int sleet_neighbours_raise_mark(const sleet_segment *segment, const sleet_options *options,
                                sleet_grant *grant, sleet_error *error);

#endif
