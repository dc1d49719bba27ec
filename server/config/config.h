/* The server's settings, from its flags and its file. */
#ifndef SERVER_CONFIG_H
#define SERVER_CONFIG_H

#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/un.h>

#include "common/arguments.h"

/* ---- address.c: where to listen, as HOST:PORT, [IPv6]:PORT or unix:PATH ---------------------- */

enum { ADDRESS_TEXT_SIZE = 280, ENDPOINTS_MAX = 8 };

typedef struct {
    union {
        struct sockaddr any;
        struct sockaddr_in ipv4;
        struct sockaddr_in6 ipv6;
        struct sockaddr_un local;
    };
    socklen_t length;
} endpoint;

/* All zeros is nowhere. A host's name may stand for several endpoints. */
typedef struct {
    char text[ADDRESS_TEXT_SIZE];
    endpoint endpoints[ENDPOINTS_MAX];
    int count;
} server_address;

/* Returns what is wrong, or NULL. */
const char *address_resolve(server_address *address, const char *text);

/* True if no other host can reach it. */
bool address_is_local(const server_address *address);

void endpoint_spell(const endpoint *point, char text[ADDRESS_TEXT_SIZE]);

/* ---- file.c ---------------------------------------------------------------------------------- */

/* The configuration file and the token file. The functions that return int give CLI_OK, or report
 * and give CLI_USAGE. */

enum { CONFIG_FILE_MAX = 64 * 1024, CONFIG_PAIRS_MAX = 256 };

typedef struct {
    const char *name;
    const char *value; /* never empty */
    int line;
} config_pair;

/* All zeros is a file with no settings. */
typedef struct {
    const char *path;
    config_pair pairs[CONFIG_PAIRS_MAX];
    size_t count;
    char text[CONFIG_FILE_MAX + 2]; /* what the pairs point into */
} config_file;

int config_file_read(config_file *file, const char *path);

/* Makes the pairs from `text`, which it cuts up. */
int config_file_parse(config_file *file);

/* The last pair with this name, or NULL. */
const config_pair *config_file_find(const config_file *file, const char *name);

int config_token_read(const char *path, char *token, size_t size);

/* ---- config.c -------------------------------------------------------------------------------- */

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
