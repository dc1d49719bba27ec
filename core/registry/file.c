#include "registry/file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

/* Held from opening a file to listing it, and across a fork. */
static pthread_mutex_t list_mutex = PTHREAD_MUTEX_INITIALIZER;
static sleet_file *open_files;

static void lock_list(void)
{
    pthread_mutex_lock(&list_mutex);
}

static void unlock_list(void)
{
    pthread_mutex_unlock(&list_mutex);
}

static void close_all_in_child(void)
{
    for (; open_files; open_files = open_files->next) {
        close(open_files->descriptor);
        open_files->descriptor = -1;
    }
    unlock_list();
}

static void watch_forks(void)
{
    pthread_atfork(lock_list, unlock_list, close_all_in_child);
}

int sleet_file_open(sleet_file *file, const sleet_folder *folder, const char *name, int flags,
                    sleet_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);

    lock_list();
    /* O_NONBLOCK: opening a named pipe would wait for its other end. */
    file->descriptor = openat(folder->descriptor, name, flags | O_NOFOLLOW | O_CLOEXEC | O_NONBLOCK,
                              sleet_folder_file_mode(folder));
    int cause = errno;
    if (file->descriptor >= 0) {
        file->next = open_files;
        open_files = file;
    }
    unlock_list();

    struct stat status;
    if (file->descriptor >= 0 && fstat(file->descriptor, &status) == 0 && S_ISREG(status.st_mode))
        return 0;
    if (file->descriptor >= 0 || cause == ELOOP) {
        sleet_file_close(file);
        sleet_set_error(error, SLEET_EIO, "%.150s/%s is a symbolic link, or no regular file",
                        folder->path, name);
        return SLEET_IRREGULAR;
    }
    errno = cause;
    return cause == ENOENT && !(flags & O_CREAT) ? SLEET_ABSENT
                                                 : sleet_folder_fail(folder, name, "open", error);
}

void sleet_file_close(sleet_file *file)
{
    if (file->descriptor < 0)
        return;
    lock_list();
    sleet_file **link = &open_files;
    while (*link && *link != file)
        link = &(*link)->next;
    if (*link)
        *link = file->next;
    close(file->descriptor);
    file->descriptor = -1;
    unlock_list();
}

int sleet_file_lock(const sleet_file *file, const sleet_folder *folder, const char *name,
                    sleet_error *error)
{
    if (fcntl(file->descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0)
        return 0;
    if (errno == EAGAIN || errno == EACCES)
        return sleet_fail(error, SLEET_EBUSY, "%.150s/%s is locked", folder->path, name);
    return sleet_folder_fail(folder, name, "lock", error);
}

void sleet_file_unlock_and_close(sleet_file *file)
{
    /* Closing is not enough while a child that has yet to exec shares the description. */
    if (file->descriptor >= 0)
        fcntl(file->descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
    sleet_file_close(file);
}

bool sleet_file_is_locked(const sleet_file *file)
{
    struct flock lock = {.l_type = F_WRLCK};
    return fcntl(file->descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

int sleet_file_check(const sleet_file *file, const sleet_folder *folder, const char *name,
                     sleet_error *error)
{
    char path[PATH_MAX + NAME_MAX + 1];
    snprintf(path, sizeof path, "%s/%s", folder->path, name);
    struct stat ours, named;
    if (fstat(file->descriptor, &ours) != 0 || lstat(path, &named) != 0)
        return errno == ENOENT || errno == ENOTDIR || errno == ESTALE
                   ? SLEET_ABSENT
                   : sleet_fail_errno(error, "look at", path);
    return ours.st_dev == named.st_dev && ours.st_ino == named.st_ino ? 0 : SLEET_ABSENT;
}

ssize_t sleet_file_read(const sleet_file *file, void *bytes, size_t size)
{
    size_t done = 0;
    while (done < size) {
        ssize_t got = pread(file->descriptor, (char *)bytes + done, size - done, (off_t)done);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return -1;
        done += got > 0 ? (size_t)got : 0;
    }
    return (ssize_t)done;
}
