#include "scratch.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>

#include "report.h"

int cli_make_scratch(const char *parent, char path[PATH_MAX])
{
    const char *temporary = getenv("TMPDIR");
    if (!parent)
        parent = temporary && *temporary ? temporary : "/tmp";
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
