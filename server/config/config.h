/* The server's settings, from its flags and its file. */
#ifndef SERVER_CONFIG_H
#define SERVER_CONFIG_H

#include "common/arguments.h"
#include "config/address.h"

enum { WORKERS_MAX = 256, TOKEN_MAX = 4096, ADDRESSES_MAX = 8 };

typedef enum { PROTOCOL_HTTP, PROTOCOL_RESP, PROTOCOL_COUNT } protocol_kind;

typedef enum { INCR_AUTO, INCR_INTEGER, INCR_STRING } incr_reply;

/* As the flags spell them. */
extern const char *const protocol_names[PROTOCOL_COUNT];

typedef struct {
    /* Fixed while the server runs. */
    server_address addresses[PROTOCOL_COUNT][ADDRESSES_MAX];
    int socket_mode; /* -1 leaves it to the umask */
    int workers;
    bool has_workers; /* the default follows the CPUs, which may change */

    char token[TOKEN_MAX + 1]; /* empty if none is asked for */
    incr_reply incr_reply;
    int64_t max_batch;
    int64_t max_connections;
    int64_t idle_timeout_ms; /* INT64_MAX for none */

    char options[CLI_OPTIONS_SIZE]; /* for sleet_open; equal settings give equal text */
    int64_t after;                  /* the option, or -1 */
    int64_t timeout_ms;
    bool has_open_timeout;
    bool has_remote_registry; /* one that is reached over the network */

    /* What config_describe learns from a generator. */
    int64_t datacenter, machine, machines; /* the first two are -1 until `auto` has chosen */
    int64_t tick_ms;
    int64_t ids_per_tick; /* the most that the server can be given */
    int id_bits;
    int64_t shared_window_ms; /* `window` if the generator has `share`, else 0 */
} server_config;

extern const cli_flag config_flags[];

/* Reads the files and checks all that can be checked without the registry. Returns CLI_OK, or
 * reports and returns an exit status. */
int config_load(server_config *config, const cli_arguments *arguments);

/* Notes what a generator, planned or open, is like. A cut-over can change that. */
void config_describe(server_config *config, sleet *gen);

/* The name of a setting that differs and cannot change while the server runs, or NULL. */
const char *config_fixed_change(const server_config *old, const server_config *fresh);

#endif
