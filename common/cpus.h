/* Where a program pins its minting threads. */
#ifndef CLI_CPUS_H
#define CLI_CPUS_H

#include <sleet.h>

enum { CPUS_MAX = 8192 };

/* Lists the CPUs that have a lane and that this process may use, one of each core first. If there
 * are none, it lists all that the process may use. Returns 0, or reports and returns CLI_FAILED. */
int cli_list_cpus(const sleet *plan, int cpus[CPUS_MAX], int64_t *count);

#endif
