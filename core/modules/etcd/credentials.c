#include "credentials.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"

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

static int read_password(sleet_guard *guard, const char *path, etcd_credentials *credentials,
                         sleet_error *error)
{
    http_file file = {0};
    int status = sleet_http_load_file(guard, "etcd_password_file", path, true, &file, error);
    if (file.text && strlen(file.text) != file.length)
        status =
            sleet_fail(error, SLEET_EINVAL, "etcd_password_file holds a NUL byte, as UTF-16 does");
    char *password = credentials->password;
    snprintf(password, sizeof credentials->password, "%s", file.text ? file.text : "");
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

static int load_user(const sleet_store_settings *settings, sleet_guard *guard,
                     etcd_credentials *credentials, sleet_error *error)
{
    const char *file = sleet_store_setting(settings, "etcd_password_file");
    if (!*sleet_store_setting(settings, "etcd_user"))
        return *file ? sleet_fail(error, SLEET_EINVAL, "etcd_password_file needs etcd_user") : 0;

    const char *variable = secure_getenv("SLEET_ETCD_PASSWORD");
    if (!*file && variable)
        snprintf(credentials->password, sizeof credentials->password, "%s", variable);
    int status = *file ? read_password(guard, file, credentials, error) : 0;
    if (status != 0)
        return status;

    if (!*credentials->password)
        return sleet_fail(error, SLEET_EINVAL,
                          "etcd_user needs a password, in etcd_password_file or "
                          "$SLEET_ETCD_PASSWORD");
    if (strlen(credentials->password) > ETCD_PASSWORD_MAX)
        return sleet_fail(error, SLEET_EINVAL, "the etcd password is longer than %d bytes",
                          ETCD_PASSWORD_MAX);
    if (!is_utf8(sleet_store_setting(settings, "etcd_user")) || !is_utf8(credentials->password))
        return sleet_fail(error, SLEET_EINVAL, "the etcd user and password must be UTF-8");
    credentials->user = strdup(sleet_store_setting(settings, "etcd_user"));
    return credentials->user ? 0 : sleet_fail(error, SLEET_EIO, "out of memory");
}

int sleet_etcd_load_credentials(const sleet_store_settings *settings, http_client *http,
                                etcd_credentials *credentials, sleet_error *error)
{
    int status = load_tls(settings, http, error);
    return status != 0 ? status : load_user(settings, &http->guard, credentials, error);
}

void sleet_etcd_drop_credentials(etcd_credentials *credentials)
{
    free(credentials->user);
    explicit_bzero(credentials, sizeof *credentials);
}
