#include "attempt.h"

#include <stdlib.h>
#include <strings.h>

#include "base/common.h"

/* Four times the longest page that a store asks for. */
enum { REPLY_MAX = 2 << 20 };

static size_t collect(char *bytes, size_t size, size_t count, void *context)
{
    http_attempt *attempt = context;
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

static size_t read_header(char *bytes, size_t size, size_t count, void *attempt)
{
    char line[64];
    size_t length = size * count;
    snprintf(line, sizeof line, "%.*s", (int)length, bytes);
    if (strncasecmp(line, "Date:", strlen("Date:")) == 0)
        ((http_attempt *)attempt)->date_s = curl_getdate(line + strlen("Date:"), NULL);
    return length;
}

/* An empty proxy overrides the environment's. HTTP/2 would send a second attempt down the first
 * one's dead connection. */
static bool set_connection(CURL *handle)
{
    return !curl_easy_setopt(handle, CURLOPT_PROXY, "") &&
           !curl_easy_setopt(handle, CURLOPT_FOLLOWLOCATION, 0L) &&
           !curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) &&
           !curl_easy_setopt(handle, CURLOPT_USERAGENT, "sleet/" SLEET_VERSION) &&
           !curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
}

#if LIBCURL_VERSION_NUM >= 0x074d00
/* The text takes the place of the path, where the TLS library can read from memory. */
static void set_text(CURL *handle, CURLoption option, const http_file *file)
{
    struct curl_blob blob = {file->text, file->length, CURL_BLOB_COPY};
    if (file->length)
        curl_easy_setopt(handle, option, &blob);
}
#endif

static bool set_tls(CURL *handle, const http_client *client)
{
    if (client->ca.path) {
        if (curl_easy_setopt(handle, CURLOPT_CAINFO, client->ca.path))
            return false;
        /* Trust that CA alone. A TLS library that refuses this has no such directory. */
        curl_easy_setopt(handle, CURLOPT_CAPATH, NULL);
    }
#if LIBCURL_VERSION_NUM >= 0x074d00
    set_text(handle, CURLOPT_CAINFO_BLOB, &client->ca);
    set_text(handle, CURLOPT_SSLCERT_BLOB, &client->certificate);
    set_text(handle, CURLOPT_SSLKEY_BLOB, &client->key);
#endif
#if LIBCURL_VERSION_NUM >= 0x075700
    curl_easy_setopt(handle, CURLOPT_CA_CACHE_TIMEOUT, 0L); /* or a day */
#endif
    return !curl_easy_setopt(handle, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2) &&
           !curl_easy_setopt(handle, CURLOPT_SSLCERT, client->certificate.path) &&
           !curl_easy_setopt(handle, CURLOPT_SSLKEY, client->key.path) &&
           /* Or the TLS library would ask for an encrypted key's pass phrase on the terminal. */
           !curl_easy_setopt(handle, CURLOPT_KEYPASSWD, "");
}

static bool set_url(CURL *handle, const http_client *client, unsigned endpoint, const char *path)
{
    char *url;
    if (asprintf(&url, "%s://%s%s", client->tls ? "https" : "http",
                 client->endpoints[endpoint].name, path) < 0)
        return false;
    CURLcode code = curl_easy_setopt(handle, CURLOPT_URL, url);
    free(url);
    return code == CURLE_OK;
}

bool sleet_http_send_attempt(http_attempt *attempt, http_client *client, const char *addresses,
                             const http_request *request)
{
    if (addresses && !(attempt->addresses = curl_slist_append(NULL, addresses)))
        return false;
    CURL *handle = attempt->handle = curl_easy_init();
    return handle && set_connection(handle) && sleet_http_list_sockets(client->pool, handle) &&
           (!client->tls || set_tls(handle, client)) &&
           set_url(handle, client, attempt->endpoint, request->path) &&
           !curl_easy_setopt(handle, CURLOPT_RESOLVE, attempt->addresses) &&
           !curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request->method) &&
           !curl_easy_setopt(handle, CURLOPT_HTTPHEADER, request->headers) &&
           (!request->body || !curl_easy_setopt(handle, CURLOPT_POSTFIELDS, request->body)) &&
           !curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, collect) &&
           !curl_easy_setopt(handle, CURLOPT_WRITEDATA, attempt) &&
           !curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, read_header) &&
           !curl_easy_setopt(handle, CURLOPT_HEADERDATA, attempt) &&
           !curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, attempt->failure) &&
           !curl_multi_add_handle(client->pool->multi, handle);
}

http_verdict sleet_http_judge_attempt(const http_attempt *attempt, CURLcode result,
                                      const http_request *request, int64_t *wait_ns,
                                      char reason[HTTP_REASON_SIZE])
{
    curl_off_t wait_s = 0;
    curl_easy_getinfo(attempt->handle, CURLINFO_RETRY_AFTER, &wait_s);
    *wait_ns = sleet_min(sleet_max(wait_s, 0), 60) * SLEET_SECOND_NS;
    if (result == CURLE_OK) {
        http_response response = {0, attempt->text ? attempt->text : "", attempt->length,
                                  attempt->date_s};
        curl_easy_getinfo(attempt->handle, CURLINFO_RESPONSE_CODE, &response.status);
        return request->judge(&response, request->context, reason);
    }
    const char *cause = *attempt->failure ? attempt->failure : curl_easy_strerror(result);
    snprintf(reason, HTTP_REASON_SIZE, "%.*s", HTTP_REASON_SIZE - 1,
             attempt->too_long ? "the reply is longer than 2 MiB" : cause);

    /* Under TLS 1.3, a refused client certificate shows only as an alert on the first read. */
    bool broke_off = result == CURLE_GOT_NOTHING || result == CURLE_PARTIAL_FILE ||
                     result == CURLE_SEND_ERROR || result == CURLE_RECV_ERROR;
    return broke_off && !strstr(cause, "alert") ? HTTP_TRY_AGAIN : HTTP_UNUSABLE;
}

void sleet_http_end_attempt(http_attempt *attempt, http_pool *pool)
{
    if (pool && attempt->handle) {
        curl_multi_remove_handle(pool->multi, attempt->handle);
        curl_easy_cleanup(attempt->handle);
    }
    curl_slist_free_all(attempt->addresses);
    free(attempt->text);
    *attempt = (http_attempt){0};
}
