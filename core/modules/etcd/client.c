#include "client.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

/* A token can go stale between the login and its first use, when users or roles change. */
enum { LOGINS_MAX = 3 };

typedef struct {
    json_t *body;                   /* NULL unless the request succeeded */
    char refusal[HTTP_REASON_SIZE]; /* otherwise: why not */
} etcd_reply;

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

/* Tells etcd's answers from its passing troubles, and both from servers that are not etcd. */
static http_verdict judge_reply(const http_response *response, void *context,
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

static int post(etcd_client *client, const char *path, const json_t *request, etcd_reply *reply,
                sleet_error *error)
{
    struct curl_slist authorization = {client->authorization, NULL};
    /* A member without a leader then says so at once, where it would let the request time out. */
    struct curl_slist leader = {"Grpc-Metadata-Hasleader: true",
                                client->authorization ? &authorization : NULL};
    if (!request)
        return sleet_fail(error, SLEET_EIO, "out of memory");
    char full_path[64];
    snprintf(full_path, sizeof full_path, "/v3/%s", path);
    http_request post = {"POST", full_path, NULL, &leader, judge_reply, reply};
    return sleet_http_ask_json(&client->http, post, request, error);
}

/* Editors add these bytes unseen. They may also be part of a password, so they only earn a hint. */
static const char *wrong_password(const char *password)
{
    if (strncmp(password, "\xef\xbb\xbf", 3) == 0)
        return "wrong user or password; the password starts with a byte-order mark";
    if (*password && (strchr(" \t", *password) || strchr(" \t\r\n", strchr(password, '\0')[-1])))
        return "wrong user or password; the password starts or ends with white space";
    return "wrong user or password";
}

static int refused(const etcd_client *client, const char *reason, sleet_error *error)
{
    if (strstr(reason, "user name is empty"))
        reason = "it asks for a user: set etcd_user, and etcd_password_file or "
                 "$SLEET_ETCD_PASSWORD";
    else if (strstr(reason, "authentication failed"))
        reason = wrong_password(client->password);
    else if (strstr(reason, "permission denied"))
        reason = "permission denied: the user needs a role that may read and write the prefix";
    else if (strstr(reason, "too many operations"))
        reason = "its --max-txn-ops is too low for this many machines";
    else if (strstr(reason, "database space exceeded"))
        reason = "database space exceeded: it needs compacting, see sleet doctor";
    return sleet_http_refused(&client->http, reason, error);
}

static int keep_token(etcd_client *client, const json_t *body, sleet_error *error)
{
    const char *token = json_string_value(json_object_get(body, "token"));
    if (!token || !*token || strpbrk(token, "\r\n"))
        return refused(client, "its token is malformed", error);
    if (asprintf(&client->authorization, "Authorization: %s", token) >= 0)
        return 0;
    client->authorization = NULL;
    return sleet_fail(error, SLEET_EIO, "out of memory");
}

static int log_in(etcd_client *client, sleet_error *error)
{
    if (client->logged_in || !client->user)
        return 0;
    json_t *request = json_pack("{s:s,s:s}", "name", client->user, "password", client->password);
    etcd_reply reply = {0};
    int status = post(client, "auth/authenticate", request, &reply, error);
    json_decref(request);

    /* A user may be set before etcd asks for one, so that a fleet can switch over while it runs. */
    if (status == 0 && reply.body)
        status = keep_token(client, reply.body, error);
    else if (status == 0 && !strstr(reply.refusal, "authentication is not enabled"))
        status = refused(client, reply.refusal, error);
    json_decref(reply.body);
    client->logged_in = status == 0;
    return status;
}

static bool wants_login(const char *reason)
{
    return strstr(reason, "invalid auth token") || strstr(reason, "user name is empty") ||
           strstr(reason, "revision of auth store is old");
}

int sleet_etcd_call(etcd_client *client, const char *path, json_t *request, const char *expected,
                    json_t **body, sleet_error *error)
{
    etcd_reply reply = {0};
    int status = 0;
    for (int i = 0; i < LOGINS_MAX; i++) {
        status = log_in(client, error);
        if (status == 0)
            status = post(client, path, request, &reply, error);
        if (status != 0 || !client->logged_in || !wants_login(reply.refusal))
            break;
        sleet_http_drop_secret(client->authorization);
        client->authorization = NULL;
        client->logged_in = false;
    }
    json_decref(request);
    if (status != 0)
        return status;
    if (!reply.body)
        return expected && strstr(reply.refusal, expected) ? ETCD_EXPECTED_REFUSAL
                                                           : refused(client, reply.refusal, error);
    const char *cluster_id =
        json_string_value(json_object_get(json_object_get(reply.body, "header"), "cluster_id"));
    snprintf(client->cluster_id, sizeof client->cluster_id, "%s", cluster_id ? cluster_id : "");
    if (body)
        *body = reply.body;
    else
        json_decref(reply.body);
    return 0;
}

typedef struct {
    const char *name;
    double value;
} metric;

static http_verdict find_metric(const http_response *response, void *context,
                                char reason[HTTP_REASON_SIZE])
{
    metric *wanted = context;
    char start[80];
    size_t length = (size_t)snprintf(start, sizeof start, "\n%s ", wanted->name);
    const char *line = memmem(response->text, response->length, start, length);
    if (!line) {
        snprintf(reason, HTTP_REASON_SIZE, "it has no such metric");
        return HTTP_UNUSABLE;
    }
    /* Unlike strtod, Jansson reads a decimal point in every locale. */
    size_t rest = response->length - (size_t)(line + length - response->text);
    json_t *number =
        json_loadb(line + length, rest, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL);
    wanted->value = json_number_value(number);
    json_decref(number);
    return HTTP_ANSWERED;
}

double sleet_etcd_read_metric(etcd_client *client, const char *name)
{
    metric wanted = {name, 0};
    http_request get = {"GET", "/metrics", NULL, NULL, find_metric, &wanted};
    sleet_http_ask(&client->http, get, NULL);
    return wanted.value;
}
