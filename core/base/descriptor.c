#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/fork.h"

unsigned sleet_plug_standard(void)
{
    sleet_hold_forks();
    unsigned plugs = 0;
    for (int number = 0; number <= STDERR_FILENO; number++) {
        if (fcntl(number, F_GETFD) >= 0)
            continue;
        int plug = open("/", O_PATH | O_CLOEXEC);
        if (plug > STDERR_FILENO)
            close(plug);
        else if (plug >= 0)
            plugs |= 1U << plug;
    }
    return plugs;
}

void sleet_unplug_standard(unsigned plugs)
{
    int cause = errno;
    /* The program may have put a file of its own there meanwhile, with dup2. */
    for (int number = 0; number <= STDERR_FILENO; number++)
        if (plugs & 1U << number && (fcntl(number, F_GETFL) & (O_PATH | O_APPEND)) == O_PATH)
            close(number);
    sleet_allow_forks();
    errno = cause;
}

int sleet_open_at(int directory, const char *name, int flags, mode_t mode)
{
    unsigned plugs = sleet_plug_standard();
    int descriptor = openat(directory, name, flags | O_CLOEXEC, mode);
    sleet_unplug_standard(plugs);
    return descriptor;
}
