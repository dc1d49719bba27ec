#include "scratch.h"

#include "settings.h"

#include <err.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

static char share[] = "/dev/shm/sleet-bench-XXXXXX";
static bool share_is_made;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_both(void)
{
    nftw(bench_given.scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    if (share_is_made)
        nftw(share, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void bench_make_scratch(void)
{
    if (!mkdtemp(bench_given.scratch) || atexit(remove_both) != 0)
        err(1, "cannot make %s", bench_given.scratch);
}

const char *bench_share_directory(void)
{
    if (!share_is_made && !mkdtemp(share))
        err(1, "cannot make %s", share);
    share_is_made = true;
    return share;
}
