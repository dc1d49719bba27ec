/* The commands of the Redis protocol. Errors that libraries match have Redis's words. */
#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "protocol/request.h"
#include "protocol/session.h"

#define RESP_NOAUTH "NOAUTH Authentication required."

/* What has followed MULTI. Any refusal spoils it. */
struct transaction {
    bool spoilt;
    size_t ids;
    size_t count, room;
    uint32_t replies[];
};

static bool resp_lacks_token(const session *client)
{
    return *client->context->service->config.token && !client->authenticated;
}

/* Returns false if the request is parked. */
typedef bool resp_command(session *client, const resp_request *request);

/* These three reply, and return true. */
static bool resp_write(session *client, const char *text)
{
    output_add(&client->output, text, strlen(text));
    return true;
}

static bool resp_write_bulk(session *client, span text)
{
    output_printf(&client->output, "$%zu\r\n", text.length);
    output_add(&client->output, text.start, text.length);
    return resp_write(client, "\r\n");
}

/* `text` starts with the error's code, and is one line. */
static bool resp_refuse(session *client, const char *text)
{
    bool for_token = strncmp(text, "NOAUTH", 6) == 0 || strncmp(text, "WRONGPASS", 9) == 0;
    count_up(client->context->counters, for_token ? COUNT_REFUSED_TOKEN : COUNT_REFUSED_REQUEST, 1);
    if (client->transaction)
        client->transaction->spoilt = true;
    output_printf(&client->output, "-%s\r\n", text);
    return true;
}

/* ---- What clients send on connecting, and to see that the connection lives ------------------- */

/* Libraries choose their dialect by it; this is the first that has HELLO. */
#define REDIS_VERSION "6.0.0"

static bool resp_ok(session *client, const resp_request *request)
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

static bool resp_auth(session *client, const resp_request *request)
{
    return !log_in(client, request->words[request->count - 1]) || resp_ok(client, request);
}

/* HELLO [2|3 [AUTH user password] [SETNAME name]] */
static bool resp_hello(session *client, const resp_request *request)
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

static bool resp_echo(session *client, const resp_request *request)
{
    return resp_write_bulk(client, request->words[1]);
}

static bool resp_ping(session *client, const resp_request *request)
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

static bool resp_client(session *client, const resp_request *request)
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

static bool resp_info(session *client, const resp_request *request)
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
static bool resp_config(session *client, const resp_request *request)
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
static bool resp_command_list(session *client, const resp_request *request)
{
    bool map = client->resp3 && request->count > 1 && span_spells(request->words[1], "docs");
    return resp_write(client, map ? "%0\r\n" : "*0\r\n");
}

static bool resp_reset(session *client, const resp_request *request)
{
    (void)request;
    session_end(client);
    client->authenticated = client->resp3 = false;
    return resp_write(client, "+RESET\r\n");
}

static bool resp_quit(session *client, const resp_request *request)
{
    client->closing = true;
    return resp_ok(client, request);
}

/* ---- Commands that give IDs. Several libraries wrap every pipeline in MULTI. ----------------- */

/* A reply is a single ID, or an array of this many as strings. */
enum { SINGLE = 0 };

static char *put_string(char *end, int64_t id)
{
    char digits[SLEET_ID_TEXT_SIZE];
    int length = sleet_format(id, SLEET_FORM_DECIMAL, digits, sizeof digits);
    *end++ = '$';
    if (length >= 10)
        *end++ = '1';
    *end++ = (char)('0' + length % 10);
    return stpcpy(mempcpy(stpcpy(end, "\r\n"), digits, (size_t)length), "\r\n");
}

static char *put_integer(char *end, int64_t id)
{
    *end++ = ':';
    return stpcpy(end + sleet_format(id, SLEET_FORM_DECIMAL, end, SLEET_ID_TEXT_SIZE), "\r\n");
}

/* INCR_AUTO if no type is known to be safe. It goes by the layout and not by the ID, so that a
 * program always sees the same type. */
static incr_reply type_for(const session *client)
{
    const server_config *config = &client->context->service->config;
    if (client->library == LIBRARY_EXACT) /* most of these fail on a string */
        return INCR_INTEGER;
    if (config->incr_reply != INCR_AUTO)
        return config->incr_reply;
    if (config->id_bits <= DBL_MANT_DIG)
        return INCR_INTEGER;
    return client->library == LIBRARY_ROUNDS ? INCR_STRING : INCR_AUTO;
}

/* Returns how many IDs it has used. */
static size_t write_reply(session *client, const int64_t *ids, size_t shape)
{
    char chunk[OUTPUT_CHUNK_SIZE], *end = chunk;
    if (shape == SINGLE) {
        end = type_for(client) == INCR_INTEGER ? put_integer(end, *ids) : put_string(end, *ids);
        output_add(&client->output, chunk, (size_t)(end - chunk));
        return 1;
    }
    output_printf(&client->output, "*%zu\r\n", shape);
    for (size_t i = 0; i < shape; i++)
        end = output_gather(&client->output, chunk, put_string(end, ids[i]), i + 1 == shape);
    return shape;
}

static mint_result mint(session *client, size_t count)
{
    mint_result result = session_mint(client, count, client->context->service->config.timeout_ms);
    if (result == MINT_FAILED)
        output_printf(&client->output, "-ERR %s\r\n", client->context->reason);
    return result;
}

static bool enqueue(session *client, size_t shape)
{
    struct transaction *queue = client->transaction;
    int64_t most = client->context->service->config.max_batch;
    size_t ids = queue->ids + (shape == SINGLE ? 1 : shape);
    if (ids > (size_t)most) {
        char text[80];
        snprintf(text, sizeof text, "ERR a transaction gives at most %" PRId64 " IDs (max-batch)",
                 most);
        return resp_refuse(client, text);
    }
    if (queue->count == queue->room) {
        size_t room = 2 * queue->room + 16;
        queue = realloc(queue, sizeof *queue + room * sizeof *queue->replies);
        if (!queue) {
            client->output.failed = true;
            return true;
        }
        queue->room = room;
        client->transaction = queue;
    }
    queue->ids = ids;
    queue->replies[queue->count++] = (uint32_t)shape;
    return resp_write(client, "+QUEUED\r\n");
}

static bool give(session *client, size_t shape)
{
    if (client->transaction)
        return enqueue(client, shape);
    mint_result result = mint(client, shape == SINGLE ? 1 : shape);
    if (result == MINT_DONE)
        write_reply(client, client->batch.ids, shape);
    return result != MINT_PARKED;
}

static bool resp_incr(session *client, const resp_request *request)
{
    (void)request;
    if (type_for(client) != INCR_AUTO)
        return give(client, SINGLE);
    return resp_refuse(client, "ERR this client may round integers above 2^53, and so repeat IDs. "
                               "Use SLEET.NEXT 1, or start the server with --incr-reply string "
                               "(for JavaScript and Lua) or --incr-reply integer");
}

/* redis-py sends this for incr(). A caller that adds more means to use the numbers in between. */
static bool resp_incrby(session *client, const resp_request *request)
{
    if (span_is(request->words[2], "1"))
        return resp_incr(client, request);
    return resp_refuse(client, "ERR INCRBY takes only 1, as the numbers between two IDs may be "
                               "other IDs; use SLEET.NEXT n");
}

static bool resp_next(session *client, const resp_request *request)
{
    size_t count = session_read_count(client, request->words[1].start, request->words[1].length);
    if (count > 0)
        return give(client, count);
    char text[sizeof client->context->reason + 4];
    snprintf(text, sizeof text, "ERR %s", client->context->reason);
    return resp_refuse(client, text);
}

static bool resp_multi(session *client, const resp_request *request)
{
    (void)request;
    if (client->transaction)
        return resp_refuse(client, "ERR MULTI calls can not be nested");
    client->transaction = calloc(1, sizeof *client->transaction);
    client->output.failed |= !client->transaction;
    return resp_write(client, "+OK\r\n");
}

static bool resp_exec(session *client, const resp_request *request)
{
    (void)request;
    const struct transaction *queue = client->transaction;
    if (!queue)
        return resp_refuse(client, "ERR EXEC without MULTI");
    if (queue->spoilt)
        resp_write(client, "-EXECABORT Transaction discarded because of previous errors.\r\n");
    mint_result result = queue->spoilt ? MINT_FAILED : mint(client, queue->ids);
    if (result == MINT_PARKED)
        return false;
    if (result == MINT_DONE) {
        output_printf(&client->output, "*%zu\r\n", queue->count);
        for (size_t i = 0, used = 0; i < queue->count; i++)
            used += write_reply(client, client->batch.ids + used, queue->replies[i]);
    }
    session_end(client);
    return true;
}

static bool resp_discard(session *client, const resp_request *request)
{
    if (!client->transaction)
        return resp_refuse(client, "ERR DISCARD without MULTI");
    session_end(client);
    return resp_ok(client, request);
}

/* ---- Dispatch -------------------------------------------------------------------------------- */

enum { BEFORE_AUTH = 1, IN_MULTI = 2 };

typedef struct {
    span name;
    size_t fewest, most; /* words, with the name */
    unsigned allowed;
    resp_command *run;
} command;

#define NAME(text)             \
    {                          \
        text, sizeof(text) - 1 \
    }

static const command commands[] = {
    {NAME("incr"), 2, 2, IN_MULTI, resp_incr},
    {NAME("incrby"), 3, 3, IN_MULTI, resp_incrby},
    {NAME("sleet.next"), 2, 2, IN_MULTI, resp_next},
    {NAME("multi"), 1, 1, IN_MULTI, resp_multi},
    {NAME("exec"), 1, 1, IN_MULTI, resp_exec},
    {NAME("discard"), 1, 1, IN_MULTI, resp_discard},
    {NAME("ping"), 1, 2, 0, resp_ping},
    {NAME("echo"), 2, 2, 0, resp_echo},
    {NAME("auth"), 2, 3, BEFORE_AUTH, resp_auth},
    {NAME("hello"), 1, 7, BEFORE_AUTH, resp_hello},
    {NAME("select"), 2, 2, 0, resp_ok},
    {NAME("client"), 2, SIZE_MAX, BEFORE_AUTH, resp_client},
    {NAME("info"), 1, SIZE_MAX, 0, resp_info},
    {NAME("config"), 3, SIZE_MAX, 0, resp_config},
    {NAME("command"), 1, SIZE_MAX, 0, resp_command_list},
    {NAME("unwatch"), 1, 1, 0, resp_ok},
    {NAME("reset"), 1, 1, BEFORE_AUTH | IN_MULTI, resp_reset},
    {NAME("quit"), 1, SIZE_MAX, BEFORE_AUTH | IN_MULTI, resp_quit},
};

static bool refuse_unknown(session *client, const resp_request *request)
{
    /* Closing also keeps a web page from smuggling commands in a form's body. */
    if (request->count == 3 && request->words[2].length == 8 &&
        memcmp(request->words[2].start, "HTTP/", 5) == 0) {
        client->closing = true;
        return resp_refuse(client, "ERR this address speaks the Redis protocol, not HTTP");
    }
    span name = request->words[0];
    char shown[33] = "", text[128];
    for (size_t i = 0; i < name.length && i + 1 < sizeof shown; i++)
        shown[i] = (char)(name.start[i] >= ' ' && name.start[i] <= '~' ? name.start[i] : '?');
    snprintf(text, sizeof text, "ERR unknown command '%s': sleet serves INCR key and SLEET.NEXT n",
             shown);
    return resp_refuse(client, text);
}

static bool dispatch(session *client, const resp_request *request)
{
    span name = request->words[0];
    const command *found = commands, *end = commands + sizeof commands / sizeof *commands;
    while (found < end && (found->name.length != name.length ||
                           strncasecmp(found->name.start, name.start, name.length) != 0))
        found++;
    if (found == end)
        return refuse_unknown(client, request);
    if (request->count < found->fewest || request->count > found->most) {
        char text[80];
        snprintf(text, sizeof text, "ERR wrong number of arguments for '%s' command",
                 found->name.start);
        return resp_refuse(client, text);
    }
    if (resp_lacks_token(client) && !(found->allowed & BEFORE_AUTH))
        return resp_refuse(client, RESP_NOAUTH);
    if (client->transaction && !(found->allowed & IN_MULTI))
        return resp_refuse(client, "ERR only INCR and SLEET.NEXT may follow MULTI");
    return found->run(client, request);
}

ssize_t resp_answer(session *client, const char *data, size_t length)
{
    resp_request request;
    ssize_t used = resp_request_parse(&request, data, length, REQUEST_MAX);
    if (used >= 0)
        return used == 0 || request.count == 0 || dispatch(client, &request) ? used : ANSWER_PARKED;

    char text[128];
    if (request.fault)
        snprintf(text, sizeof text, "ERR Protocol error: %s", request.fault);
    else
        snprintf(text, sizeof text, "ERR Protocol error: a request has at most %d bytes",
                 REQUEST_MAX);
    client->closing = true;
    resp_refuse(client, text);
    return (ssize_t)length;
}

void resp_turn_away(session *client, const char *reason)
{
    output_printf(&client->output, "-ERR %s\r\n", reason);
    client->closing = true;
}
