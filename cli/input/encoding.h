/* A file's bytes as text: gzip is unpacked, and UTF-16 becomes UTF-8. */
#ifndef INPUT_ENCODING_H
#define INPUT_ENCODING_H

#include <iconv.h>
#include <stdbool.h>
#include <sys/types.h>
#include <zlib.h>

/* A read of one block can give this much text: two bytes of UTF-16 may take three. */
enum { INPUT_BLOCK_SIZE = 64 * 1024, INPUT_TEXT_SIZE = 2 * INPUT_BLOCK_SIZE };

/* Starts as zeros and a descriptor. */
typedef struct {
    int descriptor;
    const char *fault; /* why a read failed */
    bool recognised, is_gzip, is_utf16, ended;
    z_stream gzip;
    iconv_t utf16;
    size_t held; /* bytes in `block` that are not yet text */
    char block[INPUT_BLOCK_SIZE];
    unsigned char packed[INPUT_BLOCK_SIZE];
} input_encoding;

/* Waits for some text. Returns its length, 0 at the end, or -1. */
ssize_t input_read_text(input_encoding *encoding, char text[INPUT_TEXT_SIZE]);

#endif
