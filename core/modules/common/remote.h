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

/* The marks that a private claim may have written itself. Any other is a clone's, which has the
 * same lease or nonce. A try that the store refused does not count: the clone may have tried the
 * same mark. */
typedef struct {
    int64_t confirmed_ms;
    int64_t lowest_unheard_ms; /* 0 unless a try since has gone unheard */
    int64_t highest_unheard_ms;
} sleet_own_marks;

void sleet_own_marks_note(sleet_own_marks *own, int64_t mark_ms, bool confirmed, bool unheard);
bool sleet_own_marks_include(const sleet_own_marks *own, int64_t mark_ms);

/* A random positive number. */
int sleet_draw_nonce(int64_t *nonce, sleet_error *error);

/* Fills `obstacle` with a machine ID that cannot be had, and says why: it is damaged (SLEET_EIO),
 * or held, reserved, or free with too high a mark (SLEET_EBUSY). */
int sleet_refuse_node(const char *store_name, const sleet_node *node, sleet_node *obstacle,
                      sleet_error *error);

#endif
