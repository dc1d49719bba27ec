/* A file of certificates, a key or a token, which may be replaced at any time, and may be out of
 * reach once the program has changed its root or its user. So it is read again for each request,
 * and its last text serves when that fails. */
#ifndef SLEET_HTTP_FILE_H
#define SLEET_HTTP_FILE_H

#include "modules/common/guard.h"

typedef struct {
    char *path; /* full, but with its links, through which Kubernetes replaces it; or NULL */
    bool is_regular;
    char *text; /* with a NUL after it */
    size_t length;
} http_file;

/* `file` must be zeroed before, and dropped afterwards. An empty path leaves it so. Messages name
 * the `option`; they quote the path unless it `may_be_secret`: the text, given by mistake. */
int sleet_http_load_file(sleet_guard *guard, const char *option, const char *path,
                         bool may_be_secret, http_file *file, sleet_error *error);

void sleet_http_reload_file(sleet_guard *guard, http_file *file);
void sleet_http_drop_file(http_file *file);

/* Wipes and frees a text, or NULL. */
void sleet_http_drop_secret(char *text);

#endif
