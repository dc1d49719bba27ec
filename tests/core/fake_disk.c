#include "fake_disk.h"

#include <errno.h>
#include <unistd.h>

#include "fake_time.h"
#include "support/support.h"

ssize_t __real_pwrite(int descriptor, const void *bytes, size_t size, off_t offset);
int __real_fdatasync(int descriptor);

fake_disk_faults fake_disk;

ssize_t __wrap_pwrite(int descriptor, const void *bytes, size_t size, off_t offset)
{
    int cause = fake_disk.write_errno;
    if (!cause)
        return __real_pwrite(descriptor, bytes, size, offset);
    __real_pwrite(descriptor, "torn", 4, offset + 32);
    errno = cause;
    return -1;
}

int __wrap_fdatasync(int descriptor)
{
    fake_disk.hanging++;
    while (fake_disk.hangs)
        test_sleep_ms(1);
    fake_disk.hanging--;
    if (fake_disk.sync_ns) {
        fake_time_pass(fake_disk.sync_ns);
        return 0;
    }
    int cause = fake_disk.sync_errno;
    if (!cause)
        return __real_fdatasync(descriptor);
    errno = cause;
    return -1;
}
