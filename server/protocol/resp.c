#include "protocol/resp.h"

#include <stdio.h>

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
