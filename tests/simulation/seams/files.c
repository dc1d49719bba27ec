#include "seams/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "chance.h"
#include "disk.h"
#include "faults.h"
#include "hindrances.h"
#include "journal.h"
#include "point.h"
#include "registry/directory/record.h"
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

enum { DESCRIPTOR_LIMIT = 128 };

/* Each sandbox has its locks on a stretch of its own of every file in the registry. */
#define SANDBOX_BYTES (INT64_C(1) << 32)

typedef struct {
    disk_file *file;
    const process *owner;
    viewpoint view;
    int failed_syncs; /* that it has been told of */
} opening;

static opening openings[DESCRIPTOR_LIMIT];

/* The mapping that keeps each process's locks as a member. */
static void *member_locks[PROCESSES_MAX];

static opening *opening_of(int descriptor)
{
    REQUIRE(descriptor >= 0 && descriptor < DESCRIPTOR_LIMIT && openings[descriptor].file,
            "a file that the simulation does not know");
    return &openings[descriptor];
}

static disk_file *file_at(int descriptor, const char *name)
{
    struct stat status;
    REQUIRE(fstatat(descriptor, name, &status, AT_EMPTY_PATH) == 0, "cannot look at a file");
    return disk_file_of(status.st_ino);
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
    disk_file *file = file_at(descriptor, "");
    openings[descriptor] =
        (opening){.file = file, .owner = own, .failed_syncs = disk_failed_syncs(file)};
    return descriptor;
}

static int lock_in_sandbox(int descriptor, int command, struct flock *lock)
{
    off_t start = (off_t)process_sandbox(this_task->process) * SANDBOX_BYTES;
    struct flock moved = *lock;
    moved.l_start += start;
    moved.l_len = lock->l_len ? lock->l_len : SANDBOX_BYTES - lock->l_start;
    int result = __real_fcntl(descriptor, command, &moved);
    if (command == F_OFD_GETLK)
        lock->l_type = moved.l_type;
    return result;
}

static void note_unseen_locks(const opening *locked)
{
    for (const opening *open = openings; open < openings + DESCRIPTOR_LIMIT; open++) {
        if (open == locked || open->file != locked->file || !open->view.claim ||
            process_sandbox(open->owner) == process_sandbox(locked->owner))
            continue;
        REACHED(LOCK_UNSEEN);
        hindrances_note_displacing(open->owner->life);
    }
}

/* A claim begins with the write lock on a record, and a read lock joins the last. */
int __wrap_fcntl(int descriptor, int command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    struct flock *lock =
        command == F_OFD_SETLK || command == F_OFD_GETLK ? va_arg(arguments, struct flock *) : NULL;
    va_end(arguments);
    if (!lock || descriptor < 0 || !openings[descriptor].file)
        return __real_fcntl(descriptor, command, lock);
    opening *open = opening_of(descriptor);
    bool is_on_record = command == F_OFD_SETLK && lock->l_len == SLEET_RECORD_FILE_SIZE;
    if (is_on_record && lock->l_type == F_RDLCK && !open->view.claim)
        faults_race_joiner();
    int result = lock_in_sandbox(descriptor, command, lock);
    if (result != 0 || !is_on_record)
        return result;
    if (lock->l_type == F_WRLCK) {
        note_unseen_locks(open);
        open->view.claim = disk_claim(open->file, open->owner->life);
    } else if (!open->view.claim) {
        open->view.claim = disk_last_claim(open->file, open->owner->life);
        open->view.has_joined = true;
    }
    hindrances_look();
    return 0;
}

void *__wrap_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    void *pages = __real_mmap(address, size, protection, flags, file, offset);
    bool is_other = file < 0 && (flags & MAP_STACK || protection == PROT_NONE);
    if (pages == MAP_FAILED || is_other || !this_task || !this_task->process)
        return pages;
    if (size >= sizeof(sleet_segment_start))
        segments_note_mapping(pages, size, file);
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
    disk_link(file_at(directory, name), name);
    return 0;
}

ssize_t __wrap_pread(int descriptor, void *bytes, size_t size, off_t offset)
{
    point_pass();
    opening *open = descriptor >= 0 && openings[descriptor].file ? &openings[descriptor] : NULL;
    if (open && chance_one_in(4) && disk_fails())
        return fail_with(EIO);
    if (open && offset == 0)
        disk_note_read(open->file, &open->view);
    return __real_pread(descriptor, bytes, size, offset);
}

ssize_t __wrap_pwrite(int descriptor, const void *bytes, size_t size, off_t offset)
{
    point_pass_at_disk();
    faults_race_writer();
    if (disk_fails()) {
        /* Two writers with no lock between them could tear both copies. */
        if (chance_one_in(2) || scenario.faults & FAULT_LOCAL_LOCKS)
            return fail_with((int)CHANCE_PICK(EIO, ENOSPC, EROFS, EINTR));
        size = (size_t)chance_between(1, (int64_t)size);
    }
    opening *open = opening_of(descriptor);
    if (segments_is_replaced())
        REACHED(LATE_WRITE);
    /* A new note begins a claim too: one that is made beside the locks of the segment's members. */
    if (open->view.has_joined && offset == SLEET_NOTE_OFFSET) {
        REACHED(CLAIMED_BESIDE);
        open->view.claim =
            ledger_add_claim(open->owner->life, open->view.claim->machine, open->view.mark_ms);
        open->view.has_joined = false;
    }
    disk_write(open->file, bytes, size, (size_t)offset, &open->view);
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
        TRACE("a sync takes %" PRId64 " ns", ns);
        hindrances_note_delay(this_task->process, ns);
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
    disk_sync(open->file, open->view.claim);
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

/* A segment's name follows from the registry's inode number, which differs from run to run. */
static int by_age(const struct dirent **first, const struct dirent **second)
{
    return ((*first)->d_ino > (*second)->d_ino) - ((*first)->d_ino < (*second)->d_ino);
}

int __wrap_scandir(const char *path, struct dirent ***entries, int (*filter)(const struct dirent *),
                   int (*compare)(const struct dirent **, const struct dirent **))
{
    return __real_scandir(path, entries, filter, compare ? compare : by_age);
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
        if (open->owner == owner && open->view.claim && disk_is_current(open->file))
            return true;
    return false;
}

void files_find_rival_locks(const lineage *own, bool taken[MACHINE_LIMIT])
{
    for (const opening *open = openings; open < openings + DESCRIPTOR_LIMIT; open++) {
        const claim *held = open->view.claim;
        if (held && held->lineage != own && disk_is_current(open->file))
            taken[held->machine] = true;
    }
}
