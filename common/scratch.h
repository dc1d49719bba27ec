/* A temporary directory for a program's own registries, so that it stays out of a service's way. */
#ifndef CLI_SCRATCH_H
#define CLI_SCRATCH_H

#include <limits.h>

/* Makes one in `parent`, or if that is NULL in $TMPDIR or /tmp. Returns 0, or reports and returns
 * CLI_FAILED. */
int cli_make_scratch(const char *parent, char path[PATH_MAX]);

void cli_remove_scratch(const char *path);

#endif
