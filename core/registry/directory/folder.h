/* A registry's directory. It is no symbolic link, and once open it is used through its descriptor,
 * whatever becomes of the process's root, mounts and rights. */
#ifndef SLEET_FOLDER_H
#define SLEET_FOLDER_H

#include <limits.h>
#include <sleet.h>

#include "base/handle.h"
#include "registry/directory/whereabouts.h"

/* The file that makes a directory a registry. */
#define SLEET_HISTORY_FILE "layout"

/* Not error codes: what was asked for does not exist, is no regular file, or is another user's. */
enum { SLEET_ABSENT = 1, SLEET_IRREGULAR = 2, SLEET_FORBIDDEN = 3 };

typedef struct {
    char path[PATH_MAX];
    bool is_private; /* no other user may be able to alter it, or the way to it */
    sleet_handle handle;
    sleet_view view;
} sleet_folder;

/* Makes sure that the handle is the registry, and opens nothing if it still is. Follows the path
 * anew only if the directory was really removed. SLEET_ABSENT if there is none and `create` is
 * false. */
int sleet_folder_open(sleet_folder *folder, bool create, sleet_error *error);

/* Calls `visit` with each name, until it gives something other than 0. */
int sleet_folder_list(sleet_folder *folder, int (*visit)(const char *name, void *context),
                      void *context, sleet_error *error);

/* Makes durable the names in the directory. */
int sleet_folder_sync(const sleet_folder *folder, sleet_error *error);

/* The same, and those that lead to it on its file system. */
int sleet_folder_sync_path(const sleet_folder *folder, sleet_error *error);

/* SLEET_EIO with "cannot <action> <folder>/<name>: <errno's text>". */
#define sleet_folder_fail(folder, name, action, error) \
    (sleet_folder_set_errno(folder, name, action, error), SLEET_EIO)
void sleet_folder_set_errno(const sleet_folder *folder, const char *name, const char *action,
                            sleet_error *error);

#endif
