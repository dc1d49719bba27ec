#include "registry/directory/folder_check.h"

#include <errno.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "registry/directory/record_file.h"

typedef struct {
    sleet_folder *folder;
    const sleet_claim *wanted;
    int64_t wanted_found;
    sleet_finding_visitor *visit;
    void *context;
} inspection;

static int check_record(const char *name, void *context)
{
    inspection *check = context;
    const sleet_claim *wanted = check->wanted;
    int64_t datacenter, machine;
    if (!sleet_record_file_is_named(name, wanted->era, &datacenter, &machine))
        return 0;
    bool is_wanted = datacenter == wanted->first.datacenter && machine >= wanted->first.machine &&
                     machine - wanted->first.machine < wanted->machines;
    check->wanted_found += is_wanted;

    sleet_handle file;
    int status = sleet_file_open(&file, check->folder, name, O_RDWR, NULL);
    sleet_handle_close(&file);
    struct stat found;
    if (status != SLEET_FORBIDDEN ||
        fstatat(sleet_handle_get(&check->folder->handle), name, &found, AT_SYMLINK_NOFOLLOW) != 0)
        return 0;
    char text[PATH_MAX + 256];
    snprintf(text, sizeof text, "this user may not write %s/%s (owner %ju, mode %04o), so %s",
             check->folder->path, name, (uintmax_t)found.st_uid, (unsigned)found.st_mode & 07777,
             is_wanted ? "its machine ID cannot be claimed" : "auto passes over it");
    sleet_registry_finding finding = {
        is_wanted, text, "give the file to this user with chown; deleting it would lose its mark"};
    check->visit(&finding, check->context);
    return 0;
}

/* `path` is the registry, or the directory in which it would be made. */
static void check_room(const inspection *check, const char *path)
{
    sleet_registry_finding finding = {.remedy = "correct its owner and mode, or name another"};
    struct statvfs space;
    int cause = faccessat(AT_FDCWD, path, W_OK | X_OK, AT_EACCESS) == 0 ? 0 : errno;
    if (cause == EROFS) {
        finding.remedy = "mount it for writing, or name another directory";
    } else if (cause == 0 && statvfs(path, &space) == 0 &&
               ((space.f_blocks && !(geteuid() == 0 ? space.f_bfree : space.f_bavail)) ||
                (space.f_files && !space.f_favail))) {
        cause = ENOSPC;
        finding.remedy = "make room on its file system";
    }
    if (cause == 0)
        return;
    char text[PATH_MAX + 256];
    snprintf(text, sizeof text, "no new record can be made under %s: %s", path, strerror(cause));
    finding.text = text;
    finding.fails = cause == EROFS || check->wanted_found < sleet_max(check->wanted->machines, 1);
    check->visit(&finding, check->context);
}

int sleet_folder_check(sleet_folder *folder, const sleet_claim *wanted,
                       sleet_finding_visitor *visit, void *context, sleet_error *error)
{
    inspection check = {folder, wanted, 0, visit, context};
    int status = sleet_folder_open(folder, false, error);
    if (status == 0)
        status = sleet_folder_list(folder, check_record, &check, error);
    if (status < 0)
        return status;

    char path[PATH_MAX];
    memcpy(path, folder->path, sizeof path);
    for (char *slash; access(path, F_OK) != 0 && errno == ENOENT && (slash = strrchr(path, '/'));)
        *slash = '\0';
    check_room(&check, *path ? path : "/");
    return 0;
}
