/* Commands to Redis. hiredis writes and reads the protocol, and OpenSSL carries it: hiredis has had
 * TLS only since 1.0, and Debian 12 has 0.14. */
#ifndef SLEET_REDIS_CLIENT_H
#define SLEET_REDIS_CLIENT_H

#include <hiredis/hiredis.h>
#include <openssl/ssl.h>

#include "modules/common/database.h"

typedef struct {
    sleet_database database;
    char *user, *password; /* NULL if not given */
    char number[10];       /* of the database */
    bool has_tls;
    char *ca, *certificate, *key; /* paths, or NULL */
    SSL_CTX *tls;
    redisReply *reply; /* to the last command, and never an error */
} redis_client;

/* A request for sleet_database_ask. */
typedef struct {
    int count;
    const char **words;
} redis_command;

/* `client` must be zeroed before, and closed afterwards even if this fails. */
int sleet_redis_open(redis_client *client, const sleet_store_settings *settings,
                     sleet_error *error);
void sleet_redis_close(redis_client *client);

#endif
