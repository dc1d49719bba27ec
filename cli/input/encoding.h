/* A file's bytes as text: UTF-16 becomes UTF-8, and every kind of line end becomes LF. */
#ifndef INPUT_ENCODING_H
#define INPUT_ENCODING_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A read of one block can give this much text: two bytes of UTF-16 may take three. */
enum { INPUT_BLOCK_SIZE = 64 * 1024, INPUT_TEXT_SIZE = 2 * INPUT_BLOCK_SIZE };

/* Starts as zeros and a descriptor. */
typedef struct {
    int descriptor;
    const char *fault; /* why a read failed */

    enum { INPUT_UNKNOWN, INPUT_BYTES, INPUT_UTF16_LITTLE, INPUT_UTF16_BIG } kind;
    bool ended;
    bool after_return;
    uint32_t high_surrogate;
    size_t held; /* bytes in `block` that are not yet text */
    unsigned char block[INPUT_BLOCK_SIZE];
} input_encoding;

/* Waits for some text. Returns its length, 0 at the end, or -1. */
ssize_t input_read_text(input_encoding *encoding, char text[INPUT_TEXT_SIZE]);

#endif
