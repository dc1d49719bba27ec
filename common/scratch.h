/* Temporary files and directories. */
#ifndef CLI_SCRATCH_H
#define CLI_SCRATCH_H

#include <limits.h>

/* The one given, else $TMPDIR, else /tmp. */
const char *cli_temporary_directory(const char *given);

/* A descriptor, or -1 with errno set. The file has no name, so it goes with the process. */
int cli_temporary_file(const char *directory);

/* Makes a directory for a program's own registries, so that it stays out of a service's way.
 * `parent` may be NULL. Returns 0, or reports and returns CLI_FAILED. */
int cli_make_scratch(const char *parent, char path[PATH_MAX]);

void cli_remove_scratch(const char *path);

#endif
