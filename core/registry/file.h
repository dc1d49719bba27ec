/* Files in a registry's directory, and their locks.
 *
 * POSIX locks would grant one process the same claim twice, so these are open file description
 * locks. A forked child shares those, and would keep a dead parent's claim alive; so every open
 * file is on a list, and a fork handler closes them in the child. */
#ifndef SLEET_FILE_H
#define SLEET_FILE_H

#include "registry/folder.h"

/* An open file that may be locked. It stays where it is until closed. */
typedef struct sleet_file {
    int descriptor; /* -1 once closed, and in a forked child */
    struct sleet_file *next;
} sleet_file;

/* `flags` are open's. Gives 0, SLEET_EIO, SLEET_ABSENT or, with `error` set, SLEET_IRREGULAR. */
int sleet_file_open(sleet_file *file, const sleet_folder *folder, const char *name, int flags,
                    sleet_error *error);

/* Leaves a lock to whoever shares it, such as the parent of a forked child. */
void sleet_file_close(sleet_file *file);

/* SLEET_EBUSY if another opening of the file holds the lock, in any process. */
int sleet_file_lock(const sleet_file *file, const sleet_folder *folder, const char *name,
                    sleet_error *error);
void sleet_file_unlock_and_close(sleet_file *file);
bool sleet_file_is_locked(const sleet_file *file);

/* Whether the folder's path and `name` still lead to this very file; SLEET_ABSENT if not. */
int sleet_file_check(const sleet_file *file, const sleet_folder *folder, const char *name,
                     sleet_error *error);

/* Reads from the start, to the end or to `size`. Returns the length, or -1 with errno set. */
ssize_t sleet_file_read(const sleet_file *file, void *bytes, size_t size);

#endif
