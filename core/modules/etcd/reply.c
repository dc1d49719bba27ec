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

static etcd_verdict judge_json(long http_status, json_t *root, etcd_reply *reply)
{
    /* A streaming call, as the keepalive is, wraps its answer or its error. */
    json_t *body = json_object_get(root, "result");
    body = body ? body : root;
    /* Empty members are left out, so only the header tells "no keys" from a stranger's {}. */
    if (http_status == 200 && json_is_object(json_object_get(body, "header"))) {
        reply->body = json_incref(body);
        return ETCD_ANSWERED;
    }

    const json_t *failure = json_object_get(root, "error");
    failure = json_is_object(failure) ? failure : root;
    const char *message = json_string_value(json_object_get(failure, "message"));
    const json_t *code = json_object_get(failure, "code");
    code = code ? code : json_object_get(failure, "grpc_code");
    if (!message || !json_is_integer(code))
        return ETCD_UNUSABLE;
    snprintf(reply->reason, sizeof reply->reason, "%s", message);
    return will_pass(json_integer_value(code), message) ? ETCD_TRY_AGAIN : ETCD_ANSWERED;
}

etcd_verdict sleet_etcd_judge_reply(long http_status, const char *text, size_t length,
                                    etcd_reply *reply)
{
    *reply = (etcd_reply){0};
    json_t *root = json_loadb(text, length, JSON_DISABLE_EOF_CHECK, NULL);
    etcd_verdict verdict = judge_json(http_status, root, reply);
    json_decref(root);
    if (verdict != ETCD_UNUSABLE)
        return verdict;

    /* A stranger's text is never quoted: it may echo the request, and so the password. */
    const char *hint = "not an answer of etcd's v3 JSON API";
    if (http_status / 100 == 3)
        hint = "a redirect, which is never followed";
    else if (length && memmem(text, length, "CommonName", strlen("CommonName")))
        hint = "with authentication on, etcd refuses a client certificate that has a common name";
    else if (length && memmem(text, length, "HTTPS server", strlen("HTTPS server")))
        hint = "it expects TLS: use etcds://";
    snprintf(reply->reason, sizeof reply->reason, "HTTP status %ld: %s", http_status, hint);
    return http_status >= 500 ? ETCD_TRY_AGAIN : ETCD_UNUSABLE;
}
