/* From etcd://host:port[,host:port...]/prefix and the options to a client. */
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "client.h"

#define NAME_LETTERS "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ._-"

/* These return what is wrong, or NULL. None quotes the address: a wrong one may hold a password. */

/* Two spellings of one prefix would be two registries, so only a last slash is forgiven. */
static const char *read_prefix(const char *text, char *prefix)
{
    size_t length = strlen(text);
    if (length > 0 && text[length - 1] == '/')
        length--;
    if (length == 0)
        return "it needs a prefix, such as /sleet";
    if (length > ETCD_PREFIX_MAX)
        return "the prefix is longer than 200 bytes";
    if (text[strspn(text, NAME_LETTERS "/")] || strstr(text, "//"))
        return "the prefix takes letters, digits, '.', '_', '-' and single slashes";
    memcpy(prefix, text, length);
    prefix[length] = '\0';
    return NULL;
}

static const char *read_address(const char *text, http_client *http, char *prefix)
{
    http->tls = strncmp(text, "etcds://", strlen("etcds://")) == 0;
    if (!http->tls && strncmp(text, "etcd://", strlen("etcd://")) != 0)
        return "it must start with etcd:// or etcds://";
    if (strchr(text, '@'))
        return "it takes no user or password; use etcd_user and etcd_password_file";

    text = strchr(text, '/') + 1;
    do {
        text++;
        if (http->endpoint_count == HTTP_ENDPOINTS_MAX)
            return "it has more than 16 endpoints";
        const char *fault =
            sleet_endpoint_read(&text, 0, http->endpoints[http->endpoint_count++].name);
        if (fault)
            return fault;
    } while (*text == ',');
    return read_prefix(text, prefix);
}

static int load_tls(const sleet_store_settings *settings, http_client *http, sleet_error *error)
{
    const char *ca = sleet_store_setting(settings, "etcd_ca");
    const char *certificate = sleet_store_setting(settings, "etcd_cert");
    const char *key = sleet_store_setting(settings, "etcd_key");
    if (!http->tls && (*ca || *certificate || *key))
        return sleet_fail(error, SLEET_EINVAL,
                          "etcd_ca, etcd_cert and etcd_key need TLS: start the registry's address "
                          "with etcds://");
    if (*key && !*certificate)
        return sleet_fail(error, SLEET_EINVAL, "etcd_key needs etcd_cert");
    int status = sleet_http_load_file(&http->guard, "etcd_ca", ca, false, &http->ca, error);
    if (status == 0)
        status = sleet_http_load_file(&http->guard, "etcd_cert", certificate, false,
                                      &http->certificate, error);
    if (status == 0)
        status = sleet_http_load_file(&http->guard, "etcd_key", key, false, &http->key, error);
    return status;
}

static int read_password(etcd_client *client, const char *path, sleet_error *error)
{
    http_file file = {0};
    int status =
        sleet_http_load_file(&client->http.guard, "etcd_password_file", path, true, &file, error);
    if (file.text && strlen(file.text) != file.length)
        status =
            sleet_fail(error, SLEET_EINVAL, "etcd_password_file holds a NUL byte, as UTF-16 does");
    char *password = client->password;
    snprintf(password, sizeof client->password, "%s", file.text ? file.text : "");
    sleet_http_drop_file(&file);
    size_t length = strlen(password);
    if (length > 0 && password[length - 1] == '\n')
        password[--length] = '\0';
    if (length > 0 && password[length - 1] == '\r')
        password[--length] = '\0';
    return status;
}

static bool is_utf8(const char *text)
{
    json_t *string = json_string(text);
    bool valid = string != NULL;
    json_decref(string);
    return valid;
}

static int load_user(const sleet_store_settings *settings, etcd_client *client, sleet_error *error)
{
    const char *file = sleet_store_setting(settings, "etcd_password_file");
    if (!*sleet_store_setting(settings, "etcd_user"))
        return *file ? sleet_fail(error, SLEET_EINVAL, "etcd_password_file needs etcd_user") : 0;

    const char *variable = secure_getenv("SLEET_ETCD_PASSWORD");
    if (!*file && variable)
        snprintf(client->password, sizeof client->password, "%s", variable);
    int status = *file ? read_password(client, file, error) : 0;
    if (status != 0)
        return status;

    if (!*client->password)
        return sleet_fail(error, SLEET_EINVAL,
                          "etcd_user needs a password, in etcd_password_file or "
                          "$SLEET_ETCD_PASSWORD");
    if (strlen(client->password) > ETCD_PASSWORD_MAX)
        return sleet_fail(error, SLEET_EINVAL, "the etcd password is longer than %d bytes",
                          ETCD_PASSWORD_MAX);
    if (!is_utf8(sleet_store_setting(settings, "etcd_user")) || !is_utf8(client->password))
        return sleet_fail(error, SLEET_EINVAL, "the etcd user and password must be UTF-8");
    client->user = strdup(sleet_store_setting(settings, "etcd_user"));
    return client->user ? 0 : sleet_fail(error, SLEET_EIO, "out of memory");
}

int sleet_etcd_open_client(const sleet_store_settings *settings, etcd_client *client,
                           sleet_error *error)
{
    const char *fault = read_address(settings->address, &client->http, client->prefix);
    if (fault)
        return sleet_fail(
            error, SLEET_EINVAL,
            "registry is not of the form etcd://host:port[,host:port...]/prefix: %s%s", fault,
            strstr(fault, "a port") ? " (etcd's usual one is 2379)" : "");
    int status = sleet_http_open(&client->http, "etcd", settings, error);
    if (status == 0)
        status = load_tls(settings, &client->http, error);
    return status != 0 ? status : load_user(settings, client, error);
}

void sleet_etcd_close_client(etcd_client *client)
{
    sleet_http_drop_secret(client->authorization);
    explicit_bzero(client->password, sizeof client->password);
    free(client->user);
    sleet_http_close(&client->http);
}
