/* The commands that give IDs. MULTI is here because several libraries wrap every pipeline in it. */
#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "protocol/resp.h"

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

bool resp_incr(session *client, const resp_request *request)
{
    (void)request;
    if (type_for(client) != INCR_AUTO)
        return give(client, SINGLE);
    return resp_refuse(client, "ERR this client may round integers above 2^53, and so repeat IDs. "
                               "Use SLEET.NEXT 1, or start the server with --incr-reply string "
                               "(for JavaScript and Lua) or --incr-reply integer");
}

/* redis-py sends this for incr(). A caller that adds more means to use the numbers in between. */
bool resp_incrby(session *client, const resp_request *request)
{
    if (span_is(request->words[2], "1"))
        return resp_incr(client, request);
    return resp_refuse(client, "ERR INCRBY takes only 1, as the numbers between two IDs may be "
                               "other IDs; use SLEET.NEXT n");
}

bool resp_next(session *client, const resp_request *request)
{
    size_t count = session_read_count(client, request->words[1].start, request->words[1].length);
    if (count > 0)
        return give(client, count);
    char text[sizeof client->context->reason + 4];
    snprintf(text, sizeof text, "ERR %s", client->context->reason);
    return resp_refuse(client, text);
}

bool resp_multi(session *client, const resp_request *request)
{
    (void)request;
    if (client->transaction)
        return resp_refuse(client, "ERR MULTI calls can not be nested");
    client->transaction = calloc(1, sizeof *client->transaction);
    client->output.failed |= !client->transaction;
    return resp_write(client, "+OK\r\n");
}

bool resp_exec(session *client, const resp_request *request)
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

bool resp_discard(session *client, const resp_request *request)
{
    if (!client->transaction)
        return resp_refuse(client, "ERR DISCARD without MULTI");
    session_end(client);
    return resp_ok(client, request);
}
