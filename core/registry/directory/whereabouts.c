#include "registry/directory/whereabouts.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* The kernel's struct statx. musl and older glibcs lack it, and all builds must see the same. */
enum { HAS_TYPE = 1, HAS_INODE = 0x100, HAS_BIRTH = 0x800, HAS_MOUNT = 0x1000 };
typedef struct {
    uint32_t mask, unused[6];
    uint16_t mode;
    uint64_t inode, sizes[3];
    struct {
        int64_t seconds;
        uint32_t ns;
    } accessed, born, changed, modified;
    uint32_t special[2], major, minor;
    uint64_t mount, spare[13];
} extended_status;
_Static_assert(sizeof(extended_status) == 256, "the kernel writes this much");

static bool identify(int directory, const char *path, int flags, sleet_file_id *id)
{
    extended_status found = {0};
    if (syscall(SYS_statx, directory, path, flags, HAS_TYPE | HAS_INODE | HAS_MOUNT, &found) == 0) {
        *id = (sleet_file_id){makedev(found.major, found.minor), found.inode,
                              found.mask & HAS_MOUNT ? found.mount : 0, S_ISDIR(found.mode)};
        return true;
    }
    if (errno != EPERM && errno != ENOSYS) /* as older containers and kernels answer */
        return false;
    struct stat status;
    if (fstatat(directory, path, &status, flags) != 0)
        return false;
    *id = (sleet_file_id){status.st_dev, status.st_ino, 0, S_ISDIR(status.st_mode)};
    return true;
}

static bool same_file(sleet_file_id a, sleet_file_id b)
{
    return a.device == b.device && a.inode == b.inode;
}

/* On an overlay, any other file may have its layer's device, and not that of the directories. */
static bool same_mount(sleet_file_id a, sleet_file_id b)
{
    bool devices_count = !a.mount || (a.is_directory && b.is_directory);
    return a.mount == b.mount && (a.device == b.device || !devices_count);
}

bool sleet_view_take_root(sleet_view *view)
{
    return identify(AT_FDCWD, "/", 0, &view->root);
}

bool sleet_view_take_directory(sleet_view *view, int descriptor)
{
    view->known = identify(descriptor, "", AT_EMPTY_PATH, &view->directory);
    return view->known;
}

static bool root_is(sleet_file_id root)
{
    sleet_view now;
    return sleet_view_take_root(&now) && same_file(now.root, root);
}

bool sleet_view_follows(const sleet_view *later, const sleet_view *earlier)
{
    return same_file(later->directory, earlier->directory) ||
           (same_mount(later->directory, earlier->directory) && root_is(earlier->root));
}

/* The last thing that exists on a path that leads nowhere. */
static bool find_dead_end(const char *path, sleet_file_id *end)
{
    char part[PATH_MAX];
    snprintf(part, sizeof part, "%s", path);
    for (char *slash; (errno == ENOENT || errno == ENOTDIR) && (slash = strrchr(part, '/'));) {
        *slash = '\0';
        const char *above = *part ? part : "/";
        /* A link that dangles may lead under a mount. */
        if (identify(AT_FDCWD, above, AT_SYMLINK_NOFOLLOW, end))
            return identify(AT_FDCWD, above, 0, end);
    }
    return false;
}

/* Asks the open directory, and its parent, which no change of root hides. */
static bool is_gone(int descriptor, const char *path)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return errno == ESTALE;
    if (status.st_nlink == 0)
        return true;

    const char *name = strrchr(path, '/') + 1;
    sleet_file_id self, parent, named;
    if (strcmp(name, "..") == 0 || !identify(descriptor, "", AT_EMPTY_PATH, &self) ||
        !identify(descriptor, "..", 0, &parent) || !same_mount(parent, self) ||
        same_file(parent, self))
        return false;
    char sibling[NAME_MAX + 4];
    snprintf(sibling, sizeof sibling, "../%s", name);
    if (!identify(descriptor, sibling, AT_SYMLINK_NOFOLLOW, &named))
        return errno == ENOENT;
    return same_mount(named, self) && !same_file(named, self);
}

sleet_whereabouts sleet_locate(sleet_view *view, const char *path, int descriptor)
{
    sleet_view now = {.known = true};
    bool found =
        sleet_view_take_root(&now) && identify(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, &now.directory);
    if (found && same_file(now.directory, view->directory)) {
        *view = now;
        return SLEET_IN_PLACE;
    }
    if ((found || find_dead_end(path, &now.directory)) &&
        same_mount(now.directory, view->directory) && root_is(view->root))
        return SLEET_REMOVED;
    return descriptor >= 0 && is_gone(descriptor, path) ? SLEET_REMOVED_UNSEEN : SLEET_HIDDEN;
}

uint64_t sleet_birth_ns(int descriptor)
{
    extended_status found = {0};
    if (syscall(SYS_statx, descriptor, "", AT_EMPTY_PATH, HAS_BIRTH, &found) != 0 ||
        !(found.mask & HAS_BIRTH))
        return 0;
    return (uint64_t)found.born.seconds * SLEET_SECOND_NS + found.born.ns;
}
