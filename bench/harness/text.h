/* Text that is safe on a terminal and in JSON, whatever bytes a path or the host's files hold. */
#ifndef BENCH_TEXT_H
#define BENCH_TEXT_H

#include <stddef.h>

/* Copies as much as fits, with a question mark for each byte that is not printable ASCII. */
static inline void bench_copy_text(char *to, size_t size, const char *text)
{
    for (; *text && size > 1; text++, size--)
        *to++ = (char)((unsigned char)*text < ' ' || (unsigned char)*text > '~' ? '?' : *text);
    *to = '\0';
}

#define BENCH_COPY(field, text) bench_copy_text(field, sizeof(field), text)

#endif
