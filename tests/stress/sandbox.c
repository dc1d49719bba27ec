/* Hides from the library what a sandbox or a virtual machine would hide. The dynamic linker prefers
 * an executable's own functions to libc's, for the library's calls too. */
#include <fcntl.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A copy of the process keeps all its memory, as that of a cloned virtual machine does. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved
int madvise(void *start, size_t size, int advice)
{
    return advice == MADV_WIPEONFORK ? 0 : (int)syscall(SYS_madvise, start, size, advice);
}

/* Locks stay local, as under gVisor: each is granted, and no other process's is seen. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved
int fcntl(int file, int command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);

    if (command == F_OFD_GETLK)
        ((struct flock *)argument)->l_type = F_UNLCK;
    if (command == F_OFD_GETLK || command == F_OFD_SETLK || command == F_OFD_SETLKW)
        return 0;
    return (int)syscall(SYS_fcntl, file, command, argument);
}
