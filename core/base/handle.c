#include "base/handle.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/fork.h"

/* Forks are held while these change. */
static sleet_handle *open_handles;
static uint32_t openings;

static void close_if_ours(sleet_handle *handle)
{
    int descriptor = sleet_handle_get(handle);
    if (descriptor >= 0)
        close(descriptor);
    handle->descriptor = -1;
}

static void close_all(void)
{
    for (; open_handles; open_handles = open_handles->next)
        close_if_ours(open_handles);
}

/* Far past the end of our files, yet an offset that every file system takes. Each copy of the
 * library in a process counts from a place of its own. */
static off_t next_tag(void)
{
    uint64_t start = (uintptr_t)&openings * UINT64_C(0x9e3779b97f4a7c15) >> 34;
    return (off_t)(1 << 30 | (start + openings++) % (1 << 30));
}

static bool adopt(sleet_handle *handle, int descriptor)
{
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return false;
    lseek(descriptor, next_tag(), SEEK_SET);
    *handle = (sleet_handle){
        .descriptor = descriptor,
        .tag = lseek(descriptor, 0, SEEK_CUR),
        .device = status.st_dev,
        .inode = status.st_ino,
        .mode = status.st_mode,
        .links = status.st_nlink,
        .next = open_handles,
    };
    open_handles = handle;
    return true;
}

bool sleet_handle_open(sleet_handle *handle, const sleet_handle *directory, const char *name,
                       int flags, mode_t mode)
{
    static sleet_fork_handler handler = {.in_child = close_all};
    *handle = SLEET_NO_HANDLE;
    unsigned reserved = sleet_reserve_stdio_fds();
    int descriptor = -1;
    if (!sleet_watch_forks(&handler))
        errno = ENOMEM;
    else
        descriptor = openat(directory ? sleet_handle_get(directory) : AT_FDCWD, name,
                            flags | O_CLOEXEC, mode);
    bool opened = adopt(handle, descriptor);
    if (!opened && descriptor >= 0 && errno != EBADF)
        close(descriptor);
    sleet_release_stdio_fds(reserved);
    return opened;
}

int sleet_handle_get(const sleet_handle *handle)
{
    int descriptor = handle->descriptor, cause = errno;
    struct stat status;
    /* A file that an NFS server has dropped has no status, but still has its offset. */
    bool ours =
        descriptor >= 0 &&
        (fstat(descriptor, &status) == 0 ? sleet_handle_is_of(handle, &status) : errno != EBADF) &&
        lseek(descriptor, 0, SEEK_CUR) == handle->tag;
    errno = cause;
    return ours ? descriptor : -1;
}

bool sleet_handle_has_twin(const sleet_handle *handle)
{
    bool found = false;
    sleet_hold_forks();
    for (const sleet_handle *other = open_handles; other; other = other->next)
        found |=
            other != handle && other->device == handle->device && other->inode == handle->inode;
    sleet_allow_forks();
    return found;
}

void sleet_handle_close(sleet_handle *handle)
{
    if (handle->descriptor < 0)
        return;
    int cause = errno;
    sleet_hold_forks();
    sleet_handle **link = &open_handles;
    while (*link && *link != handle)
        link = &(*link)->next;
    if (*link)
        *link = handle->next;
    close_if_ours(handle);
    sleet_allow_forks();
    errno = cause;
}

/* Each call is made only if it changes something: a service's system call filter may forbid it. */
void sleet_inherit_rights(int file, const struct stat *directory)
{
    struct stat status;
    if (fstat(file, &status) != 0)
        return;
    if (status.st_uid == 0 && directory->st_uid != 0 &&
        fchown(file, directory->st_uid, directory->st_gid) == 0)
        status.st_gid = directory->st_gid;
    mode_t gained = directory->st_mode & (S_IRGRP | S_IWGRP) & ~status.st_mode;
    if (gained && status.st_gid == directory->st_gid)
        fchmod(file, (status.st_mode & 0777) | gained);
}
