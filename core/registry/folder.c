#include "registry/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* Some file systems have no use for it. */
static bool sync_directory(int descriptor)
{
    return fsync(descriptor) == 0 || errno == EINVAL;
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

int sleet_folder_open(sleet_folder *folder, bool create, sleet_error *error)
{
    sleet_folder_close(folder);
    if (walk(folder, create, error) != 0)
        return SLEET_EIO;
    folder->descriptor = open(folder->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder->descriptor >= 0)
        return 0;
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

void sleet_folder_close(sleet_folder *folder)
{
    int descriptor = folder->descriptor;
    folder->descriptor = -1; /* first, lest a child forked in between close another file */
    if (descriptor >= 0)
        close(descriptor);
}

bool sleet_write_durably(int descriptor, const void *bytes, size_t size, off_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t put =
            pwrite(descriptor, (const char *)bytes + done, size - done, offset + (off_t)done);
        if (put < 0 && errno != EINTR)
            return false;
        done += put > 0 ? (size_t)put : 0;
    }
    return fdatasync(descriptor) == 0;
}

/* Process numbers repeat between containers, so a name may be taken. */
static int create_temporary(const sleet_folder *folder, char *name, size_t size)
{
    static atomic_uint serial;
    int descriptor;
    do {
        snprintf(name, size, ".new-%d-%u", (int)getpid(), atomic_fetch_add(&serial, 1));
        descriptor = openat(folder->descriptor, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                            sleet_folder_file_mode(folder));
    } while (descriptor < 0 && errno == EEXIST);
    return descriptor;
}

int sleet_folder_put(const sleet_folder *folder, const char *name, const void *bytes, size_t size,
                     bool replace, sleet_error *error)
{
    int directory = folder->descriptor;
    char temporary[48];
    int descriptor = create_temporary(folder, temporary, sizeof temporary);
    if (descriptor < 0)
        return sleet_folder_fail(folder, name, "create", error);

    int status = 0;
    if (!sleet_write_durably(descriptor, bytes, size, 0))
        status = sleet_folder_fail(folder, name, "write", error);
    else if (replace ? renameat(directory, temporary, directory, name)
                     : linkat(directory, temporary, directory, name, 0))
        status = errno == EEXIST ? SLEET_EAGAIN : sleet_folder_fail(folder, name, "create", error);
    close(descriptor);
    if (!replace || status != 0)
        unlinkat(directory, temporary, 0);
    if (status == 0 && !sync_directory(directory))
        return sleet_fail_errno(error, "sync the registry", folder->path);
    return status;
}

int sleet_folder_sync_path(const sleet_folder *folder, sleet_error *error)
{
    struct stat ours, level;
    if (fstat(folder->descriptor, &ours) != 0 || !sync_directory(folder->descriptor))
        return sleet_fail_errno(error, "sync the registry", folder->path);

    char path[PATH_MAX];
    memcpy(path, folder->path, sizeof path);
    int status = 0;
    for (char *slash; status == 0 && (slash = strrchr(path, '/'));) {
        *slash = '\0';
        /* One that we may not read is none that sleet made. */
        int descriptor = open(*path ? path : "/", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (descriptor < 0 && errno == EACCES)
            continue;
        if (descriptor < 0 || fstat(descriptor, &level) != 0 ||
            (level.st_dev == ours.st_dev && !sync_directory(descriptor)))
            status = sleet_fail_errno(error, "sync the way to the registry", folder->path);
        if (descriptor >= 0)
            close(descriptor);
    }
    return status;
}
