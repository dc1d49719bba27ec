/* A segment is complete before it gets its name, and loses that only under a lock that no member
 * allows. Nothing here bears on uniqueness but this: no two files may go on from one state. Any
 * other segment has to make a claim of its own. */
#include "segment/shared.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/common.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "base/handle.h"
#include "base/system_clock.h"
#include "segment/members.h"
#include "segment/settings.h"

/* Not an error: the directory has changed, so look again. */
enum { AGAIN = 1 };

/* For another process to finish replacing the file, as far as `open_timeout` allows. */
#define PATIENCE_MIN_NS (20 * SLEET_MS_NS)
#define PATIENCE_MAX_NS (2 * SLEET_SECOND_NS)

/* FNV-1a. */
static uint64_t hash_of(const char *text)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    return hash;
}

static void *map_file(int file, size_t size, int flags)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | flags, file, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

static bool fill_file(int file, sleet_segment_header header, const sleet_topology *topology)
{
    struct stat status;
    sleet_segment_plan(&header, topology);
    size_t size = sleet_segment_size(&header);
    if (fstat(file, &status) != 0 || ftruncate(file, (off_t)size) != 0)
        return false;
    header.device = status.st_dev;
    header.inode = status.st_ino;
    sleet_segment_start *start = map_file(file, size, 0);
    if (!start)
        return false;
    sleet_segment_place(start, &header, topology);
    /* A full tmpfs would otherwise show as SIGBUS at some later store. */
    int cause = posix_fallocate(file, 0, (off_t)size);
    if (cause == 0)
        sleet_segment_init(start, &header, topology);
    munmap(start, size);
    errno = cause;
    return cause == 0;
}

static int create(const sleet_share_place *place, const sleet_segment_header *wanted,
                  const sleet_options *options, sleet_topology *topology, sleet_error *error)
{
    int status = topology->hwloc ? 0 : sleet_topology_load(topology, options->cpus, true, error);
    if (status != 0)
        return status;
    char temporary[PATH_MAX];
    snprintf(temporary, sizeof temporary, "%s/.new-%d-%" PRId64, place->directory, (int)getpid(),
             sleet_boot_ns());
    int file = sleet_open_at(AT_FDCWD, temporary, O_RDWR | O_CREAT | O_EXCL,
                             place->is_private ? 0600 : 0664);
    if (file < 0)
        return errno == EEXIST ? AGAIN
                               : sleet_fail_errno(error, "create a segment in", place->directory);
    struct stat directory;
    if (!place->is_private && stat(place->directory, &directory) == 0)
        sleet_inherit_rights(file, &directory);
    status = AGAIN;
    if (!fill_file(file, *wanted, topology) ||
        (link(temporary, place->path) != 0 && errno != EEXIST))
        status = sleet_fail_errno(error, "create a segment in", place->directory);
    unlink(temporary);
    close(file);
    return status;
}

static int check_header(const sleet_segment_header *header, const struct stat *status,
                        const sleet_segment_header *wanted, sleet_error *why)
{
    if (memcmp(header->magic, SLEET_SEGMENT_MAGIC, sizeof header->magic) != 0)
        return sleet_fail(why, SLEET_EIO, "it is damaged");
    if (header->version != SLEET_SEGMENT_VERSION)
        return sleet_fail(why, SLEET_EINVAL,
                          "its members run another release of sleet; stop them all and open again, "
                          "or use another machine ID meanwhile");
    if (header->lane_count == 0 || header->uses_counter > 1 ||
        sleet_segment_size(header) != (uint64_t)status->st_size ||
        header->key[sizeof header->key - 1] || header->options[sizeof header->options - 1] ||
        header->boot_offset[sizeof header->boot_offset - 1])
        return sleet_fail(why, SLEET_EIO, "it is cut short or damaged");
    if (header->device != status->st_dev || header->inode != status->st_ino ||
        memcmp(header->boot_id, wanted->boot_id, sizeof header->boot_id) != 0)
        return sleet_fail(why, SLEET_EIO, "it is a copy, or from an earlier boot");
    return 0;
}

static int remove_unless_in_use(const char *path, int file, const sleet_error *why,
                                sleet_error *error)
{
    int status = AGAIN;
    struct stat ours, named;
    sleet_exclusion exclusion = sleet_members_exclude(file);
    if (exclusion == SLEET_SEGMENT_IN_USE)
        status = sleet_fail(error, why->code, "share: %.160s: %s", why->message, path);
    else if (exclusion == SLEET_SEGMENT_LOCKED && fstat(file, &ours) == 0 &&
             lstat(path, &named) == 0 && ours.st_ino == named.st_ino && unlink(path) != 0)
        status = sleet_fail_errno(error, "replace the segment", path);
    return status;
}

static int copy_table(const sleet_segment *segment, sleet_topology *topology, sleet_error *error)
{
    const sleet_segment_header *header = &segment->start->header;
    size_t size = header->lane_count * sizeof(sleet_lane);
    sleet_topology_free(topology);
    *topology = (sleet_topology){NULL, malloc(size), header->lane_count, header->cpu_limit};
    if (!topology->lanes)
        return sleet_fail_errno(error, "allocate", "the lanes");
    memcpy(topology->lanes, (const char *)segment->start + sleet_segment_table_offset(header),
           size);
    return 0;
}

static int join(sleet_segment *segment, int file, const sleet_segment_header *wanted,
                sleet_registry *registry, sleet_error *error)
{
    const sleet_options *options = registry->options;
    struct stat status;
    sleet_segment_header header = {0};
    if (fstat(file, &status) != 0 || read(file, &header, sizeof header) < 0)
        return sleet_fail_errno(error, "read the segment", segment->path);
    sleet_error why;
    if (check_header(&header, &status, wanted, &why) != 0 ||
        sleet_settings_compare(&header, wanted, options, &why) != 0)
        return remove_unless_in_use(segment->path, file, &why, error);

    segment->size = (size_t)status.st_size;
    segment->start = map_file(file, segment->size, MAP_POPULATE);
    if (!segment->start)
        return sleet_fail_errno(error, "map the segment", segment->path);
    if (sleet_segment_check(segment, options, registry->window_ns, &why) != 0) {
        /* The members of one that is far ahead go on, since their IDs must rise, and so do we. */
        int outcome = remove_unless_in_use(segment->path, file, &why, error);
        if (outcome != SLEET_ECLOCK) {
            sleet_segment_unmap(segment);
            return outcome;
        }
    }
    errno = 0;
    if (sleet_members_join(segment)) {
        sleet_arch_cas(&segment->start->hints.registry_address, 0, hash_of(registry->address.text));
        sleet_members_note_opening(segment);
        char identity[96];
        snprintf(identity, sizeof identity, "%.40s %" PRIu64 " %" PRIu64, header.boot_id,
                 header.device, header.inode);
        registry->segment.hash = hash_of(identity);
        return sleet_segment_map_at_home(segment, file)
                   ? 0
                   : sleet_fail_errno(error, "map the segment", segment->path);
    }
    int cause = errno;
    sleet_segment_unmap(segment);
    errno = cause;
    return cause == 0 || cause == ENOENT || cause == EAGAIN
               ? AGAIN
               : sleet_fail_errno(error, "lock the segment", segment->path);
}

int sleet_segment_map_shared(sleet_segment *segment, sleet_share_place *place,
                             const sleet_segment_header *wanted, sleet_registry *registry,
                             sleet_topology *topology, sleet_error *error)
{
    /* The header has the whole key. */
    snprintf(place->path, sizeof place->path, "%s/segment-%016" PRIx64, place->directory,
             hash_of(wanted->key));
    segment->path = place->path;
    segment->file = SLEET_NO_HANDLE;
    const sleet_options *options = registry->options;
    int64_t patience_ns =
        options->open_timeout_ns == SLEET_UNSET
            ? PATIENCE_MAX_NS
            : sleet_min(sleet_max(options->open_timeout_ns, PATIENCE_MIN_NS), PATIENCE_MAX_NS);
    for (int looks = 0; segment->waited_ns < patience_ns; looks++) {
        int status,
            file = sleet_open_at(AT_FDCWD, place->path, O_RDWR | O_NOFOLLOW | O_NONBLOCK, 0);
        if (file >= 0) {
            status = join(segment, file, wanted, registry, error);
            close(file);
        } else {
            status = errno == ENOENT ? create(place, wanted, options, topology, error)
                                     : sleet_fail_errno(error, "open the segment", place->path);
        }
        if (status != AGAIN)
            return status == 0 ? copy_table(segment, topology, error) : status;
        if (looks > 2)
            segment->waited_ns += sleet_sleep_ns(SLEET_MS_NS);
    }
    return sleet_fail(error, SLEET_EBUSY, "another process has stopped while replacing %.150s",
                      place->path);
}

/* ---- From the option `share` to a directory on tmpfs ----------------------------------------- */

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
