#include "spill.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/report.h"

static bool fail(const audit_spill *spill, const char *action, int cause)
{
    return cli_fail(false,
                    "cannot %s a temporary file in %s: %s; it takes %zu bytes an ID, and "
                    "--temporary-directory moves it",
                    action, spill->directory, strerror(cause), sizeof(audit_record));
}

const char *audit_temporary_directory(const char *given)
{
    const char *directory = given ? given : getenv("TMPDIR");
    return directory && *directory ? directory : "/tmp";
}

int audit_temporary_file(const char *directory)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/sleet-XXXXXX", directory) >= (int)sizeof path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}

bool audit_spill_write(audit_spill *spill, const audit_record *records, size_t count)
{
    if (spill->descriptor < 0)
        spill->descriptor = audit_temporary_file(spill->directory);
    if (spill->descriptor < 0)
        return fail(spill, "create", errno);
    size_t size = count * sizeof *records;
    for (size_t done = 0; done < size;) {
        ssize_t written = write(spill->descriptor, (const char *)records + done, size - done);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return fail(spill, "write", written < 0 ? errno : ENOSPC);
        done += (size_t)written;
    }
    spill->count += count;
    return true;
}

bool audit_spill_read(const audit_spill *spill, uint64_t first, audit_record *records, size_t count)
{
    size_t size = count * sizeof *records;
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(spill->descriptor, (char *)records + done, size - done,
                            (off_t)(first * sizeof *records + done));
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return fail(spill, "read", got < 0 ? errno : EIO);
        done += (size_t)got;
    }
    return true;
}

void audit_spill_close(audit_spill *spill)
{
    if (spill->descriptor >= 0)
        close(spill->descriptor);
    spill->descriptor = -1;
}
