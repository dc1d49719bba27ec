/* A registry's charter: which layout it serves, and from when. Generators with different layouts
 * would collide, so a registry admits one at a time. docs/registry.md has the format. */
#ifndef SLEET_CHARTER_H
#define SLEET_CHARTER_H

#include "ids/layout.h"
#include "registry/store.h"

enum { SLEET_ERAS_MAX = 16 };

typedef struct {
    char layout_key[SLEET_LAYOUT_KEY_SIZE];
    int64_t from_ms; /* 0 for the first; each era ends where the next begins */
} sleet_era;

typedef struct {
    sleet_era eras[SLEET_ERAS_MAX];
    int count; /* 0 in a new registry */
    /* If not 0, the last era ends the one before it but admits nobody yet. Each try at a migration
     * has its own number, so that one cannot confirm another's. */
    int64_t pending;
} sleet_charter;

/* Takes only what sleet_charter_write writes, or "". */
int sleet_charter_read(const char *text, sleet_charter *charter, sleet_error *error);
void sleet_charter_write(const sleet_charter *charter, char text[SLEET_CHARTER_SIZE]);

/* The era of a layout, or -1. */
int sleet_charter_find(const sleet_charter *charter, const char *layout_key);

#endif
