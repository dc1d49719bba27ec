#include "reply.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static bool will_pass(json_int_t code, const char *message)
{
    enum { CANCELLED = 1, UNKNOWN = 2, DEADLINE_EXCEEDED = 4, INTERNAL = 13, UNAVAILABLE = 14 };
    return code == CANCELLED || code == UNKNOWN || code == DEADLINE_EXCEEDED || code == INTERNAL ||
           code == UNAVAILABLE || strstr(message, "too many requests") ||
           strstr(message, "not leader");
}

static http_verdict judge_json(long http_status, json_t *root, etcd_reply *reply, char *reason)
{
    /* A streaming call, as the keepalive is, wraps its answer or its error. */
    json_t *body = json_object_get(root, "result");
    body = body ? body : root;
    /* Empty members are left out, so only the header tells "no keys" from a stranger's {}. */
    if (http_status == 200 && json_is_object(json_object_get(body, "header"))) {
        reply->body = json_incref(body);
        return HTTP_ANSWERED;
    }

    const json_t *failure = json_object_get(root, "error");
    failure = json_is_object(failure) ? failure : root;
    const char *message = json_string_value(json_object_get(failure, "message"));
    const json_t *code = json_object_get(failure, "code");
    code = code ? code : json_object_get(failure, "grpc_code");
    if (!message || !json_is_integer(code))
        return HTTP_UNUSABLE;
    snprintf(reason, HTTP_REASON_SIZE, "%s", message);
    return will_pass(json_integer_value(code), message) ? HTTP_TRY_AGAIN : HTTP_ANSWERED;
}

http_verdict sleet_etcd_judge_reply(const http_response *response, void *context,
                                    char reason[HTTP_REASON_SIZE])
{
    etcd_reply *reply = context;
    *reply = (etcd_reply){0};
    json_t *root = json_loadb(response->text, response->length, JSON_DISABLE_EOF_CHECK, NULL);
    http_verdict verdict = judge_json(response->status, root, reply, reason);
    json_decref(root);
    if (verdict == HTTP_ANSWERED && !reply->body)
        memcpy(reply->refusal, reason, sizeof reply->refusal);
    if (verdict != HTTP_UNUSABLE)
        return verdict;

    /* A stranger's text is never quoted: it may echo the request, and so the password. */
    const char *hint = "not an answer of etcd's v3 JSON API";
    if (response->status / 100 == 3)
        hint = "a redirect, which is never followed";
    else if (memmem(response->text, response->length, "CommonName", strlen("CommonName")))
        hint = "with authentication on, etcd refuses a client certificate that has a common name";
    else if (memmem(response->text, response->length, "HTTPS server", strlen("HTTPS server")))
        hint = "it expects TLS: use etcds://";
    snprintf(reason, HTTP_REASON_SIZE, "HTTP status %ld: %s", response->status, hint);
    return response->status >= 500 ? HTTP_TRY_AGAIN : HTTP_UNUSABLE;
}
