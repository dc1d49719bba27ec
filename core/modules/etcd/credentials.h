/* The TLS files, the user and the password. */
#ifndef SLEET_ETCD_CREDENTIALS_H
#define SLEET_ETCD_CREDENTIALS_H

#include "registry/store.h"

enum { ETCD_PASSWORD_MAX = 1024 };

/* What is absent is NULL. The paths are full, so a later chdir does no harm. */
typedef struct {
    char *ca;
    char *cert;
    char *key;
    char *user;
    char password[ETCD_PASSWORD_MAX + sizeof "\r\n" + 1];
} etcd_credentials;

/* `credentials` must be zeroed before, and dropped afterwards even if this fails. */
int sleet_etcd_load_credentials(const sleet_store_settings *settings, bool tls,
                                etcd_credentials *credentials, sleet_error *error);
void sleet_etcd_drop_credentials(etcd_credentials *credentials);

#endif
