#include "client.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

/* A token can go stale between the login and its first use, when users or roles change. */
enum { LOGINS_MAX = 3 };

static void drop_secret(char *text)
{
    if (text)
        explicit_bzero(text, strlen(text));
    free(text);
}

static void log_out(etcd_client *client)
{
    drop_secret(client->authorization);
    client->authorization = NULL;
    client->logged_in = false;
}

void sleet_etcd_close_client(etcd_client *client)
{
    log_out(client);
    sleet_etcd_close_cluster(&client->cluster);
}

static int post(etcd_client *client, const char *path, const json_t *request, etcd_reply *reply,
                sleet_error *error)
{
    struct curl_slist authorization = {client->authorization, NULL};
    /* A member without a leader then says so at once, where it would let the request time out. */
    struct curl_slist leader = {"Grpc-Metadata-Hasleader: true",
                                client->authorization ? &authorization : NULL};
    struct curl_slist no_expect = {"Expect:", &leader};
    struct curl_slist headers = {"Content-Type: application/json", &no_expect};

    /* Into a buffer of our own: the program may have given Jansson another allocator. */
    size_t length = request ? json_dumpb(request, NULL, 0, JSON_COMPACT) : 0;
    char *body = length ? calloc(length + 1, 1) : NULL;
    int status =
        body && json_dumpb(request, body, length, JSON_COMPACT) == length
            ? sleet_etcd_ask(&client->cluster, &(etcd_request){path, body, &headers}, reply, error)
            : sleet_fail(error, SLEET_EIO, "out of memory");
    drop_secret(body);
    return status;
}

static int refused(const etcd_client *client, const char *reason, sleet_error *error)
{
    const etcd_cluster *cluster = &client->cluster;
    if (strstr(reason, "user name is empty"))
        reason = "it asks for a user: set etcd_user, and etcd_password_file or "
                 "$SLEET_ETCD_PASSWORD";
    else if (strstr(reason, "authentication failed"))
        reason = "wrong user or password";
    else if (strstr(reason, "permission denied"))
        reason = "permission denied: the user needs a role that may read and write the prefix";
    else if (strstr(reason, "too many operations"))
        reason = "its --max-txn-ops is too low for this many machines";
    return sleet_fail(error, SLEET_EIO, "etcd at %.80s: %s",
                      cluster->address.endpoints[cluster->current], reason);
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
    const etcd_credentials *credentials = &client->cluster.credentials;
    if (client->logged_in || !credentials->user)
        return 0;
    json_t *request =
        json_pack("{s:s,s:s}", "name", credentials->user, "password", credentials->password);
    etcd_reply reply = {0};
    int status = post(client, "auth/authenticate", request, &reply, error);
    json_decref(request);

    /* A user may be set before etcd asks for one, so that a fleet can switch over while it runs. */
    if (status == 0 && reply.body)
        status = keep_token(client, reply.body, error);
    else if (status == 0 && !strstr(reply.reason, "authentication is not enabled"))
        status = refused(client, reply.reason, error);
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
        if (status != 0 || !client->logged_in || !wants_login(reply.reason))
            break;
        log_out(client);
    }
    json_decref(request);
    if (status != 0)
        return status;
    if (!reply.body)
        return expected && strstr(reply.reason, expected) ? ETCD_EXPECTED_REFUSAL
                                                          : refused(client, reply.reason, error);
    if (body)
        *body = reply.body;
    else
        json_decref(reply.body);
    return 0;
}
