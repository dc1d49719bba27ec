/* What the stores that lie across a network have in common. */
#ifndef SLEET_REMOTE_H
#define SLEET_REMOTE_H

#include <sleet.h>

#include <stdbool.h>

typedef struct {
    int64_t allowed_ns;  /* for all the requests of one operation */
    int64_t patience_ns; /* for a silent request, before another is sent beside it */
} sleet_call_time;

sleet_call_time sleet_time_for_call(int64_t window_ns, bool holding);

/* A random positive number. */
int sleet_draw_nonce(int64_t *nonce, sleet_error *error);

/* Fills `obstacle` with a machine ID that cannot be had, and says why: it is damaged (SLEET_EIO),
 * or held, reserved, or free with too high a mark (SLEET_EBUSY). */
int sleet_refuse_node(const char *store_name, const sleet_node *node, sleet_node *obstacle,
                      sleet_error *error);

#endif
