#include "api.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/common.h"
#include "base/error.h"

typedef struct {
    kube_api *api;
    const char *kind;
    int64_t asked_ms;
    long status;
    json_t *object; /* of that kind, or a Status */
} kube_reply;

static int64_t clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000 + now.tv_nsec / SLEET_MS_NS;
}

void sleet_kube_start_clock(kube_api *api)
{
    api->clock_offset_ms = clock_ms(CLOCK_REALTIME) - clock_ms(CLOCK_BOOTTIME);
}

int64_t sleet_kube_now_ms(const kube_api *api)
{
    return clock_ms(CLOCK_BOOTTIME) + api->clock_offset_ms;
}

/* The server's clock was within that second at some time between the request and now. */
static void follow_date(kube_api *api, int64_t date_s, int64_t asked_ms)
{
    int64_t least_ms = date_s * 1000 - clock_ms(CLOCK_BOOTTIME);
    int64_t most_ms = date_s * 1000 + 1000 - asked_ms;
    api->clock_offset_ms = sleet_min(sleet_max(api->clock_offset_ms, least_ms), most_ms);
}

const char *sleet_kube_text(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

static http_verdict judge(const http_response *response, void *context,
                          char reason[HTTP_REASON_SIZE])
{
    kube_reply *reply = context;
    json_t *object = json_loadb(response->text, response->length, 0, NULL);
    long status = response->status;
    bool is_genuine =
        strcmp(sleet_kube_text(object, "kind"), status / 100 == 2 ? reply->kind : "Status") == 0;
    bool will_pass = status == 429 || status >= 500;
    if (is_genuine && !will_pass) {
        if (response->date_s > 0)
            follow_date(reply->api, response->date_s, reply->asked_ms);
        reply->status = status;
        reply->object = object;
        return HTTP_ANSWERED;
    }

    /* A stranger's text is never quoted: it may echo the request, and so the token. */
    const char *hint = is_genuine ? sleet_kube_text(object, "message") : "not an answer of its API";
    if (status == 429)
        hint = "too many requests";
    else if (status / 100 == 3)
        hint = "a redirect, which is never followed";
    snprintf(reason, HTTP_REASON_SIZE, "HTTP status %ld: %s", status, hint);
    json_decref(object);
    return will_pass ? HTTP_TRY_AGAIN : HTTP_UNUSABLE;
}

static int read_refusal(const kube_api *api, const char *method, const kube_reply *reply,
                        sleet_error *error)
{
    const char *message = sleet_kube_text(reply->object, "message");
    const char *subject = sleet_kube_text(json_object_get(reply->object, "details"), "kind");
    if (reply->status == 409 || reply->status == 410)
        return sleet_fail(error, SLEET_EAGAIN, "a Lease has changed meanwhile");
    if (reply->status == 404 && strcmp(subject, "leases") == 0)
        return strcmp(method, "GET") == 0
                   ? KUBE_ABSENT
                   : sleet_fail(error, SLEET_EAGAIN, "a Lease was deleted meanwhile");
    if (reply->status == 401)
        message = "it does not accept the token of kubernetes_token_file, which may have expired";
    const char *denial = strstr(message, " cannot ");
    if (reply->status != 403 || !denial || !strstr(denial, "resource \"leases\""))
        return sleet_http_refused(&api->http, message, error);
    denial += strlen(" cannot ");
    return sleet_fail(error, SLEET_EIO,
                      "Kubernetes does not let this account %.*s leases. Bind it to this "
                      "Role: " KUBE_ROLE_FORMAT,
                      (int)strcspn(denial, " "), denial, api->space);
}

size_t sleet_kube_find_token(const http_file *file, const char **token)
{
    const char *start = file->text;
    start += strncmp(start, "\xef\xbb\xbf", 3) == 0 ? 3 : 0; /* a byte-order mark */
    *token = start += strspn(start, " \t\r\n");
    const char *end = start;
    while (*end > ' ' && *end < 0x7f)
        end++;
    bool is_all = end + strspn(end, " \t\r\n") == file->text + file->length;
    return is_all ? (size_t)(end - start) : 0;
}

/* The kubelet replaces a pod's token well before it expires. False if memory runs out. */
static bool authorize(kube_api *api, char **header)
{
    *header = NULL;
    if (!api->token.path)
        return true;
    sleet_http_reload_file(&api->http.guard, &api->token);
    const char *token;
    int length = (int)sleet_kube_find_token(&api->token, &token);
    if (asprintf(header, "Authorization: Bearer %.*s", length, token) < 0)
        *header = NULL;
    return *header != NULL;
}

int sleet_kube_call(kube_api *api, const char *method, const char *path, const json_t *body,
                    const char *kind, json_t **object, sleet_error *error)
{
    char *full_path;
    if (asprintf(&full_path, "%s%s", api->base, path) < 0)
        return sleet_fail(error, SLEET_EIO, "out of memory");
    struct curl_slist header = {0};
    kube_reply reply = {api, kind, .asked_ms = clock_ms(CLOCK_BOOTTIME)};
    http_request request = {method, full_path, NULL, api->token.path ? &header : NULL,
                            judge,  &reply};
    int status = authorize(api, &header.data)
                     ? sleet_http_ask_json(&api->http, request, body, error)
                     : sleet_fail(error, SLEET_EIO, "out of memory");
    sleet_http_drop_secret(header.data);
    free(full_path);

    if (status == 0 && reply.status / 100 != 2)
        status = read_refusal(api, method, &reply, error);
    if (status == 0)
        *object = reply.object;
    else
        json_decref(reply.object);
    return status;
}
