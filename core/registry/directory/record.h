/* The bytes of a machine ID's file in a directory registry. docs/internals/formats.md has the
 * format.
 *
 * The file holds the record twice, in different disk blocks. A mark counts only once both copies
 * have it, so either copy alone is enough: a write that tears one, or decay, loses nothing. */
#ifndef SLEET_RECORD_H
#define SLEET_RECORD_H

#include "ids/layout.h"

enum {
    SLEET_COPY_SIZE = 256,
    SLEET_COPY_DISTANCE = 4096,
    SLEET_RECORD_FILE_SIZE = SLEET_COPY_DISTANCE + SLEET_COPY_SIZE,
    SLEET_NOTE_OFFSET = 512,
    SLEET_NOTE_SIZE = 256
};

typedef struct {
    sleet_node node; /* its state is FREE or RESERVED: only the file's lock tells HELD */
    char layout_key[SLEET_LAYOUT_KEY_SIZE];
    /* Written under a shared claim. Writers that know of no note clear this, and so void it. */
    bool shared;
    uint16_t serial; /* keeps holders' writes from repeating the same bytes */
} sleet_copy;

/* Between the copies: the shared claim that was made last. It counts only if they say `shared`. */
typedef struct {
    int64_t nonce; /* 0 for none */
    char share[sizeof((sleet_node *)0)->share];
} sleet_note;

void sleet_record_encode(const sleet_copy *record, unsigned char copy[SLEET_COPY_SIZE]);

/* Gives the intact copy with the higher mark, and the index (0 or 1) of the one to overwrite first:
 * the other must stay intact meanwhile. Returns NULL, or what is wrong with the file. */
const char *sleet_record_decode(const unsigned char *file, size_t size, sleet_copy *record,
                                int *first_to_write);

/* One copy of a file that may be cut short. False unless it is intact, and of this version. */
bool sleet_record_decode_copy(const unsigned char *file, size_t size, int index,
                              sleet_copy *record);

/* With no nonce, it is all zeros. */
void sleet_note_encode(const sleet_note *note, unsigned char bytes[SLEET_NOTE_SIZE]);

/* The note of a whole file; one with no nonce if it is absent, damaged, newer or void. */
sleet_note sleet_note_decode(const unsigned char file[SLEET_RECORD_FILE_SIZE]);

/* CRC-32, as in zlib. */
uint32_t sleet_record_checksum(const unsigned char *bytes, size_t size);

#endif
