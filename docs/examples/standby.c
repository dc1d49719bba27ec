/* Run this on two hosts that share a registry. One answers each line of its input with an ID. The
 * other stands by until the first has died, and then goes on above all of the first one's IDs. */
#include <inttypes.h>
#include <sleet.h>
#include <stdio.h>
#include <time.h>

static sleet *take_over(sleet_error *error)
{
    sleet *gen;
    while (!(gen = sleet_open("machine=9 window=3s", error)) && error->code != SLEET_EINVAL &&
           error->code != SLEET_EEXHAUSTED) {
        fprintf(stderr, "standing by: %s\n", error->message);
        nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
    }
    return gen;
}

int main(void)
{
    sleet_error error;
    sleet *gen = take_over(&error);
    sleet_stream *orders = sleet_stream_for(gen, 0);
    int64_t id = orders ? 0 : SLEET_EINVAL;
    char line[256];
    while (id >= 0 && fgets(line, sizeof line, stdin)) {
        if ((id = sleet_stream_next(gen, orders)) < 0)
            sleet_explain(gen, (int)id, &error);
        else
            printf("%" PRId64 "\n", id);
        fflush(stdout);
    }
    if (id < 0)
        fprintf(stderr, "%s\n", error.message);
    sleet_close(gen);
    return id < 0;
}
