/* The HTTP routes. Not on evhttp, which has no limit on connections or unread replies. */
#include <event2/util.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "protocol/request.h"
#include "protocol/session.h"

#define TEXT "text/plain; charset=utf-8"
#define JSON "application/json"

/* A probe gives up after a second or so, and should hear the reason before that. */
enum { HEALTH_PATIENCE_MS = 250 };

static const char *date(void)
{
    static _Thread_local char text[32];
    static _Thread_local time_t written;
    time_t now = time(NULL);
    if (now != written) {
        struct tm parts;
        evutil_date_rfc1123(text, sizeof text, gmtime_r(&now, &parts));
        written = now;
    }
    return text;
}

static char *put_id(char *end, int64_t id, sleet_form form)
{
    return end + sleet_format(id, form, end, SLEET_ID_TEXT_SIZE);
}

static char *put_number(char *end, size_t number)
{
    return put_id(end, (int64_t)number, SLEET_FORM_DECIMAL);
}

static void reply_with_head(session *client, const http_request *request, enum http_status status,
                            const char *type, size_t length)
{
    client->closing |= !request->keep_alive || request->has_body || client->context->stopping;
    char head[400];
    char *end = put_number(stpcpy(head, "HTTP/1.1 "), status);
    end = stpcpy(stpcpy(end, " "), http_status_str(status));
    end = stpcpy(stpcpy(end, "\r\nDate: "), date());
    end = stpcpy(stpcpy(end, "\r\nContent-Type: "), type);
    end = put_number(stpcpy(end, "\r\nContent-Length: "), length);
    /* A cached ID is a duplicate. */
    end = stpcpy(end, "\r\nCache-Control: private, no-store\r\n");
    if (status == HTTP_STATUS_UNAUTHORIZED)
        end = stpcpy(end, "WWW-Authenticate: Bearer realm=\"sleet\"\r\n");
    if (status == HTTP_STATUS_METHOD_NOT_ALLOWED)
        end = stpcpy(end, "Allow: GET, HEAD, POST\r\n");
    if (status == HTTP_STATUS_SERVICE_UNAVAILABLE)
        end = stpcpy(end, "Retry-After: 1\r\n");
    if (client->closing || request->is_1_0)
        end = stpcpy(end, client->closing ? "Connection: close\r\n" : "Connection: keep-alive\r\n");
    end = stpcpy(end, "\r\n");
    output_add(&client->output, head, (size_t)(end - head));
}

/* Sends what is in the context's body. */
static void reply(session *client, const http_request *request, enum http_status status,
                  const char *type)
{
    output *body = &client->context->body;
    client->output.failed |= body->failed;
    reply_with_head(client, request, status, type, output_length(body));
    if (request->method == HTTP_HEAD)
        output_clear(body);
    else
        output_move(&client->output, body);
}

static void reply_with_word(session *client, const http_request *request, enum http_status status,
                            const char *key, const char *text)
{
    json_t *object = request->wants_json ? json_pack("{ss}", key, text) : NULL;
    char *json = object ? json_dumps(object, JSON_COMPACT) : NULL;
    client->output.failed |= request->wants_json && !json;
    output_printf(&client->context->body, "%s\n", json ? json : text);
    reply(client, request, status, json ? JSON : TEXT);
    free(json);
    json_decref(object);
}

static void refuse(session *client, const http_request *request, enum http_status status,
                   const char *reason)
{
    if (status != HTTP_STATUS_SERVICE_UNAVAILABLE)
        count_up(client->context->counters,
                 status == HTTP_STATUS_UNAUTHORIZED ? COUNT_REFUSED_TOKEN : COUNT_REFUSED_REQUEST,
                 1);
    reply_with_word(client, request, status, "error", reason);
}

/* IDs are letters and digits, so they need no JSON library to quote them. */
static void reply_with_id(session *client, const http_request *request, sleet_form form)
{
    bool json = request->wants_json;
    char body[48];
    char *end = put_id(stpcpy(body, json ? "{\"id\":\"" : ""), client->batch.ids[0], form);
    size_t length = (size_t)(stpcpy(end, json ? "\"}\n" : "\n") - body);
    reply_with_head(client, request, HTTP_STATUS_OK, json ? JSON : TEXT, length);
    if (request->method != HTTP_HEAD)
        output_add(&client->output, body, length);
}

static void reply_with_ids(session *client, const http_request *request, sleet_form form)
{
    bool json = request->wants_json;
    const batch *taken = &client->batch;
    char chunk[OUTPUT_CHUNK_SIZE], *end = stpcpy(chunk, json ? "{\"ids\":[\"" : "");
    for (size_t i = 0; i < taken->count; i++) {
        bool last = i + 1 == taken->count;
        end = put_id(end, taken->ids[i], form);
        if (json)
            end = last ? stpcpy(end, "\"]}") : stpcpy(end, "\",\"");
        if (!json || last)
            *end++ = '\n';
        end = output_gather(&client->context->body, chunk, end, last);
    }
    reply(client, request, HTTP_STATUS_OK, json ? JSON : TEXT);
}

/* Returns how often the query has it. Unknown parameters are let be: people add them to get past
 * caches. */
static int find_parameter(span query, const char *name, span *value)
{
    int found = 0;
    while (query.length) {
        span parameter = span_split(&query, '&');
        if (span_is(span_split(&parameter, '='), name)) {
            *value = parameter;
            found++;
        }
    }
    return found;
}

static bool find_form(span query, sleet_form *form)
{
    span given = {"decimal", 7};
    if (find_parameter(query, "format", &given) > 1)
        return false;
    for (*form = 0; sleet_form_name(*form); ++*form)
        if (span_is(given, sleet_form_name(*form)))
            return true;
    return false;
}

static void refuse_form(session *client, const http_request *request)
{
    char reason[200] = "give format once, as one of";
    for (sleet_form form = 0; sleet_form_name(form); form++) {
        size_t used = strlen(reason);
        snprintf(reason + used, sizeof reason - used, "%s %s", form ? "," : "",
                 sleet_form_name(form));
    }
    refuse(client, request, HTTP_STATUS_BAD_REQUEST, reason);
}

/* These return false if the request is parked. */
static bool serve_ids(session *client, const http_request *request, bool several)
{
    context *shared = client->context;
    span given = {"", 0};
    if (find_parameter(request->query, "n", &given) != several) {
        refuse(client, request, HTTP_STATUS_BAD_REQUEST, "ask for /id, or for /ids?n=N");
        return true;
    }
    sleet_form form;
    if (!find_form(request->query, &form)) {
        refuse_form(client, request);
        return true;
    }
    size_t count = several ? session_read_count(client, given.start, given.length) : 1;
    if (count == 0) {
        refuse(client, request, HTTP_STATUS_BAD_REQUEST, shared->reason);
        return true;
    }
    mint_result result = session_mint(client, count, shared->service->config.timeout_ms);
    if (result == MINT_FAILED)
        refuse(client, request, HTTP_STATUS_SERVICE_UNAVAILABLE, shared->reason);
    if (result == MINT_DONE)
        (several ? reply_with_ids : reply_with_id)(client, request, form);
    return result != MINT_PARKED;
}

/* Mints, as nothing else proves that it can. The reason may name paths and hosts. */
static bool serve_health(session *client, const http_request *request, bool trusted)
{
    mint_result result = session_mint(client, 1, HEALTH_PATIENCE_MS);
    if (result == MINT_FAILED)
        refuse(client, request, HTTP_STATUS_SERVICE_UNAVAILABLE,
               trusted ? client->context->reason : "cannot mint");
    if (result == MINT_DONE)
        reply_with_word(client, request, HTTP_STATUS_OK, "status", "ok");
    return result != MINT_PARKED;
}

static bool route(session *client, const http_request *request)
{
    const service *now = client->context->service;
    span path = request->path, token = request->bearer_token;
    bool trusted = !*now->config.token || session_token_matches(client, token.start, token.length);
    if (request->method != HTTP_GET && request->method != HTTP_HEAD &&
        request->method != HTTP_POST) {
        refuse(client, request, HTTP_STATUS_METHOD_NOT_ALLOWED, "use POST, GET or HEAD");
    } else if (request->has_body) {
        refuse(client, request, HTTP_STATUS_PAYLOAD_TOO_LARGE,
               "send no body; parameters go in the URL, as in /ids?n=3");
    } else if (span_is(path, "/healthz")) {
        return serve_health(client, request, trusted);
    } else if (!trusted) {
        refuse(client, request, HTTP_STATUS_UNAUTHORIZED,
               token.length ? "the token is wrong" : "send the header Authorization: Bearer TOKEN");
    } else if (span_is(path, "/id") || span_is(path, "/ids")) {
        return serve_ids(client, request, span_is(path, "/ids"));
    } else if (span_is(path, "/metrics")) {
        counters_write(&client->context->body, now->gen);
        reply(client, request, HTTP_STATUS_OK, "text/plain; version=0.0.4; charset=utf-8");
    } else {
        refuse(client, request, HTTP_STATUS_NOT_FOUND,
               "the paths are /id, /ids?n=N, /healthz and /metrics");
    }
    return true;
}

ssize_t http_answer(session *client, const char *data, size_t length)
{
    http_request request;
    ssize_t used = http_request_parse(&request, data, length);
    if (used > 0)
        return route(client, &request) ? used : ANSWER_PARKED;
    if (used == 0 && length < REQUEST_MAX)
        return ANSWER_INCOMPLETE;

    char reason[128];
    if (used == 0)
        snprintf(reason, sizeof reason, "a request has at most %d bytes", REQUEST_MAX);
    else
        snprintf(reason, sizeof reason, "not an HTTP request: %s", request.fault);
    refuse(client, &(http_request){.method = HTTP_GET},
           used == 0 ? HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE : HTTP_STATUS_BAD_REQUEST,
           reason);
    return (ssize_t)length;
}

void http_turn_away(session *client, const char *reason)
{
    refuse(client, &(http_request){.method = HTTP_GET}, HTTP_STATUS_SERVICE_UNAVAILABLE, reason);
}
