/* Whether a record is still this holder's.
 *
 * Some file systems grant a lock to everyone, and a cloned process shares its original's. So a lock
 * proves nothing, and a holder reads its record before each write. */
#ifndef SLEET_OWNERSHIP_H
#define SLEET_OWNERSHIP_H

#include "registry/directory/record.h"

typedef struct {
    int64_t nonce; /* of a shared claim that others may join. If it is not 0, it alone counts */
    unsigned char confirmed[2][SLEET_COPY_SIZE]; /* the copies as found, or as last synced */
    /* Any write that was tried since may be on the disk. Their serial numbers are consecutive. */
    unsigned char tried[SLEET_COPY_SIZE];
    uint16_t first_serial;
    unsigned tries;
    int64_t since_ms;
} sleet_ownership;

/* Gives a record the serial number of the next try. Two clones that write one mark get different
 * numbers, and so notice each other. */
void sleet_ownership_number(sleet_ownership *own, sleet_copy *record);

/* Both copies durably hold what was tried last. */
void sleet_ownership_confirm(sleet_ownership *own);

/* True, with `rival` filled, if the file shows another's write. A torn copy shows nothing. */
bool sleet_ownership_is_lost(const sleet_ownership *own,
                             const unsigned char file[SLEET_RECORD_FILE_SIZE], sleet_node *rival);

#endif
