/* From the option `share` to a directory on tmpfs. */
#ifndef SLEET_PLACE_H
#define SLEET_PLACE_H

#include <limits.h>
#include <sleet.h>
#include <stdbool.h>

typedef struct {
    char directory[PATH_MAX - 64];
    bool is_private;     /* share=host: no other user may be able to alter it */
    char path[PATH_MAX]; /* of the segment's file, once that is known */
} sleet_share_place;

/* Refuses a directory that is unfit. Makes a missing one only if `create` is set. */
int sleet_share_place_find(sleet_share_place *place, const char *option, bool create,
                           sleet_error *error);

#endif
