/* Takes IDs from one stream, in turn by the inline call and by the library's. They must rise, and
 * bear the machine ID and the time, whichever release's <sleet_inline.h> this is compiled with. */
#include <sleet_inline.h>

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

static int take_turns(const char *options)
{
    sleet_error error;
    sleet *gen = sleet_open(options, &error);
    if (!gen) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    sleet_stream *stream = sleet_stream_for(gen, 1);
    int64_t last = 0;
    int status = 0;
    for (int i = 0; i < 100000 && status == 0; i++) {
        int64_t asked_s = time(NULL);
        int64_t id =
            i % 3 ? sleet_stream_next_inline(gen, stream) : (sleet_stream_next)(gen, stream);
        sleet_parts parts;
        status = id <= last || sleet_decode(sleet_layout_of(gen), id, &parts) != 0 ||
                 parts.machine != 9 || parts.unix_ms / 1000 < asked_s - 1 ||
                 parts.unix_ms / 1000 > time(NULL) + 1;
        if (status)
            fprintf(stderr, "with %s, %" PRId64 " came after %" PRId64 "\n", options, id, last);
        last = id;
    }
    sleet_close(gen);
    return status;
}

int main(void)
{
    return take_turns("machine=9 streams=2") || take_turns("machine=9") ||
           take_turns("machine=9 streams=2 clock=kernel");
}
