/* A segment in a file on tmpfs, which all members map. */
#ifndef SLEET_SHARED_H
#define SLEET_SHARED_H

#include "registry/registry.h"
#include "segment/place.h"
#include "segment/segment.h"

/* Becomes a member of the segment that `wanted` describes: its settings (settings.h), and the clock
 * and commit for a new one. Makes that if there is none, or none that can be used and has no
 * members. Sets place->path and registry->segment, and fills `topology`, which is loaded only for a
 * new segment. */
int sleet_segment_map_shared(sleet_segment *segment, sleet_share_place *place,
                             const sleet_segment_header *wanted, sleet_registry *registry,
                             sleet_topology *topology, sleet_error *error);

#endif
