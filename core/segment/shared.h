/* A segment in a file on tmpfs, which all members map. */
#ifndef SLEET_SHARED_H
#define SLEET_SHARED_H

#include <limits.h>
#include <sleet.h>
#include <stdbool.h>

#include "registry/registry.h"
#include "segment/segment.h"

typedef struct {
    char directory[PATH_MAX - 64];
    bool is_private;     /* share=host: no other user may be able to alter it */
    char path[PATH_MAX]; /* of the segment's file, once that is known */
} sleet_share_place;

/* Becomes a member of the segment that `wanted` describes: its settings (settings.h), and the clock
 * for a new one. Makes that if there is none, or none that can be used and has no
 * members. Sets place->path and registry->segment, and fills `topology`, which is loaded only for a
 * new segment. */
int sleet_segment_map_shared(sleet_segment *segment, sleet_share_place *place,
                             const sleet_segment_header *wanted, sleet_registry *registry,
                             sleet_topology *topology, sleet_error *error);

/* Refuses a directory that is unfit. Makes a missing one only if `create` is set. */
int sleet_share_place_find(sleet_share_place *place, const char *option, bool create,
                           sleet_error *error);

#endif
