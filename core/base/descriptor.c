#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/fork.h"

unsigned sleet_reserve_stdio_fds(void)
{
    sleet_hold_forks();
    unsigned reserved = 0;
    for (int number = 0; number <= STDERR_FILENO; number++) {
        if (fcntl(number, F_GETFD) >= 0)
            continue;
        int filler = open("/", O_PATH | O_CLOEXEC);
        if (filler > STDERR_FILENO)
            close(filler);
        else if (filler >= 0)
            reserved |= 1U << filler;
    }
    return reserved;
}

void sleet_release_stdio_fds(unsigned reserved)
{
    int cause = errno;
    /* The program may have put a file of its own there meanwhile, with dup2. */
    for (int number = 0; number <= STDERR_FILENO; number++)
        if (reserved & 1U << number && (fcntl(number, F_GETFL) & (O_PATH | O_APPEND)) == O_PATH)
            close(number);
    sleet_allow_forks();
    errno = cause;
}

int sleet_open_at(int directory, const char *name, int flags, mode_t mode)
{
    unsigned reserved = sleet_reserve_stdio_fds();
    int descriptor = openat(directory, name, flags | O_CLOEXEC, mode);
    sleet_release_stdio_fds(reserved);
    return descriptor;
}

void sleet_sysfs_read_all(const char *path, char *text, size_t size)
{
    *text = '\0';
    int file = sleet_open_at(AT_FDCWD, path, O_RDONLY, 0);
    if (file < 0)
        return;
    ssize_t length = read(file, text, size - 1);
    close(file);
    text[length > 0 ? length : 0] = '\0';
}

void sleet_sysfs_read(const char *path, char *line, size_t size)
{
    sleet_sysfs_read_all(path, line, size);
    line[strcspn(line, "\n")] = '\0';
}
