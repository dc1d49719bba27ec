/* An open file that can be told from whatever else comes to have its descriptor.
 *
 * The host may close our descriptors and get their numbers again, even for the same file. So a
 * handle knows its file's inode, and keeps a tag as the open file's offset, which pread and pwrite
 * do not use.
 *
 * A forked child shares an open file's locks, and would keep a dead parent's claim alive. So every
 * handle is on a list, and a fork handler closes them in the child. */
#ifndef SLEET_HANDLE_H
#define SLEET_HANDLE_H

#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

/* It stays where it is until closed. */
typedef struct sleet_handle {
    int descriptor; /* -1 once closed, and in a forked child */
    off_t tag;
    dev_t device;
    ino_t inode;
    mode_t mode;
    nlink_t links; /* when it was last seen under its name */
    struct sleet_handle *next;
} sleet_handle;

#define SLEET_NO_HANDLE ((sleet_handle){.descriptor = -1})

/* As openat, or as open if `directory` is NULL. False with errno set. */
bool sleet_handle_open(sleet_handle *handle, const sleet_handle *directory, const char *name,
                       int flags, mode_t mode);

/* The descriptor if it is still ours, or else -1, which every system call refuses. Ask anew for
 * each call. */
int sleet_handle_get(const sleet_handle *handle);

/* Whether another handle in this process has the same file open. */
bool sleet_handle_has_twin(const sleet_handle *handle);

/* Leaves a lock to whoever shares it, such as the parent of a forked child. */
void sleet_handle_close(sleet_handle *handle);

static inline bool sleet_handle_is_of(const sleet_handle *handle, const struct stat *status)
{
    return status->st_dev == handle->device && status->st_ino == handle->inode;
}

/* A umask such as PostgreSQL's would keep the other users out, and so would a file of root's. So
 * root's file takes the directory's owner and group, and a file of the directory's group gains that
 * group's rights to read and write. `file` must just have been created with O_EXCL: any other could
 * be a link to something that is not ours. A failure leaves the file as it was. */
void sleet_inherit_rights(int file, const struct stat *directory);

#endif
