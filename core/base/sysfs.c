#include "base/sysfs.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

void sleet_sysfs_read(const char *path, char *line, size_t size)
{
    *line = '\0';
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    ssize_t length = read(file, line, size - 1);
    close(file);
    line[length > 0 ? length : 0] = '\0';
    line[strcspn(line, "\n")] = '\0';
}
