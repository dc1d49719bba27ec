/* Owns the generator, on the only thread that may wait for the registry. */
#ifndef SERVER_SUPERVISOR_H
#define SERVER_SUPERVISOR_H

#include "config/config.h"

/* Listens, opens the generator, and serves until SIGINT or SIGTERM. Returns the exit status. */
int supervisor_serve(const cli_arguments *arguments, const server_config *config);

#endif
