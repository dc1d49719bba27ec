#include "registry/directory/host_lock.h"

#include <errno.h>

#include "registry/directory/file.h"
#include "registry/directory/record.h"

/* Every release must choose the same ranges, or it would not see the others. */
#define DIRECTORY "/dev/shm"
#define RANGE_SIZE (INT64_C(1) << 30)

static int64_t range_of(const sleet_host_lock *lock, int64_t datacenter, int64_t machine)
{
    char name[SLEET_LAYOUT_KEY_SIZE + 24];
    int length = snprintf(name, sizeof name, "%s %" PRId64, lock->layout_key, datacenter);
    uint32_t first = sleet_record_checksum((const unsigned char *)name, (size_t)length);
    return (uint32_t)(first + (uint32_t)machine) * RANGE_SIZE;
}

/* The members of a segment have one byte, whatever becomes of their registry. It is never at an end
 * of the range. */
static int64_t byte_in_range(const sleet_host_lock *lock)
{
    const uint64_t folder[] = {lock->folder->handle.device, lock->folder->handle.inode};
    uint64_t name = lock->segment->hash
                        ? lock->segment->hash
                        : sleet_record_checksum((const unsigned char *)folder, sizeof folder);
    return 1 + (int64_t)(name % (RANGE_SIZE - 2));
}

static bool is_locked(const sleet_host_lock *lock, int64_t start, int64_t end)
{
    return sleet_file_is_locked(
        &lock->directory,
        (struct flock){.l_type = F_WRLCK, .l_start = start, .l_len = end - start});
}

int sleet_host_lock_look(sleet_host_lock *lock, int64_t datacenter, int64_t machine,
                         sleet_error *error)
{
    if (!lock->folder->is_private)
        return 0;
    if (sleet_handle_get(&lock->directory) < 0) {
        sleet_handle_close(&lock->directory);
        if (!sleet_handle_open(&lock->directory, NULL, DIRECTORY, O_RDONLY | O_DIRECTORY, 0))
            return errno == ENOENT || errno == EACCES ? 0
                                                      : sleet_fail_errno(error, "open", DIRECTORY);
    }
    int64_t range = range_of(lock, datacenter, machine), own = range + byte_in_range(lock);
    if (!is_locked(lock, range, own) && !is_locked(lock, own + 1, range + RANGE_SIZE))
        return 0;
    return sleet_fail(error, SLEET_EBUSY,
                      "datacenter=%" PRId64 " machine=%" PRId64
                      " is held on this host by a process of another user, or with another state "
                      "directory; use another machine ID, or name one directory as the registry of "
                      "both",
                      datacenter, machine);
}

int sleet_host_lock_take(sleet_host_lock *lock, int64_t datacenter, int64_t machine,
                         sleet_error *error)
{
    /* The look under the lock is the proof. The one before it keeps a process that will be refused
     * out of the way of a holder's new members. */
    int status = sleet_host_lock_look(lock, datacenter, machine, error);
    if (status != 0 || lock->directory.descriptor < 0)
        return status;
    struct flock byte = {.l_type = F_RDLCK,
                         .l_start = range_of(lock, datacenter, machine) + byte_in_range(lock),
                         .l_len = 1};
    if (fcntl(sleet_handle_get(&lock->directory), F_OFD_SETLK, &byte) != 0 && errno != EINVAL)
        return sleet_fail_errno(error, "lock", DIRECTORY); /* EINVAL: a sandbox has no such locks */
    return sleet_host_lock_look(lock, datacenter, machine, error);
}

bool sleet_host_lock_is_lost(const sleet_host_lock *lock)
{
    return lock->directory.descriptor >= 0 && sleet_handle_get(&lock->directory) < 0;
}

void sleet_host_lock_release(const sleet_host_lock *lock)
{
    if (lock->directory.descriptor >= 0)
        fcntl(sleet_handle_get(&lock->directory), F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
}
