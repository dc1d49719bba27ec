#include "registry/directory/file.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/handle.h"

int sleet_file_open(sleet_handle *file, const sleet_folder *folder, const char *name, int flags,
                    sleet_error *error)
{
    /* O_NONBLOCK: opening a named pipe would wait for its other end. */
    bool opened =
        sleet_handle_open(file, &folder->handle, name, flags | O_NOFOLLOW | O_NONBLOCK, 0);
    if (opened && S_ISREG(file->mode))
        return 0;
    if (opened || errno == ELOOP) {
        sleet_handle_close(file);
        sleet_set_error(error, SLEET_EIO, "%.150s/%s is a symbolic link, or no regular file",
                        folder->path, name);
        return SLEET_IRREGULAR;
    }
    if (errno == ENOENT)
        return SLEET_ABSENT;
    bool forbidden = errno == EACCES || errno == EPERM;
    sleet_folder_set_errno(folder, name, "open", error);
    struct stat status;
    forbidden = forbidden &&
                fstatat(sleet_handle_get(&folder->handle), name, &status, AT_SYMLINK_NOFOLLOW) == 0;
    return forbidden ? SLEET_FORBIDDEN : SLEET_EIO;
}

/* Process numbers repeat between containers, so a name may be taken. */
static bool create_temporary(sleet_handle *file, const sleet_folder *folder, char *name,
                             size_t size)
{
    static atomic_uint serial;
    do {
        snprintf(name, size, ".new-%d-%u", (int)getpid(), atomic_fetch_add(&serial, 1));
        if (sleet_handle_open(file, &folder->handle, name, O_WRONLY | O_CREAT | O_EXCL,
                              folder->is_private ? 0600 : 0664))
            return true;
    } while (errno == EEXIST);
    return false;
}

static bool give_name(const sleet_folder *folder, const char *temporary, const char *name,
                      bool replace)
{
    int directory = sleet_handle_get(&folder->handle);
    return (replace ? renameat(directory, temporary, directory, name)
                    : linkat(directory, temporary, directory, name, 0)) == 0;
}

int sleet_file_put(const sleet_folder *folder, const char *name, const void *bytes, size_t size,
                   bool replace, sleet_error *error)
{
    char temporary[48];
    sleet_handle file;
    if (!create_temporary(&file, folder, temporary, sizeof temporary))
        return sleet_folder_fail(folder, name, "create", error);
    struct stat directory;
    if (!folder->is_private && fstat(sleet_handle_get(&folder->handle), &directory) == 0)
        sleet_inherit_rights(sleet_handle_get(&file), &directory);

    int status = 0;
    if (!sleet_file_write(&file, bytes, size, 0) || !sleet_file_sync(&file))
        status = sleet_folder_fail(folder, name, "write", error);
    else if (!give_name(folder, temporary, name, replace))
        status = errno == EEXIST ? SLEET_EAGAIN : sleet_folder_fail(folder, name, "create", error);
    if (!replace || status != 0)
        unlinkat(sleet_handle_get(&folder->handle), temporary, 0);
    sleet_handle_close(&file);
    return status == 0 ? sleet_folder_sync(folder, error) : status;
}

int sleet_file_open_or_create(sleet_handle *file, const sleet_folder *folder, const char *name,
                              const void *bytes, size_t size, sleet_error *error)
{
    int status = sleet_file_open(file, folder, name, O_RDWR, error);
    if (status != SLEET_ABSENT)
        return status;
    status = sleet_file_put(folder, name, bytes, size, false, error);
    if (status != 0 && status != SLEET_EAGAIN)
        return status;
    status = sleet_file_open(file, folder, name, O_RDWR, error);
    return status == SLEET_ABSENT ? sleet_folder_fail(folder, name, "open", error) : status;
}

int sleet_file_lock(const sleet_handle *file, struct flock lock, const sleet_folder *folder,
                    const char *name, sleet_error *error)
{
    if (fcntl(sleet_handle_get(file), F_OFD_SETLK, &lock) == 0)
        return 0;
    if (errno == EAGAIN || errno == EACCES)
        return sleet_fail(error, SLEET_EBUSY, "%.150s/%s is locked", folder->path, name);
    return sleet_folder_fail(folder, name, "lock", error);
}

void sleet_file_unlock_and_close(sleet_handle *file)
{
    /* Closing is not enough while a child that has yet to exec shares the description. */
    fcntl(sleet_handle_get(file), F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
    sleet_handle_close(file);
}

bool sleet_file_is_locked(const sleet_handle *file, struct flock lock)
{
    return fcntl(sleet_handle_get(file), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

bool sleet_file_is_gone(sleet_handle *file, const sleet_folder *folder, const char *name)
{
    struct stat status;
    if (fstatat(sleet_handle_get(&folder->handle), name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
        if (!sleet_handle_is_of(file, &status))
            return true;
        file->links = status.st_nlink;
        return false;
    }
    if (errno == ENOENT || errno == ESTALE)
        return true;
    /* We may no longer search the directory, so look for a fall in the file's count of links. A
     * backup may have linked the file, so the count need not reach zero. */
    if (fstat(sleet_handle_get(file), &status) != 0)
        return errno == ESTALE;
    if (status.st_nlink < file->links)
        return true;
    file->links = status.st_nlink;
    return false;
}

ssize_t sleet_file_read(const sleet_handle *file, void *bytes, size_t size)
{
    size_t done = 0;
    while (done < size) {
        ssize_t got = pread(sleet_handle_get(file), (char *)bytes + done, size - done, (off_t)done);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return -1;
        done += got > 0 ? (size_t)got : 0;
    }
    return (ssize_t)done;
}

bool sleet_file_write(const sleet_handle *file, const void *bytes, size_t size, off_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = pwrite(sleet_handle_get(file), (const char *)bytes + done, size - done,
                             offset + (off_t)done);
        if (put < 0 && errno != EINTR)
            return false;
        done += put > 0 ? (size_t)put : 0;
    }
    return true;
}

bool sleet_file_sync(const sleet_handle *file)
{
    return fdatasync(sleet_handle_get(file)) == 0;
}
