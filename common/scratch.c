#include "scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "report.h"

const char *cli_temporary_directory(const char *given)
{
    const char *directory = given ? given : getenv("TMPDIR");
    return directory && *directory ? directory : "/tmp";
}

int cli_temporary_file(const char *directory)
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

int cli_make_scratch(const char *parent, char path[PATH_MAX])
{
    parent = parent ? parent : cli_temporary_directory(NULL);
    snprintf(path, PATH_MAX, "%s/%s-XXXXXX", parent, cli_name);
    if (!mkdtemp(path))
        return cli_fail(CLI_FAILED, "cannot make a scratch registry in %s: %s", parent,
                        strerror(errno));
    return CLI_OK;
}

static int discard(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void cli_remove_scratch(const char *path)
{
    nftw(path, discard, 8, FTW_DEPTH | FTW_PHYS);
}
