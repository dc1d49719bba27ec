/* The configuration file and the token file. The functions that return int give CLI_OK, or report
 * and give CLI_USAGE. */
#ifndef SERVER_CONFIG_FILE_H
#define SERVER_CONFIG_FILE_H

#include <stdbool.h>
#include <stddef.h>

enum { CONFIG_FILE_MAX = 64 * 1024, CONFIG_PAIRS_MAX = 256 };

typedef struct {
    const char *name;
    const char *value; /* never empty */
    int line;
} config_pair;

/* All zeros is a file with no settings. */
typedef struct {
    const char *path;
    config_pair pairs[CONFIG_PAIRS_MAX];
    size_t count;
    char text[CONFIG_FILE_MAX + 2]; /* what the pairs point into */
} config_file;

int config_file_read(config_file *file, const char *path);

/* Makes the pairs from `text`, which it cuts up. */
int config_file_parse(config_file *file);

/* The last pair with this name, or NULL. */
const config_pair *config_file_find(const config_file *file, const char *name);

/* Dashes and underscores are alike. */
bool config_same_name(const char *first, const char *second);

int config_token_read(const char *path, char *token, size_t size);

#endif
