#include "acts.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOBODY = 65534, DESCRIPTORS = 64, OWN_FILES = 12 };

static bool unshare_mounts(void)
{
    return unshare(CLONE_NEWNS) == 0 && mount("none", "/", "none", MS_REC | MS_PRIVATE, NULL) == 0;
}

bool act_is_privileged(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(!unshare_mounts() || chroot("/") != 0 || setuid(NOBODY) != 0);
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

void act_unshare_mounts(void)
{
    assert_true(unshare_mounts());
}

void act_chroot(const char *jail)
{
    assert_true(chmod(jail, 0777) == 0 && chroot(jail) == 0 && chdir("/") == 0);
}

void act_cover(const char *path, const char *empty)
{
    assert_int_equal(mount(empty, path, "none", MS_BIND, NULL), 0);
}

void act_drop_rights(void)
{
    assert_true(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
}

void act_use_up_descriptors(void)
{
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTORS, DESCRIPTORS}), 0);
    while (open("/", O_PATH) >= 0)
        continue;
    assert_int_equal(errno, EMFILE);
}

static struct {
    int descriptor;
    ino_t inode;
} own_files[OWN_FILES];
static size_t own_count;

void act_close_from(int lowest)
{
    own_count = 0;
    for (int descriptor = lowest; descriptor < 256; descriptor++)
        close(descriptor);
}

void act_open_own_files(void)
{
    for (own_count = 0; own_count < OWN_FILES; own_count++) {
        int descriptor = memfd_create("own", 0);
        struct stat status = {0};
        assert_true(descriptor >= 0 && write(descriptor, "mine", 4) == 4 &&
                    fstat(descriptor, &status) == 0);
        own_files[own_count].descriptor = descriptor;
        own_files[own_count].inode = status.st_ino;
    }
}

void act_check_own_files(void)
{
    for (size_t i = 0; i < own_count; i++) {
        int descriptor = own_files[i].descriptor;
        struct stat status;
        assert_int_equal(fstat(descriptor, &status), 0);
        assert_int_equal(status.st_ino, own_files[i].inode);
        char text[8] = "";
        assert_int_equal(pread(descriptor, text, sizeof text - 1, 0), 4);
        assert_string_equal(text, "mine");
        assert_int_equal(lseek(descriptor, 0, SEEK_CUR), 4);
    }
}
