/* What Redis's clients send besides their work. Errors that libraries match have Redis's words. */
#include <stdio.h>

#include "protocol/resp.h"

/* Libraries choose their dialect by it; this is the first that has HELLO. */
#define REDIS_VERSION "6.0.0"

bool resp_ok(session *client, const resp_request *request)
{
    (void)request;
    return resp_write(client, "+OK\r\n");
}

/* With no token set, any password does: a program need change only its address. */
static bool log_in(session *client, span password)
{
    if (!*client->context->service->config.token)
        return true;
    if (!session_token_matches(client, password.start, password.length))
        return !resp_refuse(client,
                            "WRONGPASS invalid username-password pair or user is disabled.");
    client->authenticated = true;
    return true;
}

bool resp_auth(session *client, const resp_request *request)
{
    return !log_in(client, request->words[request->count - 1]) || resp_ok(client, request);
}

/* HELLO [2|3 [AUTH user password] [SETNAME name]] */
bool resp_hello(session *client, const resp_request *request)
{
    const span *words = request->words;
    if (request->count > 1 && !span_is(words[1], "2") && !span_is(words[1], "3"))
        return resp_refuse(client, "NOPROTO unsupported protocol version");
    for (size_t i = 2; i < request->count; i += 2) {
        if (span_spells(words[i], "auth") && i + 2 < request->count) {
            if (!log_in(client, words[++i + 1]))
                return true;
        } else if (!span_spells(words[i], "setname") || i + 1 == request->count) {
            return resp_refuse(client, "ERR Syntax error in HELLO option");
        }
    }
    if (resp_lacks_token(client))
        return resp_refuse(client, "NOAUTH HELLO must be called with the client already "
                                   "authenticated, or with AUTH <user> <pass>");
    if (request->count > 1)
        client->resp3 = span_is(words[1], "3");
    output_printf(&client->output,
                  "%s\r\n$6\r\nserver\r\n$5\r\nsleet\r\n$7\r\nversion\r\n$5\r\n" REDIS_VERSION
                  "\r\n$5\r\nproto\r\n:%d\r\n$2\r\nid\r\n:1\r\n$4\r\nmode\r\n$10\r\n"
                  "standalone\r\n$4\r\nrole\r\n$6\r\nmaster\r\n$7\r\nmodules\r\n*0\r\n",
                  client->resp3 ? "%7" : "*14", client->resp3 ? 3 : 2);
    return true;
}

bool resp_echo(session *client, const resp_request *request)
{
    return resp_write_bulk(client, request->words[1]);
}

bool resp_ping(session *client, const resp_request *request)
{
    return request->count == 2 ? resp_echo(client, request) : resp_write(client, "+PONG\r\n");
}

/* A framework adds its own name in brackets: "ioredis(bullmq_v5)". */
static void recognize(session *client, span library)
{
    static const char *const rounding[] = {"ioredis", "iovalkey", "node-redis"};
    static const char *const exact[] = {"go-redis", "jedis",    "lettuce",  "nredisstack",
                                        "phpredis", "predis",   "redis-py", "redis-rs",
                                        "rueidis",  "se.redis", "valkey-py"};
    span name = span_split(&library, '(');
    for (size_t i = 0; i < sizeof rounding / sizeof *rounding; i++)
        if (span_spells(name, rounding[i]))
            client->library = LIBRARY_ROUNDS;
    for (size_t i = 0; i < sizeof exact / sizeof *exact; i++)
        if (span_spells(name, exact[i]))
            client->library = LIBRARY_EXACT;
}

bool resp_client(session *client, const resp_request *request)
{
    span action = request->words[1];
    /* A library names itself only once, even if the program sends AUTH later. */
    if (span_spells(action, "setinfo") && request->count == 4 &&
        span_spells(request->words[2], "lib-name"))
        recognize(client, request->words[3]);
    if (resp_lacks_token(client))
        return resp_refuse(client, RESP_NOAUTH);
    if (span_spells(action, "setname") || span_spells(action, "setinfo"))
        return resp_ok(client, request);
    if (span_spells(action, "getname"))
        return resp_write(client, client->resp3 ? "_\r\n" : "$-1\r\n");
    return resp_refuse(client, "ERR unknown subcommand: CLIENT has SETNAME, SETINFO and GETNAME");
}

bool resp_info(session *client, const resp_request *request)
{
    (void)request;
    char text[256];
    snprintf(text, sizeof text,
             "# Server\r\nredis_version:" REDIS_VERSION "\r\nredis_mode:standalone\r\n"
             "sleet_version:%s\r\n\r\n# Persistence\r\nloading:0\r\n\r\n"
             "# Replication\r\nrole:master\r\n\r\n# Cluster\r\ncluster_enabled:0\r\n",
             sleet_version());
    return resp_write_bulk(client, (span){text, strlen(text)});
}

/* redis-benchmark warns unless it gets these two. */
bool resp_config(session *client, const resp_request *request)
{
    if (!span_spells(request->words[1], "get"))
        return resp_refuse(client, "ERR unknown subcommand: CONFIG has only GET");
    span name = request->words[2];
    if (!span_spells(name, "save") && !span_spells(name, "appendonly"))
        return resp_write(client, client->resp3 ? "%0\r\n" : "*0\r\n");
    resp_write(client, client->resp3 ? "%1\r\n" : "*2\r\n");
    resp_write_bulk(client, name);
    return resp_write(client, span_spells(name, "save") ? "$0\r\n\r\n" : "$2\r\nno\r\n");
}

/* redis-cli asks, for its hints. */
bool resp_command_list(session *client, const resp_request *request)
{
    bool map = client->resp3 && request->count > 1 && span_spells(request->words[1], "docs");
    return resp_write(client, map ? "%0\r\n" : "*0\r\n");
}

bool resp_reset(session *client, const resp_request *request)
{
    (void)request;
    session_end(client);
    client->authenticated = client->resp3 = false;
    return resp_write(client, "+RESET\r\n");
}

bool resp_quit(session *client, const resp_request *request)
{
    client->closing = true;
    return resp_ok(client, request);
}
