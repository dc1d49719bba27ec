#include "base/rights.h"

#include <unistd.h>

/* Each call is made only if it changes something: a service's system call filter may forbid it. */
void sleet_inherit_rights(int file, const struct stat *directory)
{
    struct stat status;
    if (fstat(file, &status) != 0)
        return;
    if (status.st_uid == 0 && directory->st_uid != 0 &&
        fchown(file, directory->st_uid, directory->st_gid) == 0)
        status.st_gid = directory->st_gid;
    mode_t gained = directory->st_mode & (S_IRGRP | S_IWGRP) & ~status.st_mode;
    if (gained && status.st_gid == directory->st_gid)
        fchmod(file, (status.st_mode & 0777) | gained);
}
