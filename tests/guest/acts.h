/* What daemons do to themselves after they have opened a generator. */
#ifndef TEST_ACTS_H
#define TEST_ACTS_H

#include "host.h"

/* Whether this user may change root, mounts and user. */
bool act_is_privileged(void);

/* Before any thread starts: from here on, mounts are this process's own. */
void act_unshare_mounts(void);

/* Into an empty directory that anybody may write. */
void act_chroot(const char *jail);

/* Mounts an empty directory of the same file system over another. */
void act_cover(const char *path, const char *empty);

void act_drop_rights(void);
void act_use_up_descriptors(void);
void act_close_from(int lowest);

/* Opens files of the program's own, which take the lowest numbers that are free. */
void act_open_own_files(void);

/* Fails the test unless each is open, and has the same file, bytes and offset as then. */
void act_check_own_files(void);

#endif
