#include "attempt.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

/* Four times the longest page of keys that we ask for. */
enum { REPLY_MAX = 2 << 20 };

static size_t collect(char *bytes, size_t size, size_t count, void *context)
{
    etcd_attempt *attempt = context;
    size_t length = size * count;
    attempt->too_long = length > REPLY_MAX - attempt->length;
    if (attempt->too_long || length == 0)
        return 0;
    if (length > attempt->room - attempt->length) {
        size_t room = 2 * (attempt->length + length);
        char *grown = realloc(attempt->text, room);
        if (!grown)
            return 0;
        attempt->text = grown;
        attempt->room = room;
    }
    memcpy(attempt->text + attempt->length, bytes, length);
    attempt->length += length;
    return length;
}

/* A program that the caller executes must not inherit an authenticated connection. */
static curl_socket_t open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *peer)
{
    (void)context, (void)purpose;
    return socket(peer->family, peer->socktype | SOCK_CLOEXEC, peer->protocol);
}

static bool set_connection(CURL *handle)
{
#if LIBCURL_VERSION_NUM >= 0x075700
    /* Without it, ending an attempt waits for a name lookup that hangs. */
    curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L);
#endif
    /* An empty proxy overrides the environment's. HTTP/2 would send a second attempt down the
     * first one's dead connection. */
    return !curl_easy_setopt(handle, CURLOPT_PROXY, "") &&
           !curl_easy_setopt(handle, CURLOPT_FOLLOWLOCATION, 0L) &&
           !curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) &&
           !curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L) &&
           !curl_easy_setopt(handle, CURLOPT_OPENSOCKETFUNCTION, open_socket);
}

static bool set_tls(CURL *handle, const etcd_credentials *credentials)
{
    if (credentials->ca) {
        if (curl_easy_setopt(handle, CURLOPT_CAINFO, credentials->ca))
            return false;
        /* Trust that CA alone. A TLS library that refuses this has no such directory. */
        curl_easy_setopt(handle, CURLOPT_CAPATH, NULL);
    }
    return !curl_easy_setopt(handle, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2) &&
           !curl_easy_setopt(handle, CURLOPT_SSLCERT, credentials->cert) &&
           !curl_easy_setopt(handle, CURLOPT_SSLKEY, credentials->key) &&
           /* Or the TLS library would ask for an encrypted key's pass phrase on the terminal. */
           !curl_easy_setopt(handle, CURLOPT_KEYPASSWD, "");
}

bool sleet_etcd_start_attempt(etcd_attempt *attempt, CURLM *pool, const etcd_address *address,
                              unsigned endpoint, const etcd_credentials *credentials,
                              const etcd_request *request)
{
    char url[sizeof *address->endpoints + 64];
    snprintf(url, sizeof url, "%s://%s/v3/%s", address->tls ? "https" : "http",
             address->endpoints[endpoint], request->path);

    CURL *handle = curl_easy_init();
    *attempt = (etcd_attempt){.handle = handle, .endpoint = endpoint};
    return handle && set_connection(handle) && (!address->tls || set_tls(handle, credentials)) &&
           !curl_easy_setopt(handle, CURLOPT_URL, url) &&
           !curl_easy_setopt(handle, CURLOPT_HTTPHEADER, request->headers) &&
           !curl_easy_setopt(handle, CURLOPT_POSTFIELDS, request->body) &&
           !curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, collect) &&
           !curl_easy_setopt(handle, CURLOPT_WRITEDATA, attempt) &&
           !curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, attempt->failure) &&
           !curl_multi_add_handle(pool, handle);
}

etcd_verdict sleet_etcd_judge_attempt(const etcd_attempt *attempt, CURLcode result,
                                      etcd_reply *reply)
{
    if (result == CURLE_OK) {
        long status = 0;
        curl_easy_getinfo(attempt->handle, CURLINFO_RESPONSE_CODE, &status);
        return sleet_etcd_judge_reply(status, attempt->text, attempt->length, reply);
    }
    const char *reason = *attempt->failure ? attempt->failure : curl_easy_strerror(result);
    *reply = (etcd_reply){0};
    snprintf(reply->reason, sizeof reply->reason, "%.*s", (int)sizeof reply->reason - 1,
             attempt->too_long ? "the reply is longer than 2 MiB" : reason);

    /* Under TLS 1.3, a refused client certificate shows only as an alert on the first read. */
    bool broke_off = result == CURLE_GOT_NOTHING || result == CURLE_PARTIAL_FILE ||
                     result == CURLE_SEND_ERROR || result == CURLE_RECV_ERROR;
    return broke_off && !strstr(reason, "alert") ? ETCD_TRY_AGAIN : ETCD_UNUSABLE;
}

void sleet_etcd_end_attempt(etcd_attempt *attempt, CURLM *pool)
{
    if (!attempt->handle)
        return;
    curl_multi_remove_handle(pool, attempt->handle);
    curl_easy_cleanup(attempt->handle);
    free(attempt->text);
    *attempt = (etcd_attempt){0};
}
