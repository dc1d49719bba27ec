#include "credentials.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

/* Links are left unresolved: that is how Kubernetes swaps in a renewed certificate. */
static int keep_path(const char *action, const char *path, char **kept, sleet_error *error)
{
    if (!*path)
        return 0;
    if (strstr(path, "-----BEGIN"))
        return sleet_fail(error, SLEET_EINVAL, "cannot %s: give a file's path, not its text",
                          action);
    if (eaccess(path, R_OK) != 0)
        return sleet_fail_errno(error, action, path);
    char *directory = *path == '/' ? strdup("") : getcwd(NULL, 0);
    if (!directory || asprintf(kept, "%s%s%s", directory, *directory ? "/" : "", path) < 0)
        *kept = NULL;
    free(directory);
    return *kept ? 0 : sleet_fail_errno(error, action, path);
}

static int load_tls(const sleet_store_settings *settings, bool tls, etcd_credentials *credentials,
                    sleet_error *error)
{
    if (!tls &&
        (*sleet_store_setting(settings, "etcd_ca") || *sleet_store_setting(settings, "etcd_cert") ||
         *sleet_store_setting(settings, "etcd_key")))
        return sleet_fail(error, SLEET_EINVAL,
                          "etcd_ca, etcd_cert and etcd_key need TLS: start the registry's address "
                          "with etcds://");
    if (*sleet_store_setting(settings, "etcd_key") && !*sleet_store_setting(settings, "etcd_cert"))
        return sleet_fail(error, SLEET_EINVAL, "etcd_key needs etcd_cert");
    int status = keep_path("read etcd_ca", sleet_store_setting(settings, "etcd_ca"),
                           &credentials->ca, error);
    if (status == 0)
        status = keep_path("read etcd_cert", sleet_store_setting(settings, "etcd_cert"),
                           &credentials->cert, error);
    if (status == 0)
        status = keep_path("read etcd_key", sleet_store_setting(settings, "etcd_key"),
                           &credentials->key, error);
    return status;
}

/* The path is not quoted: it may be the password itself, given by mistake. */
static int read_password(const char *path, etcd_credentials *credentials, sleet_error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return sleet_fail_errno(error, "open", "etcd_password_file");
    setvbuf(file, NULL, _IONBF, 0); /* no second copy in a buffer */
    char *password = credentials->password;
    size_t length = fread(password, 1, sizeof credentials->password - 1, file);
    int status = ferror(file) ? sleet_fail_errno(error, "read", "etcd_password_file") : 0;
    fclose(file);
    if (strlen(password) != length)
        return sleet_fail(error, SLEET_EINVAL, "etcd_password_file holds a NUL byte");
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

static int load_user(const sleet_store_settings *settings, etcd_credentials *credentials,
                     sleet_error *error)
{
    const char *file = sleet_store_setting(settings, "etcd_password_file");
    if (!*sleet_store_setting(settings, "etcd_user"))
        return *file ? sleet_fail(error, SLEET_EINVAL, "etcd_password_file needs etcd_user") : 0;

    const char *variable = secure_getenv("SLEET_ETCD_PASSWORD");
    if (!*file && variable)
        snprintf(credentials->password, sizeof credentials->password, "%s", variable);
    int status = *file ? read_password(file, credentials, error) : 0;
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

int sleet_etcd_load_credentials(const sleet_store_settings *settings, bool tls,
                                etcd_credentials *credentials, sleet_error *error)
{
    int status = load_tls(settings, tls, credentials, error);
    return status != 0 ? status : load_user(settings, credentials, error);
}

void sleet_etcd_drop_credentials(etcd_credentials *credentials)
{
    free(credentials->ca);
    free(credentials->cert);
    free(credentials->key);
    free(credentials->user);
    explicit_bzero(credentials, sizeof *credentials);
}
