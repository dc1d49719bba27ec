#include "address.h"

#include "base/error.h"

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

int sleet_etcd_parse_address(const char *text, http_client *http, char prefix[ETCD_PREFIX_MAX + 1],
                             sleet_error *error)
{
    const char *fault = read_address(text, http, prefix);
    if (fault)
        return sleet_fail(
            error, SLEET_EINVAL,
            "registry is not of the form etcd://host:port[,host:port...]/prefix: %s%s", fault,
            strstr(fault, "a port") ? " (etcd's usual one is 2379)" : "");
    return 0;
}
