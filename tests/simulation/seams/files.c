#include "seams/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "chance.h"
#include "disk.h"
#include "faults.h"
#include "journal.h"
#include "point.h"
#include "registry/record.h"
#include "segments.h"

int __real_openat(int directory, const char *name, int flags, ...);
int __real_fcntl(int descriptor, int command, ...);
void *__real_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset);
int __real_munmap(void *address, size_t size);
int __real_close(int descriptor);
int __real_linkat(int from_directory, const char *from, int directory, const char *name, int flags);
ssize_t __real_pread(int descriptor, void *bytes, size_t size, off_t offset);
ssize_t __real_pwrite(int descriptor, const void *bytes, size_t size, off_t offset);
int __real_scandir(const char *path, struct dirent ***entries, int (*filter)(const struct dirent *),
                   int (*compare)(const struct dirent **, const struct dirent **));

enum { DESCRIPTOR_LIMIT = 1024 };

typedef struct {
    disk_file *file;
    const process *owner;
    claim *claim;
    int failed_syncs; /* that it has been told of */
} opening;

static opening openings[DESCRIPTOR_LIMIT];

/* The mapping that keeps each process's locks as a member. */
static void *member_locks[PROCESSES_MAX];

/* The temporary file that each process is about to give a name. */
static disk_file *created[PROCESSES_MAX];

static opening *opening_of(int descriptor)
{
    REQUIRE(descriptor >= 0 && descriptor < DESCRIPTOR_LIMIT && openings[descriptor].file,
            "a file that the simulation does not know");
    return &openings[descriptor];
}

static int fail_with(int cause)
{
    errno = cause;
    return -1;
}

/* No scheduling point here or in close: the library holds a real mutex around both. */
int __wrap_openat(int directory, const char *name, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    bool is_boot_id = strcmp(name, "/proc/sys/kernel/random/boot_id") == 0;
    int descriptor =
        __real_openat(directory, is_boot_id ? scenario.boot_id_path : name, flags, mode);
    if (descriptor < 0)
        return descriptor;
    REQUIRE(descriptor < DESCRIPTOR_LIMIT, "too many open files");
    const process *own = this_task->process;
    openings[descriptor] = (opening){.owner = own};
    if (directory == AT_FDCWD) /* not in the registry */
        return descriptor;
    disk_file *file = disk_find(name);
    if (!file)
        file = created[process_number(own)] = disk_create();
    openings[descriptor] =
        (opening){.file = file, .owner = own, .failed_syncs = disk_failed_syncs(file)};
    return descriptor;
}

/* A claim begins with the write lock on a record, and a read lock joins the last. */
int __wrap_fcntl(int descriptor, int command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    struct flock *lock =
        command == F_OFD_SETLK || command == F_OFD_GETLK ? va_arg(arguments, struct flock *) : NULL;
    va_end(arguments);
    bool is_on_record = command == F_OFD_SETLK && lock && lock->l_len == SLEET_RECORD_FILE_SIZE;
    if (is_on_record && lock->l_type == F_RDLCK && !opening_of(descriptor)->claim)
        faults_race_joiner();
    int result = __real_fcntl(descriptor, command, lock);
    if (result != 0 || !is_on_record)
        return result;
    opening *open = opening_of(descriptor);
    open->claim = lock->l_type == F_WRLCK ? disk_claim(open->file, open->owner->life)
                                          : disk_last_claim(open->file, open->owner->life);
    return 0;
}

void *__wrap_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    void *pages = __real_mmap(address, size, protection, flags, file, offset);
    bool is_stack = file < 0 && flags & MAP_STACK;
    if (pages == MAP_FAILED || is_stack || !this_task || !this_task->process)
        return pages;
    if (size >= sizeof(sleet_segment_start))
        segments_note_mapping(pages, file);
    else if (file >= 0)
        member_locks[process_number(this_task->process)] = pages;
    return pages;
}

int __wrap_munmap(void *address, size_t size)
{
    process *own = this_task->process;
    if (member_locks[process_number(own)] == address)
        member_locks[process_number(own)] = NULL;
    if (own->life->segment == address)
        own->life->segment = NULL;
    return __real_munmap(address, size);
}

int __wrap_close(int descriptor)
{
    if (descriptor >= 0 && descriptor < DESCRIPTOR_LIMIT)
        openings[descriptor] = (opening){0};
    return __real_close(descriptor);
}

int __wrap_linkat(int from_directory, const char *from, int directory, const char *name, int flags)
{
    point_pass_at_disk();
    if (disk_fails())
        return fail_with(ENOSPC);
    if (__real_linkat(from_directory, from, directory, name, flags) != 0)
        return -1;
    disk_link(created[process_number(this_task->process)], name);
    return 0;
}

ssize_t __wrap_pread(int descriptor, void *bytes, size_t size, off_t offset)
{
    point_pass();
    if (chance_one_in(4) && disk_fails())
        return fail_with(EIO);
    return __real_pread(descriptor, bytes, size, offset);
}

ssize_t __wrap_pwrite(int descriptor, const void *bytes, size_t size, off_t offset)
{
    point_pass_at_disk();
    if (disk_fails()) {
        if (chance_one_in(2))
            return fail_with((int)CHANCE_PICK(EIO, ENOSPC, EROFS, EINTR));
        size = (size_t)chance_between(1, (int64_t)size);
    }
    const opening *open = opening_of(descriptor);
    if (segments_is_replaced())
        REACHED(LATE_WRITE);
    disk_write(open->file, bytes, size, (size_t)offset, open->claim);
    REQUIRE(__real_pwrite(descriptor, bytes, size, offset) == (ssize_t)size,
            "cannot write to the scratch directory");
    if (disk_has_both_copies_unsynced(open->file)) /* too rare a moment to leave to chance */
        faults_strike(FAULT_POWER_CUT);
    return (ssize_t)size;
}

static bool await_disk(void)
{
    int64_t ns = chance_between(SLEET_US_NS, 100 * SLEET_US_NS);
    if (scenario_allows(FAULT_DISK_DELAY) && chance_one_in(scenario.disk_odds / 2)) {
        REACHED(DISK_DELAY);
        ns = faults_draw_delay_ns(scenario.window_ns / 8);
    }
    task_sleep(ns);
    point_pass_at_disk();
    return !disk_fails();
}

int __wrap_fdatasync(int descriptor)
{
    opening *open = opening_of(descriptor);
    if (!await_disk()) {
        TRACE("a sync fails");
        disk_fail_sync(open->file);
    }
    /* Linux tells every opening of the file, once. */
    if (open->failed_syncs != disk_failed_syncs(open->file)) {
        open->failed_syncs = disk_failed_syncs(open->file);
        return fail_with(EIO);
    }
    disk_sync(open->file, open->claim);
    point_pass_at_disk();
    return 0;
}

static bool leads_to(int descriptor, const char *name, const char *path)
{
    struct stat ours, named;
    return fstatat(descriptor, name, &ours, 0) == 0 && stat(path, &named) == 0 &&
           ours.st_dev == named.st_dev && ours.st_ino == named.st_ino;
}

/* The library uses it for directories. Those above the registry's parent are durable already, and
 * take no time: how many there are differs between hosts. */
int __wrap_fsync(int descriptor)
{
    bool is_registry = leads_to(descriptor, ".", scenario.registry);
    bool is_parent = leads_to(descriptor, strrchr(scenario.registry, '/') + 1, scenario.registry);
    if ((is_registry || is_parent) && !await_disk())
        return fail_with(EIO);
    if (is_registry)
        disk_sync_names();
    if (is_parent)
        disk_sync_folder_name();
    return 0;
}

/* These would let the real host into a run. */

int __wrap_scandir(const char *path, struct dirent ***entries, int (*filter)(const struct dirent *),
                   int (*compare)(const struct dirent **, const struct dirent **))
{
    return __real_scandir(path, entries, filter, compare ? compare : alphasort);
}

ssize_t __wrap_getrandom(void *bytes, size_t size, unsigned flags)
{
    (void)flags;
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)bytes)[i] = (unsigned char)chance_between(0, 255);
    return (ssize_t)size;
}

pid_t __wrap_getpid(void)
{
    return this_task && this_task->process ? 100 + process_number(this_task->process) : 1;
}

void files_close_all(const process *owner)
{
    for (int descriptor = 0; descriptor < DESCRIPTOR_LIMIT; descriptor++)
        if (openings[descriptor].owner == owner)
            __wrap_close(descriptor);
    void **locks = &member_locks[process_number(owner)];
    if (*locks)
        __real_munmap(*locks, 1);
    *locks = NULL;
}

bool files_holds_claim(const process *owner)
{
    for (const opening *open = openings; open < openings + DESCRIPTOR_LIMIT; open++)
        if (open->owner == owner && open->claim && disk_is_current(open->file))
            return true;
    return false;
}

int files_claim_number(const process *owner, int64_t machine)
{
    for (const opening *open = openings; open < openings + DESCRIPTOR_LIMIT; open++)
        if (open->owner == owner && open->claim && open->claim->machine == machine)
            return open->claim->number;
    return 0;
}
