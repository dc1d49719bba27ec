/* A registry's layout history: which layout it serves, and from when. Generators with different
 * layouts would collide, so a registry admits one at a time. docs/internals/formats.md has the
 * format. */
#ifndef SLEET_LAYOUT_HISTORY_H
#define SLEET_LAYOUT_HISTORY_H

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
} sleet_layout_history;

/* Takes only what sleet_layout_history_write writes, or "". */
int sleet_layout_history_read(const char *text, sleet_layout_history *history, sleet_error *error);
void sleet_layout_history_write(const sleet_layout_history *history,
                                char text[SLEET_LAYOUT_HISTORY_SIZE]);

/* The era of a layout, or -1. */
int sleet_layout_history_find(const sleet_layout_history *history, const char *layout_key);

#endif
