#include "registry/directory/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/error.h"

void sleet_folder_set_errno(const sleet_folder *folder, const char *name, const char *action,
                            sleet_error *error)
{
    int cause = errno;
    char path[PATH_MAX + NAME_MAX + 1];
    snprintf(path, sizeof path, "%s/%s", folder->path, name);
    errno = cause;
    sleet_set_errno(error, action, path);
}

/* Some file systems need no sync of a directory, and refuse it. */
static bool sync_directory(const sleet_handle *directory)
{
    return fsync(sleet_handle_get(directory)) == 0 || errno == EINVAL;
}

/* sleet's own two levels, .../sleet/<layout>, are the user's alone. Above them, root may own a
 * directory or a link too, and others may write where they cannot remove what is ours. */
static int check_private(const char *path, bool is_ours, sleet_error *error)
{
    struct stat link, status;
    if (lstat(path, &link) != 0 || stat(path, &status) != 0)
        return errno == ENOENT ? 0 : sleet_fail_errno(error, "look at", path);
    uid_t user = geteuid();
    if (S_ISLNK(link.st_mode) && (is_ours || (link.st_uid != user && link.st_uid != 0)))
        return sleet_fail(error, SLEET_EIO, "%.150s is a symbolic link; sleet does not follow it",
                          path);

    /* Many systems give each user a group of their own, and let that group write. */
    bool own_group = !is_ours && status.st_gid == user;
    bool shared = status.st_mode & (own_group ? S_IWOTH : S_IWOTH | S_IWGRP);
    bool owned = status.st_uid == user || (!is_ours && status.st_uid == 0);
    if (!owned || (shared && (is_ours || !(status.st_mode & S_ISVTX))))
        return sleet_fail(error, SLEET_EIO,
                          "another user can alter %.130s: correct its owner and mode, or name a "
                          "directory in the registry option",
                          path);
    return 0;
}

/* Goes down the path, making and checking each directory as asked. */
static int walk(const sleet_folder *folder, bool create, sleet_error *error)
{
    char path[PATH_MAX];
    memcpy(path, folder->path, sizeof path);
    const char *last_slash = strrchr(path, '/');
    for (char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        char kept = *end;
        *end = '\0';
        if (create && access(path, F_OK) != 0 &&
            mkdir(path, folder->is_private ? 0700 : 0775) != 0 && errno != EEXIST)
            return sleet_fail_errno(error, "create the registry", path);
        if (folder->is_private && check_private(path, end >= last_slash, error) != 0)
            return SLEET_EIO;
        *end = kept;
    }
    return 0;
}

static int refuse_hidden(const sleet_folder *folder, const char *trouble, sleet_error *error)
{
    return sleet_fail(
        error, SLEET_EIO,
        "the registry %.100s %s, and this process's root, mounts or rights have changed",
        folder->path, trouble);
}

static int explain_failed_open(const sleet_folder *folder, bool create, sleet_error *error)
{
    int cause = errno;
    struct stat status;
    if (lstat(folder->path, &status) == 0 && S_ISLNK(status.st_mode))
        return sleet_fail(error, SLEET_EIO,
                          "the registry %.150s is a symbolic link; name the directory itself",
                          folder->path);
    errno = cause;
    return cause == ENOENT && !create ? SLEET_ABSENT
                                      : sleet_fail_errno(error, "open the registry", folder->path);
}

static int follow_path(sleet_folder *folder, bool create, sleet_error *error)
{
    sleet_handle_close(&folder->handle);
    sleet_view view;
    if (!sleet_view_take_root(&view))
        return sleet_fail_errno(error, "look at", "/");
    if (walk(folder, create, error) != 0)
        return SLEET_EIO;
    if (!sleet_handle_open(&folder->handle, NULL, folder->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW,
                           0))
        return explain_failed_open(folder, create, error);

    int status = 0;
    if (!sleet_view_take_directory(&view, sleet_handle_get(&folder->handle)))
        status = sleet_fail_errno(error, "look at", folder->path);
    else if (folder->view.known && !sleet_view_follows(&view, &folder->view))
        status = refuse_hidden(folder, "is not the one that it was", error);
    if (status != 0) {
        sleet_handle_close(&folder->handle);
        return status;
    }
    folder->view = view;
    return 0;
}

/* Whether the path now leads to another registry, whose users would not see our claim. */
static bool path_leads_to_rival(const sleet_folder *folder)
{
    char path[PATH_MAX + sizeof SLEET_HISTORY_FILE];
    snprintf(path, sizeof path, "%s/" SLEET_HISTORY_FILE, folder->path);
    struct stat directory, history;
    return stat(path, &history) == 0 && stat(folder->path, &directory) == 0 &&
           !sleet_handle_is_of(&folder->handle, &directory);
}

int sleet_folder_open(sleet_folder *folder, bool create, sleet_error *error)
{
    if (!folder->view.known)
        return follow_path(folder, create, error);
    int descriptor = sleet_handle_get(&folder->handle);
    switch (sleet_locate(&folder->view, folder->path, descriptor)) {
    case SLEET_IN_PLACE:
        if (descriptor >= 0)
            return 0;
        /* If the directory is missing now, the root may just have changed. So create nothing. */
        int status = follow_path(folder, false, error);
        return status == SLEET_ABSENT ? sleet_fail_errno(error, "open the registry", folder->path)
                                      : status;
    case SLEET_REMOVED:
        return follow_path(folder, create, error);
    case SLEET_REMOVED_UNSEEN:
        return refuse_hidden(folder, "was removed or moved away", error);
    default:
        if (descriptor < 0)
            return refuse_hidden(
                folder, "is out of reach: its descriptor was closed, by the program or a fork",
                error);
        return path_leads_to_rival(folder)
                   ? refuse_hidden(folder, "is now the path of another registry", error)
                   : 0;
    }
}

int sleet_folder_list(sleet_folder *folder, int (*visit)(const char *name, void *context),
                      void *context, sleet_error *error)
{
    if (sleet_locate(&folder->view, folder->path, -1) != SLEET_IN_PLACE)
        return refuse_hidden(folder, "cannot be listed", error);
    struct dirent **entries;
    unsigned reserved = sleet_reserve_stdio_fds();
    int count = scandir(folder->path, &entries, NULL, NULL);
    sleet_release_stdio_fds(reserved);
    if (count < 0)
        return sleet_fail_errno(error, "list the registry", folder->path);
    int status = 0;
    for (int i = 0; i < count; i++) {
        if (status == 0)
            status = visit(entries[i]->d_name, context);
        free(entries[i]);
    }
    free(entries);
    return status;
}

int sleet_folder_sync(const sleet_folder *folder, sleet_error *error)
{
    return sync_directory(&folder->handle)
               ? 0
               : sleet_fail_errno(error, "sync the registry", folder->path);
}

int sleet_folder_sync_path(const sleet_folder *folder, sleet_error *error)
{
    char path[PATH_MAX];
    memcpy(path, folder->path, sizeof path);
    int status = sleet_folder_sync(folder, error);
    for (char *slash; status == 0 && (slash = strrchr(path, '/'));) {
        *slash = '\0';
        sleet_handle level;
        bool opened =
            sleet_handle_open(&level, NULL, *path ? path : "/", O_RDONLY | O_DIRECTORY, 0);
        /* A directory that we may not read, or no longer see, was not just made by us. */
        if (opened ? level.device == folder->handle.device && !sync_directory(&level)
                   : errno != EACCES && errno != ENOENT)
            status = sleet_fail_errno(error, "sync the way to the registry", folder->path);
        sleet_handle_close(&level);
    }
    return status;
}
