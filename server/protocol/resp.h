/* The commands of the Redis protocol. */
#ifndef SERVER_RESP_H
#define SERVER_RESP_H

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

static inline bool resp_lacks_token(const session *client)
{
    return *client->context->service->config.token && !client->authenticated;
}

/* Returns false if the request is parked. */
typedef bool resp_command(session *client, const resp_request *request);

/* resp_mint.c */
resp_command resp_incr, resp_incrby, resp_next, resp_multi, resp_exec, resp_discard;

/* resp_greeting.c: what clients send on connecting, and to see that the connection lives. */
resp_command resp_auth, resp_hello, resp_ping, resp_echo, resp_ok, resp_client, resp_info,
    resp_config, resp_command_list, resp_reset, resp_quit;

/* resp_reply.c. These reply, and return true. `text` starts with the error's code, and is one line.
 */
bool resp_refuse(session *client, const char *text);
bool resp_write(session *client, const char *text);
bool resp_write_bulk(session *client, span text);

#endif
