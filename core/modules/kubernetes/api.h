/* Requests to the Kubernetes API server. */
#ifndef SLEET_KUBE_API_H
#define SLEET_KUBE_API_H

#include "modules/http/client.h"

enum { KUBE_LABEL_MAX = 63 };

/* Not an error code: the Lease that was asked for does not exist. */
enum { KUBE_ABSENT = 1 };

typedef struct {
    http_client http;
    char space[KUBE_LABEL_MAX + 1]; /* the namespace */
    char name[KUBE_LABEL_MAX + 1];  /* the registry's */
    char base[201];                 /* the path of the server's URL, with no last slash */
    http_file token;
    int64_t clock_offset_ms; /* the server's clock less our boot time */
    json_t *seen;            /* each Lease that was fetched or put, by name, for the next put */
} kube_api;

/* `api` must be zeroed before, and closed afterwards even if this fails. */
int sleet_kube_open_api(const sleet_store_settings *settings, kube_api *api, sleet_error *error);
void sleet_kube_close_api(kube_api *api);

/* The token's text in its file, less the white space around it. 0 if that holds no token. */
size_t sleet_kube_find_token(const http_file *file, const char **token);

/* Sends `body`, or none, to the API's `path`. On 0 the caller releases `*object`, which is of this
 * `kind`. SLEET_EAGAIN for a conflict, which a first copy of the same request may have caused, and
 * for a list whose continuation has expired. */
int sleet_kube_call(kube_api *api, const char *method, const char *path, const json_t *body,
                    const char *kind, json_t **object, sleet_error *error);

/* An object's member, or "" unless that is a string. */
const char *sleet_kube_text(const json_t *object, const char *name);

/* Unix time by the server's clock, to within a second, and exact if our own agrees with it. Leases
 * begin and end by it, so that a host with a wrong clock neither loses nor steals them. */
int64_t sleet_kube_now_ms(const kube_api *api);
void sleet_kube_start_clock(kube_api *api);

/* The command that makes the Role, given the namespace. */
#define KUBE_ROLE_FORMAT \
    "kubectl -n %s create role sleet --resource=leases --verb=get,list,create,update"

#endif
