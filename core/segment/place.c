#include "segment/place.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/common.h"
#include "base/error.h"

/* In full, so that a later chdir does not hide the segment. */
static int name_directory(sleet_share_place *place, const char *option, sleet_error *error)
{
    char here[PATH_MAX] = "";
    int length;
    place->is_private = strcmp(option, "host") == 0;
    if (place->is_private)
        length =
            snprintf(place->directory, sizeof place->directory, "/dev/shm/sleet-%u", geteuid());
    else if (*option == '/' || getcwd(here, sizeof here))
        length = snprintf(place->directory, sizeof place->directory, "%s%s%s", here,
                          *here ? "/" : "", option);
    else
        return sleet_fail_errno(error, "find", "the working directory");
    if ((size_t)length >= sizeof place->directory)
        return sleet_fail(error, SLEET_EINVAL, "share=%.64s...: expected at most %zu bytes", option,
                          sizeof place->directory - 1);
    return 0;
}

/* A disk would write the words back, stalling calls; a network would share them between hosts. */
static int check_tmpfs(const sleet_share_place *place, const char *option, sleet_error *error)
{
    char parent[sizeof place->directory];
    memcpy(parent, place->directory, sizeof parent);
    struct statfs system;
    if (statfs(place->directory, &system) != 0 &&
        (errno != ENOENT || statfs(dirname(parent), &system) != 0))
        return sleet_fail_errno(error, "find the directory for share", place->directory);
    enum { TMPFS_MAGIC = 0x01021994 }; /* musl does not bring <linux/magic.h> */
    if (system.f_type != TMPFS_MAGIC)
        return sleet_fail(
            error, SLEET_EINVAL,
            "share=%.64s: %.100s is not on tmpfs; expected off, host or a directory on tmpfs",
            option, place->directory);
    return 0;
}

static int check_private(const char *directory, sleet_error *error)
{
    struct stat status, parent;
    if (lstat(directory, &status) != 0 || stat("/dev/shm", &parent) != 0)
        return errno == ENOENT ? 0 : sleet_fail_errno(error, "look at", directory);
    const mode_t others = S_IWGRP | S_IWOTH;
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || status.st_mode & others ||
        (parent.st_mode & others && !(parent.st_mode & S_ISVTX)))
        return sleet_fail(
            error, SLEET_EIO,
            "share=host: another user can alter %.100s, or it is no directory: remove "
            "it, correct its owner and mode, or name a directory in share",
            directory);
    return 0;
}

int sleet_share_place_find(sleet_share_place *place, const char *option, bool create,
                           sleet_error *error)
{
    int status = name_directory(place, option, error);
    if (status == 0)
        status = check_tmpfs(place, option, error);
    if (status == 0 && create && mkdir(place->directory, place->is_private ? 0700 : 0775) != 0 &&
        errno != EEXIST)
        return sleet_fail_errno(error, "create the directory for share", place->directory);
    return status == 0 && place->is_private ? check_private(place->directory, error) : status;
}
