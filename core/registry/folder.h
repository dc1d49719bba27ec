/* A registry's directory: it is no symbolic link, and a file appears in it whole or not at all. */
#ifndef SLEET_FOLDER_H
#define SLEET_FOLDER_H

#include <limits.h>
#include <sleet.h>
#include <sys/types.h>

#include "base/common.h"

/* Not error codes: what was asked for does not exist, or is no regular file. */
enum { SLEET_ABSENT = 1, SLEET_IRREGULAR = 2 };

typedef struct {
    char path[PATH_MAX];
    bool is_private; /* no other user may be able to alter it, or the way to it */
    int descriptor;  /* or -1 */
} sleet_folder;

/* Looks the path up afresh. SLEET_ABSENT if it leads nowhere and `create` is false. */
int sleet_folder_open(sleet_folder *folder, bool create, sleet_error *error);
void sleet_folder_close(sleet_folder *folder);

/* Writes a whole file durably. With `replace` false, SLEET_EAGAIN if the name is taken. */
int sleet_folder_put(const sleet_folder *folder, const char *name, const void *bytes, size_t size,
                     bool replace, sleet_error *error);

/* Makes durable the names in the directory, and those that lead to it on its file system. */
int sleet_folder_sync_path(const sleet_folder *folder, sleet_error *error);

static inline mode_t sleet_folder_file_mode(const sleet_folder *folder)
{
    return folder->is_private ? 0600 : 0664;
}

/* Writes and syncs. False with errno set. */
bool sleet_write_durably(int descriptor, const void *bytes, size_t size, off_t offset);

/* SLEET_EIO with "cannot <action> <folder>/<name>: <errno's text>". */
#define sleet_folder_fail(folder, name, action, error) \
    (sleet_folder_set_errno(folder, name, action, error), SLEET_EIO)
void sleet_folder_set_errno(const sleet_folder *folder, const char *name, const char *action,
                            sleet_error *error);

#endif
