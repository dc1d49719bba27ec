/* The server's settings, from its flags and its file. */
#ifndef SERVER_CONFIG_H
#define SERVER_CONFIG_H

#include "common/arguments.h"
#include "config/address.h"

enum { WORKERS_MAX = 256, TOKEN_MAX = 4096 };

typedef enum { PROTOCOL_HTTP, PROTOCOL_RESP, PROTOCOL_COUNT } protocol_kind;

/* As the flags spell them. */
extern const char *const protocol_names[PROTOCOL_COUNT];

typedef struct {
    /* Fixed while the server runs. */
    server_address addresses[PROTOCOL_COUNT];
    int socket_mode; /* -1 leaves it to the umask */
    int workers;
    bool has_workers; /* the default follows the CPUs, which may change */

    char token[TOKEN_MAX + 1]; /* empty if none is asked for */
    int64_t max_batch;
    int64_t max_connections;
    int64_t idle_timeout_ms; /* INT64_MAX for none */

    char options[CLI_OPTIONS_SIZE]; /* for sleet_open; equal settings give equal text */
    int64_t after;                  /* the option, or -1 */
    int64_t timeout_ms;
    int64_t tick_ms;
    bool has_open_timeout;
    bool has_identity;        /* `machine` or `registry` was given */
    bool has_remote_registry; /* one that is reached over the network */
} server_config;

extern const cli_flag config_flags[];

/* Reads the files and checks all that can be checked without the registry. Returns CLI_OK, or
 * reports and returns an exit status. */
int config_load(server_config *config, const cli_arguments *arguments);

/* The name of a setting that differs and cannot change while the server runs, or NULL. */
const char *config_fixed_change(const server_config *old, const server_config *fresh);

#endif
