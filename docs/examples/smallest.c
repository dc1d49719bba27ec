/* The smallest program: prints one ID.
 *
 *     cc smallest.c $(pkg-config --cflags --libs sleet)
 */
#include <inttypes.h>
#include <sleet.h>
#include <stdio.h>

int main(void)
{
    sleet_error error;
    sleet *gen = sleet_open("datacenter=3 machine=9", &error);
    if (!gen) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    int64_t id = sleet_next(gen);
    if (id < 0)
        fprintf(stderr, "%s\n", sleet_strerror((int)id));
    else
        printf("%" PRId64 "\n", id);
    sleet_close(gen);
    return id < 0;
}
