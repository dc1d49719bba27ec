/* sleet-server's parsers and protocols. The first byte picks one, and whether a token is asked for.
 * hiredis and http_parser are the judges: of what a request says, and that each reply is whole. */
#include <hiredis/hiredis.h>

#include "common/report.h"
#include "config/config.h"
#include "fuzz.h"
#include "protocol/request.h"
#include "protocol/session.h"

#define TOKEN "s3cret"

static redisReply *read_resp(const void *data, size_t length)
{
    redisReader *reader = redisReaderCreate();
    void *reply = NULL, *second = NULL;
    require(reader && redisReaderFeed(reader, data, length) == REDIS_OK);
    require(redisReaderGetReply(reader, &reply) == REDIS_OK && reply);
    require(redisReaderGetReply(reader, &second) == REDIS_OK && !second);
    redisReaderFree(reader);
    return reply;
}

static void require_hiredis_agrees(const char *data, size_t length)
{
    resp_request request;
    require(resp_request_parse(&request, data, length, REQUEST_MAX) == (ssize_t)length);
    redisReply *array = read_resp(data, length);
    require(array->type == REDIS_REPLY_ARRAY && array->elements == request.count);
    for (size_t i = 0; i < request.count && i < RESP_WORDS_KEPT; i++) {
        span word = request.words[i];
        require((size_t)array->element[i]->len == word.length);
        require(memcmp(array->element[i]->str, word.start, word.length) == 0);
    }
    freeReplyObject(array);
}

static int count_response(http_parser *parser)
{
    ++*(int *)parser->data;
    return 0;
}

static void require_one_response(const char *data, size_t length)
{
    int count = 0;
    http_parser parser;
    http_parser_init(&parser, HTTP_RESPONSE);
    parser.data = &count;
    http_parser_settings callbacks = {.on_message_complete = count_response};
    require(http_parser_execute(&parser, &callbacks, data, length) == length && count == 1);
}

static ssize_t parse(protocol_kind kind, const char *data, size_t length, bool *has_full_reply)
{
    http_request http;
    resp_request resp;
    ssize_t used = kind == PROTOCOL_HTTP ? http_request_parse(&http, data, length)
                                         : resp_request_parse(&resp, data, length, REQUEST_MAX);
    *has_full_reply = used < 0 || (kind == PROTOCOL_HTTP ? http.method != HTTP_HEAD : resp.count);
    return used;
}

/* Returns the bytes that it used. */
static size_t try_request(session *client, protocol_kind kind, const char *data, size_t length)
{
    bool has_full_reply, unused;
    ssize_t parsed = parse(kind, data, length, &has_full_reply);
    ssize_t used = session_answer(client, kind, data, length);
    require(used >= 0 && (size_t)used <= length && (parsed < 0 ? client->closing : used == parsed));
    if (parsed > 0) { /* however it is cut, it waits for the rest */
        require(parse(kind, data, (size_t)parsed - 1, &unused) == 0);
        require(parse(kind, data, (size_t)parsed / 2, &unused) == 0);
    }
    if (parsed > 0 && kind == PROTOCOL_RESP && *data == '*')
        require_hiredis_agrees(data, (size_t)parsed);

    size_t size = evbuffer_get_length(client->output.bytes);
    const char *reply = (const char *)evbuffer_pullup(client->output.bytes, -1);
    if (used > 0 && has_full_reply && kind == PROTOCOL_HTTP)
        require_one_response(reply, size);
    else if (used > 0 && has_full_reply && !client->resp3) /* older hiredis knows only RESP2 */
        freeReplyObject(read_resp(reply, size));
    else
        require(used > 0 || size == 0);
    if (*client->context->service->config.token && kind == PROTOCOL_HTTP && size &&
        !memmem(data, (size_t)used, TOKEN, strlen(TOKEN)))
        require(reply[9] != '2' || memmem(data, (size_t)used, "/healthz", 8));
    evbuffer_drain(client->output.bytes, size);
    return (size_t)used;
}

static void try_protocol(protocol_kind kind, bool asks_token, const char *data, size_t length)
{
    static service now = {.config = {.max_batch = 40, .incr_reply = INCR_INTEGER}};
    if (!now.gen) {
        now.gen = sleet_open("machine=1 clock=manual", NULL);
        require(now.gen && sleet_set_time(now.gen, INT64_C(1700000000000000000)) == 0);
        now.stream = sleet_stream_for(now.gen, 0);
        config_describe(&now.config, now.gen);
    }
    strncpy(now.config.token, asks_token ? TOKEN : "", sizeof TOKEN);
    context shared = {.service = &now, .counters = counter_sets, .body.bytes = evbuffer_new()};
    session client = {.context = &shared, .output.bytes = evbuffer_new()};
    for (size_t done = 0, used = 1; used && done < length && !client.closing; done += used)
        used = try_request(&client, kind, data + done, length - done);
    if (asks_token && kind == PROTOCOL_RESP && !memmem(data, length, TOKEN, strlen(TOKEN)))
        require(shared.highest_id == 0);
    session_end(&client);
    evbuffer_free(client.output.bytes);
    evbuffer_free(shared.body.bytes);
}

static void try_settings(const char *data, size_t length)
{
    static config_file file = {.path = "file"};
    length = length < CONFIG_FILE_MAX ? length : CONFIG_FILE_MAX;
    memcpy(file.text, data, length);
    file.text[length] = '\0';
    if (config_file_parse(&file) != CLI_OK)
        return;
    for (const config_pair *pair = file.pairs; pair < file.pairs + file.count; pair++) {
        require(*pair->name && *pair->value && config_file_find(&file, pair->name) >= pair);
        require(pair->value + strlen(pair->value) <= file.text + length);
        require(!strpbrk(pair->name, "= \r\n") && !strpbrk(pair->value, "\r\n"));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2 || size > REQUEST_MAX)
        return 0;
    if (*data == 'c')
        try_settings((const char *)data + 1, size - 1);
    else
        try_protocol((*data | ' ') == 'h' ? PROTOCOL_HTTP : PROTOCOL_RESP, !(*data & ' '),
                     (const char *)data + 1, size - 1);
    return 0;
}
