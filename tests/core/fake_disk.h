/* Makes this process's writes to a registry fail, hang or be slow. */
#ifndef TEST_FAKE_DISK_H
#define TEST_FAKE_DISK_H

#include <stdatomic.h>
#include <stdint.h>

typedef struct {
    atomic_int write_errno; /* a failing write still puts a few of its bytes, garbled */
    atomic_int sync_errno;
    atomic_bool hangs; /* syncs wait until it is cleared */
    atomic_int hanging;
    _Atomic int64_t sync_ns; /* if not 0, a sync only lets so much detached time pass */
} fake_disk_faults;

extern fake_disk_faults fake_disk;

#endif
