/* Calls to etcd's JSON API, logged in where there is a user. */
#ifndef SLEET_ETCD_CLIENT_H
#define SLEET_ETCD_CLIENT_H

#include "format.h"
#include "modules/http/client.h"

enum { ETCD_PASSWORD_MAX = 1024 };

/* Not an error code: etcd gave the refusal that the caller had reckoned with. */
enum { ETCD_EXPECTED_REFUSAL = 1 };

typedef struct {
    http_client http;
    char prefix[ETCD_PREFIX_MAX + 1]; /* it starts with a slash, and does not end with one */
    char *user;                       /* or NULL */
    char password[ETCD_PASSWORD_MAX + sizeof "\r\n" + 1];
    char cluster_id[24]; /* as the last answer gave it */
    bool logged_in;
    char *authorization; /* the header with the token; NULL while etcd asks for none */
} etcd_client;

/* `client` must be zeroed before, and closed afterwards even if this fails. */
int sleet_etcd_open_client(const sleet_store_settings *settings, etcd_client *client,
                           sleet_error *error);
void sleet_etcd_close_client(etcd_client *client);

/* Posts `request`, and releases it; NULL stands for a lack of memory. `expected` is a part of a
 * refusal's text, or NULL. On 0 the caller releases `*body`, unless it passed no `body`. */
int sleet_etcd_call(etcd_client *client, const char *path, json_t *request, const char *expected,
                    json_t **body, sleet_error *error);

/* A gauge from etcd's /metrics, or 0 if that does not tell. */
double sleet_etcd_read_metric(etcd_client *client, const char *name);

#endif
