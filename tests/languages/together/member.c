/* C's part in judge.py, which describes the requests. */
#include <inttypes.h>
#include <sleet_inline.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    sleet_error error;
    sleet *gen = sleet_open(argv[argc - 1], &error);
    if (!gen) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    char request[64], *rest;
    while (fgets(request, sizeof request, stdin)) {
        long key = strtol(request, &rest, 10), count = strtol(rest, NULL, 10);
        sleet_stream *stream = sleet_stream_for(gen, (uint64_t)key);
        while (count-- > 0)
            printf("%" PRId64 " ",
                   key < 0 ? sleet_next(gen) : sleet_stream_next_inline(gen, stream));
        putchar('\n');
        fflush(stdout);
    }
    sleet_close(gen);
    return 0;
}
