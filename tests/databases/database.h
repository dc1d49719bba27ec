/* What only the tests of PostgreSQL and Redis have. The build defines KIND as either name. */
#ifndef TEST_DATABASE_H
#define TEST_DATABASE_H

#include "fleet/support/hosts.h"
#include "fleet/support/stores.h"

/* Runs an action of server.sh, and gives what it prints. */
#define server(...) cluster_script((const char *[]){__VA_ARGS__, NULL})

#define IS_REDIS (sizeof KIND == sizeof "redis")
#define LOGIN "sleet:s3cr%40t%2F@"

/* Of Redis. PostgreSQL has TLS on its one port. */
extern int tls_port;

#endif
