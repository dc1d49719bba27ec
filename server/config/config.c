#include "config/config.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/report.h"

#define CREDENTIALS "/run/credentials/"

const char *const protocol_names[PROTOCOL_COUNT] = {"http", "resp"};

const cli_flag config_flags[] = {
    {"config", 0, "FILE", "read settings from this file"},
    {"check", 0, NULL, "check the settings and exit; no machine ID is taken"},
    {"http", 0, "ADDRESS", "serve HTTP here; may be given several times"},
    {"resp", 0, "ADDRESS", "serve the Redis protocol here; may be given several times"},
    {"incr-reply", 0, "auto|integer|string",
     "how INCR gives an ID (default: auto, which refuses a client that might round it)"},
    {"socket-mode", 0, "OCTAL", "the permissions of unix: sockets (default: by the umask)"},
    {"token-file", 0, "FILE", "ask clients for the token in this file, as a bearer token or AUTH"},
    {"allow-anonymous", 0, NULL, "serve an address beyond loopback without a token"},
    {"workers", 0, "N", "event loops (default: one for each CPU, up to 4)"},
    {"max-batch", 0, "N", "the most IDs for one request (default: 10000)"},
    {"max-connections", 0, "N", "the most connections at a time (default: 16384)"},
    {"idle-timeout", 0, "DURATION|off",
     "close a connection that has made no whole request for this long (default: 5m)"},
    {0},
};

typedef struct {
    const cli_arguments *arguments;
    config_file file;
} sources;

static const char *value_of(const sources *from, const char *name)
{
    const char *flag = cli_value(from->arguments, name);
    const config_pair *pair = config_file_find(&from->file, name);
    return flag || !pair ? flag : pair->value;
}

/* For a setting that may come several times. Flags stand in place of all the file's lines. */
static const char *value_at(const sources *from, const char *name, size_t index)
{
    if (cli_value(from->arguments, name))
        return cli_value_at(from->arguments, name, index);
    for (size_t i = 0; i < from->file.count; i++)
        if (cli_same_name(from->file.pairs[i].name, name) && index-- == 0)
            return from->file.pairs[i].value;
    return NULL;
}

/* `value` is what value_of or value_at has given. */
static int refuse_value(const sources *from, const char *name, const char *value, const char *why)
{
    for (size_t i = 0; i < from->file.count; i++)
        if (from->file.pairs[i].value == value)
            return cli_fail(CLI_USAGE, "%s:%d: %s=%.128s: %s", from->file.path,
                            from->file.pairs[i].line, name, value, why);
    return cli_fail(CLI_USAGE, "--%s %.128s: %s", name, value, why);
}

static int refuse(const sources *from, const char *name, const char *why)
{
    return refuse_value(from, name, value_of(from, name), why);
}

static bool is_setting(const char *name)
{
    for (const cli_flag *flag = config_flags; flag->name; flag++)
        if (cli_same_name(name, flag->name))
            return strcmp(flag->name, "config") != 0 && strcmp(flag->name, "check") != 0;
    const sleet_option *option;
    for (size_t i = 0; (option = sleet_option_at(i)); i++)
        if (cli_same_name(name, option->name))
            return true;
    return false;
}

static int read_file(sources *from)
{
    const char *path = cli_value(from->arguments, "config");
    if (path && config_file_read(&from->file, path) != CLI_OK)
        return CLI_USAGE;
    for (const config_pair *pair = from->file.pairs; pair < from->file.pairs + from->file.count;
         pair++)
        if (!is_setting(pair->name))
            return cli_fail(CLI_USAGE, "%s:%d: unknown setting '%.*s'; see sleet-server --help",
                            path, pair->line, (int)strcspn(pair->name, ":@"), pair->name);
    return CLI_OK;
}

/* Leaves `number` alone if the setting is absent. */
static int read_number(const sources *from, const char *name, int base, int64_t lowest,
                       int64_t highest, int64_t *number)
{
    const char *text = value_of(from, name);
    if (!text)
        return CLI_OK;
    char *end, why[80];
    *number = strtoll(text, &end, base);
    if (end != text && !*end && *number >= lowest && *number <= highest)
        return CLI_OK;
    snprintf(why, sizeof why,
             base == 8 ? "expected an octal number from %" PRIo64 " to %" PRIo64
                       : "expected a whole number from %" PRId64 " to %" PRId64,
             lowest, highest);
    return refuse(from, name, why);
}

static int read_idle_timeout(server_config *config, const sources *from)
{
    const char *text = value_of(from, "idle-timeout");
    int64_t ns = cli_parse_duration(text ? text : "5m", "");
    if (text && strcmp(text, "off") == 0)
        config->idle_timeout_ms = INT64_MAX;
    else if (ns > 0 && ns <= INT64_C(1000) * 3600 * 1000000000)
        config->idle_timeout_ms = (ns + 999999) / 1000000;
    else
        return refuse(from, "idle-timeout", "expected off, or a duration up to 1000h, such as 30s");
    return CLI_OK;
}

static int read_incr_reply(server_config *config, const sources *from)
{
    static const char *const names[] = {
        [INCR_AUTO] = "auto", [INCR_INTEGER] = "integer", [INCR_STRING] = "string"};
    const char *text = value_of(from, "incr-reply");
    for (config->incr_reply = 0; config->incr_reply <= INCR_STRING; config->incr_reply++)
        if (!text || strcmp(text, names[config->incr_reply]) == 0)
            return CLI_OK;
    return refuse(from, "incr-reply", "expected auto, integer or string");
}

/* Clients must never get the descriptors that the registry and a reload need. */
static int fit_descriptors(server_config *config, const sources *from)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    int64_t reserve = 64 + 8 * config->workers, machines = 1;
    if (read_number(from, "machines", 10, 1, INT32_MAX, &machines) != CLI_OK)
        return CLI_USAGE;
    reserve += machines;
    if (limit.rlim_cur < (rlim_t)(config->max_connections + reserve)) {
        limit.rlim_cur = limit.rlim_max;
        if (setrlimit(RLIMIT_NOFILE, &limit) != 0)
            getrlimit(RLIMIT_NOFILE, &limit);
    }
    int64_t room = (int64_t)limit.rlim_cur - reserve;
    if (room < 1)
        return cli_fail(CLI_FAILED,
                        "the limit on open files must be above %" PRId64
                        "; raise it with ulimit -n or LimitNOFILE",
                        reserve);
    if (room < config->max_connections) {
        cli_say("the limit on open files lowers max-connections to %" PRId64
                "; raise it with ulimit -n or LimitNOFILE",
                room);
        config->max_connections = room;
    }
    return CLI_OK;
}

static int read_limits(server_config *config, const sources *from)
{
    cpu_set_t cpus;
    int64_t workers = 4, mode = -1;
    if (sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_COUNT(&cpus) < workers)
        workers = CPU_COUNT(&cpus);
    config->max_batch = 10000;
    config->max_connections = 16384;
    if (read_number(from, "workers", 10, 1, WORKERS_MAX, &workers) ||
        read_number(from, "socket-mode", 8, 0, 0777, &mode) ||
        read_number(from, "max-batch", 10, 1, 100000, &config->max_batch) ||
        read_number(from, "max-connections", 10, 1, 1000000, &config->max_connections))
        return CLI_USAGE;
    config->workers = (int)workers;
    config->has_workers = value_of(from, "workers");
    config->socket_mode = (int)mode;
    return read_idle_timeout(config, from);
}

static int read_addresses(server_address *addresses, const sources *from, const char *name,
                          bool local_only)
{
    const char *text;
    for (size_t i = 0; (text = value_at(from, name, i)); i++) {
        const char *why = i < ADDRESSES_MAX ? address_resolve(&addresses[i], text)
                                            : "a protocol has at most 8 addresses";
        if (!why && local_only && !address_is_local(&addresses[i]))
            why = "other hosts can reach this address; give --token-file, or --allow-anonymous to "
                  "serve anyone";
        if (why)
            return refuse_value(from, name, text, why);
    }
    return CLI_OK;
}

static int read_token(server_config *config, const sources *from, const char *path)
{
    /* systemd shows a unit's credentials to its main process, but not to ExecReload's check. */
    if (cli_value(from->arguments, "check") &&
        strncmp(path, CREDENTIALS, strlen(CREDENTIALS)) == 0 && access(path, R_OK) != 0) {
        cli_say("%s is not checked: systemd shows it only to the running server", path);
        return CLI_OK;
    }
    return config_token_read(path, config->token, sizeof config->token);
}

static int read_access(server_config *config, const sources *from)
{
    const char *token_file = value_of(from, "token-file");
    if (token_file && read_token(config, from, token_file) != CLI_OK)
        return CLI_USAGE;
    const char *anonymous = value_of(from, "allow-anonymous");
    bool allowed = anonymous && (!*anonymous || strcmp(anonymous, "true") == 0);
    if (anonymous && !allowed && strcmp(anonymous, "false") != 0)
        return refuse(from, "allow-anonymous", "expected true or false");

    bool listens = false;
    for (int kind = 0; kind < PROTOCOL_COUNT; kind++) {
        if (read_addresses(config->addresses[kind], from, protocol_names[kind],
                           !token_file && !allowed) != CLI_OK)
            return CLI_USAGE;
        listens |= config->addresses[kind][0].count > 0;
    }
    return listens ? CLI_OK : cli_fail(CLI_USAGE, "nowhere to listen: give --http, --resp or both");
}

static int join_options(server_config *config, const sources *from)
{
    config->has_open_timeout = value_of(from, "open_timeout");

    const char *share = value_of(from, "share");
    bool shares = share && strcmp(share, "off") != 0;

    const sleet_option *option;
    for (size_t i = 0; (option = sleet_option_at(i)); i++) {
        const char *value = value_of(from, option->name);
        /* The default of the other commands. */
        if (!value && strcmp(option->name, "machine") == 0)
            value = "auto";
        /* Every request uses one stream, so IDs that were set aside for CPUs would go unused. */
        if (!value && !shares && strcmp(option->name, "order") == 0)
            value = "strict";
        if (value && cli_append_option(config->options, option->name, value) != CLI_OK)
            return CLI_USAGE;
    }
    return CLI_OK;
}

void config_describe(server_config *config, sleet *gen)
{
    const sleet_layout *layout = sleet_layout_of(gen);
    const sleet_field *highest = sleet_field_at(layout, 0);
    sleet_description is;
    sleet_describe(gen, &is, sizeof is);
    config->datacenter = is.datacenter;
    config->machine = is.machine;
    config->machines = is.machines;
    config->tick_ms = sleet_layout_describe(layout)->tick_ms;
    config->ids_per_tick = is.block * (is.spares + 1);
    config->id_bits = (int)(highest->shift + highest->bits);
    config->shared_window_ms = strcmp(is.share, "off") == 0 ? 0 : is.window_ns / 1000000;
}

static int read_options(server_config *config, const sources *from)
{
    static const char *const automatic[] = {"clock", "keeper"};
    for (size_t i = 0; i < sizeof automatic / sizeof *automatic; i++) {
        const char *value = value_of(from, automatic[i]);
        if (value && strcmp(value, "manual") == 0)
            return refuse(from, automatic[i],
                          "manual is for programs that do this by hand; leave the setting out");
    }
    if (join_options(config, from) != CLI_OK)
        return CLI_USAGE;

    sleet_error error;
    sleet *plan = sleet_inspect(config->options, &error);
    if (!plan)
        return cli_fail_with(&error);
    sleet_description description;
    sleet_describe(plan, &description, sizeof description);
    config->has_remote_registry = *description.registry != '/' && strchr(description.registry, ':');
    config->timeout_ms = (description.timeout_ns + 999999) / 1000000;
    config_describe(config, plan);
    sleet_close(plan);

    const char *after = value_of(from, "after");
    config->after = after && strcmp(after, "none") != 0 ? strtoll(after, NULL, 10) : -1;
    return CLI_OK;
}

int config_load(server_config *config, const cli_arguments *arguments)
{
    memset(config, 0, sizeof *config);
    sources *from = calloc(1, sizeof *from);
    if (!from)
        return cli_fail(CLI_FAILED, "cannot read the settings: %s", strerror(errno));
    from->arguments = arguments;
    int status = read_file(from);
    if (status == CLI_OK)
        status = read_access(config, from);
    if (status == CLI_OK)
        status = read_limits(config, from);
    if (status == CLI_OK)
        status = read_incr_reply(config, from);
    if (status == CLI_OK)
        status = read_options(config, from);
    if (status == CLI_OK)
        status = fit_descriptors(config, from);
    free(from);
    return status;
}

const char *config_fixed_change(const server_config *old, const server_config *fresh)
{
    for (int kind = 0; kind < PROTOCOL_COUNT; kind++)
        for (int i = 0; i < ADDRESSES_MAX; i++) {
            const server_address *was = &old->addresses[kind][i], *is = &fresh->addresses[kind][i];
            /* A name may have come to mean loopback, while the socket still faces the world. */
            if (strcmp(was->text, is->text) != 0 || address_is_local(was) != address_is_local(is))
                return protocol_names[kind];
        }
    if (old->socket_mode != fresh->socket_mode)
        return "socket-mode";
    return fresh->has_workers && old->workers != fresh->workers ? "workers" : NULL;
}
