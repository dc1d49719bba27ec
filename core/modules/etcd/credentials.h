/* The TLS files, the user and the password. */
#ifndef SLEET_ETCD_CREDENTIALS_H
#define SLEET_ETCD_CREDENTIALS_H

#include "modules/http/client.h"

enum { ETCD_PASSWORD_MAX = 1024 };

typedef struct {
    char *user; /* or NULL */
    char password[ETCD_PASSWORD_MAX + sizeof "\r\n" + 1];
} etcd_credentials;

/* The TLS files go to the client. `credentials` must be zeroed before, and dropped afterwards even
 * if this fails. */
int sleet_etcd_load_credentials(const sleet_store_settings *settings, http_client *http,
                                etcd_credentials *credentials, sleet_error *error);
void sleet_etcd_drop_credentials(etcd_credentials *credentials);

#endif
