/* What has become of a directory that a path once led to.
 *
 * A path that leads elsewhere proves nothing by itself. After chroot or a mount, other processes
 * still find the directory where it was, and a registry made anew at the path would hand out its
 * machine IDs twice. Only from the same root, and on the same mount, does it show a real change. */
#ifndef SLEET_WHEREABOUTS_H
#define SLEET_WHEREABOUTS_H

#include "base/common.h"

typedef struct {
    uint64_t device;
    uint64_t inode;
    uint64_t mount; /* 0 before Linux 5.8 */
    bool is_directory;
} sleet_file_id;

/* How a path last led to the directory. */
typedef struct {
    bool known; /* false until the directory has been opened */
    sleet_file_id root;
    sleet_file_id directory;
} sleet_view;

typedef enum {
    SLEET_IN_PLACE,
    SLEET_REMOVED,       /* or moved away; the path shows what everybody now finds there */
    SLEET_HIDDEN,        /* the path no longer tells */
    SLEET_REMOVED_UNSEEN /* the path no longer tells, but the open directory is gone */
} sleet_whereabouts;

/* These give false with errno set. The root comes first, before the directory is opened. */
bool sleet_view_take_root(sleet_view *view);
bool sleet_view_take_directory(sleet_view *view, int descriptor);

/* Whether `later` shows the same directory, or what has really taken its place. */
bool sleet_view_follows(const sleet_view *later, const sleet_view *earlier);

/* `descriptor` is the open directory, or -1. Opens nothing, and keeps `view` up to date. */
sleet_whereabouts sleet_locate(sleet_view *view, const char *path, int descriptor);

/* When a file was made, in nanoseconds, or 0 if that is not recorded. */
uint64_t sleet_birth_ns(int descriptor);

#endif
