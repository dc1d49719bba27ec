/* Files in a registry's directory, and their locks.
 *
 * POSIX locks would grant one process the same claim twice, so these are open file description
 * locks. */
#ifndef SLEET_FILE_H
#define SLEET_FILE_H

#include <fcntl.h>

#include "registry/directory/folder.h"

/* `flags` are O_RDONLY or O_RDWR. Gives 0, SLEET_ABSENT or, with `error` set, SLEET_EIO,
 * SLEET_IRREGULAR or SLEET_FORBIDDEN. */
int sleet_file_open(sleet_handle *file, const sleet_folder *folder, const char *name, int flags,
                    sleet_error *error);

/* Writes a whole file durably. With `replace` false, SLEET_EAGAIN if the name is taken. */
int sleet_file_put(const sleet_folder *folder, const char *name, const void *bytes, size_t size,
                   bool replace, sleet_error *error);

/* Opens a file for writing, having put it there with these bytes if it was absent. */
int sleet_file_open_or_create(sleet_handle *file, const sleet_folder *folder, const char *name,
                              const void *bytes, size_t size, sleet_error *error);

/* Sets or changes a lock. SLEET_EBUSY if another opening of the file is in the way, in any process.
 */
int sleet_file_lock(const sleet_handle *file, struct flock lock, const sleet_folder *folder,
                    const char *name, sleet_error *error);
void sleet_file_unlock_and_close(sleet_handle *file);

/* Whether another opening of the file is in the way of this lock. */
bool sleet_file_is_locked(const sleet_handle *file, struct flock lock);

/* Whether the file is shown to have lost this name. It needs no rights, and opens nothing. */
bool sleet_file_is_gone(sleet_handle *file, const sleet_folder *folder, const char *name);

/* Reads from the start, to the end or to `size`. Returns the length, or -1 with errno set. */
ssize_t sleet_file_read(const sleet_handle *file, void *bytes, size_t size);

/* These give false with errno set. */
bool sleet_file_write(const sleet_handle *file, const void *bytes, size_t size, off_t offset);
bool sleet_file_sync(const sleet_handle *file);

#endif
