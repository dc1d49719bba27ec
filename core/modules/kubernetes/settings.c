/* From kubernetes://NAMESPACE/NAME and the options, or the pod's service account, to a client. */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>

#include "api.h"
#include "base/error.h"

#define SERVICE_ACCOUNT "/var/run/secrets/kubernetes.io/serviceaccount/"
#define LABEL_LETTERS "0123456789abcdefghijklmnopqrstuvwxyz-"

static bool skip(const char **text, const char *start)
{
    bool found = strncmp(*text, start, strlen(start)) == 0;
    *text += found ? strlen(start) : 0;
    return found;
}

/* A DNS label, as RFC 1123 has it. */
static bool read_label(const char **text, char label[KUBE_LABEL_MAX + 1])
{
    size_t length = strspn(*text, LABEL_LETTERS);
    if (length == 0 || length > KUBE_LABEL_MAX || **text == '-' || (*text)[length - 1] == '-')
        return false;
    memcpy(label, *text, length);
    *text += length;
    return true;
}

/* Neither the address nor the URL is ever quoted: a wrong one may hold a password. */
static int read_address(const char *text, kube_api *api, sleet_error *error)
{
    if (skip(&text, "kubernetes://") && read_label(&text, api->space) && skip(&text, "/") &&
        read_label(&text, api->name) && (!*text || strcmp(text, "/") == 0))
        return 0;
    return sleet_fail(error, SLEET_EINVAL,
                      "registry is not of the form kubernetes://NAMESPACE/NAME: each is 1 to 63 "
                      "lower-case letters, digits and inner hyphens. kubernetes_server names the "
                      "API server");
}

static bool is_loopback(const char *endpoint)
{
    char host[SLEET_ENDPOINT_SIZE];
    snprintf(host, sizeof host, "%.*s", (int)(strrchr(endpoint, ':') - endpoint), endpoint);
    struct in_addr address;
    return strcmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0 ||
           (inet_pton(AF_INET, host, &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

/* Returns what is wrong, or NULL. */
static const char *read_url(const char *text, kube_api *api)
{
    http_client *http = &api->http;
    http->tls = skip(&text, "https://");
    if (!http->tls && !skip(&text, "http://"))
        return "it must start with https://";
    if (strchr(text, '@'))
        return "it takes no user or password; use kubernetes_token_file";
    http->endpoint_count = 1;
    const char *fault = sleet_endpoint_read(&text, http->tls ? 443 : 80, http->endpoints->name);
    if (fault)
        return fault;
    if (!http->tls && !is_loopback(http->endpoints->name))
        return "http:// is only for a proxy on loopback";

    size_t length = strspn(text, LABEL_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ/._~");
    if (text[length] || length >= sizeof api->base)
        return "its path takes up to 200 letters, digits and any of /._~-";
    memcpy(api->base, text, length - (length && text[length - 1] == '/'));
    return NULL;
}

static int read_server(const char *url, kube_api *api, sleet_error *error)
{
    char pods[SLEET_ENDPOINT_SIZE + 16];
    if (!*url) {
        const char *host = secure_getenv("KUBERNETES_SERVICE_HOST");
        const char *port = secure_getenv("KUBERNETES_SERVICE_PORT");
        if (!host || !*host || !port)
            return sleet_fail(error, SLEET_EINVAL,
                              "this is no pod ($KUBERNETES_SERVICE_HOST and _PORT are not set): "
                              "give kubernetes_server, kubernetes_ca and kubernetes_token_file");
        snprintf(pods, sizeof pods, strchr(host, ':') ? "https://[%s]:%s" : "https://%s:%s", host,
                 port);
    }
    const char *fault = read_url(*url ? url : pods, api);
    if (!fault)
        return 0;
    return sleet_fail(error, SLEET_EINVAL, "%s is not of the form https://host[:port][/path]: %s",
                      *url ? "kubernetes_server" : "$KUBERNETES_SERVICE_HOST with its _PORT",
                      fault);
}

static int load_files(const sleet_store_settings *settings, kube_api *api, sleet_error *error)
{
    http_client *http = &api->http;
    const char *ca = sleet_store_setting(settings, "kubernetes_ca");
    const char *token = sleet_store_setting(settings, "kubernetes_token_file");
    if (!http->tls && *ca)
        return sleet_fail(error, SLEET_EINVAL, "kubernetes_ca needs an https:// server");
    /* The pod's token is never sent in the clear. */
    if (!*ca && http->tls)
        ca = SERVICE_ACCOUNT "ca.crt";
    bool is_pods = !*token && http->tls;
    int status = sleet_http_load_file(&http->guard, "kubernetes_ca", ca, false, &http->ca, error);
    if (status == 0)
        status = sleet_http_load_file(&http->guard, "kubernetes_token_file",
                                      is_pods ? SERVICE_ACCOUNT "token" : token, !is_pods,
                                      &api->token, error);
    if (status == 0 && api->token.path && !sleet_kube_find_token(&api->token, &token))
        return sleet_fail(error, SLEET_EINVAL,
                          "kubernetes_token_file must hold one token in ASCII, and nothing else: "
                          "no kubeconfig, no UTF-16");
    return status;
}

int sleet_kube_open_api(const sleet_store_settings *settings, kube_api *api, sleet_error *error)
{
    sleet_kube_start_clock(api);
    int status = read_address(settings->address, api, error);
    if (status == 0)
        status = read_server(sleet_store_setting(settings, "kubernetes_server"), api, error);
    if (status == 0)
        status = sleet_http_open(&api->http, "Kubernetes", settings, error);
    return status == 0 ? load_files(settings, api, error) : status;
}

void sleet_kube_close_api(kube_api *api)
{
    json_decref(api->seen);
    sleet_http_drop_file(&api->token);
    sleet_http_close(&api->http);
}
