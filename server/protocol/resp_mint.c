/* The commands that give IDs. MULTI is here because several libraries wrap every pipeline in it. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "protocol/resp.h"

/* A reply is one ID as an integer, or an array of this many as strings. */
enum { AS_INTEGER = 0 };

struct transaction {
    bool spoilt;
    size_t ids;
    size_t count, room;
    uint32_t replies[];
};

/* Returns how many IDs it has used. */
static size_t write_reply(session *client, const int64_t *ids, size_t shape)
{
    char text[48] = ":";
    if (shape == AS_INTEGER) {
        int length = sleet_format(*ids, SLEET_FORM_DECIMAL, text + 1, SLEET_ID_TEXT_SIZE);
        evbuffer_add(client->output, text, (size_t)(stpcpy(text + 1 + length, "\r\n") - text));
        return 1;
    }
    evbuffer_add_printf(client->output, "*%zu\r\n", shape);
    for (size_t i = 0; i < shape; i++) {
        char digits[SLEET_ID_TEXT_SIZE], *end = stpcpy(text, "$");
        int length = sleet_format(ids[i], SLEET_FORM_DECIMAL, digits, sizeof digits);
        end += sleet_format(length, SLEET_FORM_DECIMAL, end, 3);
        end = stpcpy(stpcpy(stpcpy(end, "\r\n"), digits), "\r\n");
        evbuffer_add(client->output, text, (size_t)(end - text));
    }
    return shape;
}

static mint_result mint(session *client, size_t count)
{
    mint_result result = session_mint(client, count, client->context->service->config.timeout_ms);
    if (result == MINT_FAILED)
        evbuffer_add_printf(client->output, "-ERR %s\r\n", client->context->reason);
    return result;
}

static bool enqueue(session *client, size_t shape)
{
    struct transaction *queue = client->transaction;
    int64_t most = client->context->service->config.max_batch;
    size_t ids = queue->ids + (shape == AS_INTEGER ? 1 : shape);
    if (ids > (size_t)most) {
        char text[80];
        snprintf(text, sizeof text, "ERR a transaction gives at most %" PRId64 " IDs (max-batch)",
                 most);
        return resp_refuse(client, text);
    }
    if (queue->count == queue->room) {
        size_t room = 2 * queue->room + 16;
        queue = realloc(queue, sizeof *queue + room * sizeof *queue->replies);
        if (!queue)
            return resp_refuse(client, "ERR out of memory");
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
    mint_result result = mint(client, shape == AS_INTEGER ? 1 : shape);
    if (result == MINT_DONE)
        write_reply(client, client->batch.ids, shape);
    return result != MINT_PARKED;
}

bool resp_incr(session *client, const resp_request *request)
{
    (void)request;
    return give(client, AS_INTEGER);
}

/* redis-py sends this for incr(). A caller that adds more means to use the numbers in between. */
bool resp_incrby(session *client, const resp_request *request)
{
    if (span_is(request->words[2], "1"))
        return give(client, AS_INTEGER);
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
    return client->transaction ? resp_write(client, "+OK\r\n")
                               : resp_refuse(client, "ERR out of memory");
}

void resp_spoil_transaction(session *client)
{
    if (client->transaction)
        client->transaction->spoilt = true;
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
        evbuffer_add_printf(client->output, "*%zu\r\n", queue->count);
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
