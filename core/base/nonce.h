/* Numbers that name one claim or one write, and that no other is given. */
#ifndef SLEET_NONCE_H
#define SLEET_NONCE_H

#include <errno.h>
#include <sys/random.h>

#include "base/error.h"

/* A random positive number. Early in a boot this waits for the kernel's entropy: a nonce that could
 * repeat proves nothing. */
static inline int sleet_draw_nonce(int64_t *nonce, sleet_error *error)
{
    for (*nonce = 0; *nonce == 0; *nonce &= INT64_MAX)
        if (getrandom(nonce, sizeof *nonce, 0) < 0 && errno != EINTR)
            return sleet_fail_errno(error, "draw", "a random number");
    return 0;
}

#endif
