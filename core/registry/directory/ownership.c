#include "registry/directory/ownership.h"

#include "base/system_clock.h"

void sleet_ownership_number(sleet_ownership *own, sleet_copy *record)
{
    record->serial = 0;
    if (!record->node.since_ms) /* it names no holder */
        return;
    if (own->tries == 0) /* the clock's low digits differ between clones */
        own->first_serial = (uint16_t)((uint64_t)sleet_boot_ns() % UINT16_MAX);
    own->since_ms = record->node.since_ms;
    record->serial = (uint16_t)(own->first_serial + own->tries++);
}

void sleet_ownership_confirm(sleet_ownership *own)
{
    memcpy(own->confirmed[0], own->tried, SLEET_COPY_SIZE);
    memcpy(own->confirmed[1], own->tried, SLEET_COPY_SIZE);
    own->tries = 0;
}

static bool is_own_write(const sleet_ownership *own, int index, const unsigned char *copy,
                         const sleet_copy *record)
{
    return memcmp(copy, own->confirmed[index], SLEET_COPY_SIZE) == 0 ||
           memcmp(copy, own->tried, SLEET_COPY_SIZE) == 0 ||
           (record->node.since_ms == own->since_ms &&
            (uint16_t)(record->serial - own->first_serial) < own->tries);
}

bool sleet_ownership_is_lost(const sleet_ownership *own,
                             const unsigned char file[SLEET_RECORD_FILE_SIZE], sleet_node *rival)
{
    int64_t nonce = sleet_note_decode(file).nonce;
    int intact = 0;
    for (int index = 0; index < 2; index++) {
        const unsigned char *copy = file + (size_t)index * SLEET_COPY_DISTANCE;
        sleet_copy record;
        if (!sleet_record_decode_copy(file, SLEET_RECORD_FILE_SIZE, index, &record))
            continue;
        if (SLEET_MUTATED(trusting_locks))
            return false;
        intact++;
        *rival = record.node;
        if (own->nonce ? !record.shared : !is_own_write(own, index, copy, &record))
            return true;
    }
    /* A file that was cut short has lost its note too. It is mended first, or nobody could claim.
     */
    return own->nonce && nonce != own->nonce && (nonce || intact == 2);
}
