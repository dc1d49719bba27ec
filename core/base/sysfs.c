#include "base/sysfs.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/descriptor.h"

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
