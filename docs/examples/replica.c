/* One replica of a replicated state machine. Each line of its input stands for an entry of the log,
 * and is the time that the leader gave that entry, in nanoseconds since 1970. It prints each
 * entry's ID. To start from a snapshot, pass the last ID that the snapshot holds. */
#include <inttypes.h>
#include <sleet.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    int64_t last_id; /* 0 at first */
} state;

static sleet *restore(const state *snapshot, sleet_error *error)
{
    char options[64];
    snprintf(options, sizeof options, "clock=manual machine=27 after=%" PRId64, snapshot->last_id);
    return sleet_open(options, error);
}

static int64_t apply(state *now, sleet *gen, int64_t entry_unix_ns)
{
    int64_t id = sleet_next_at(gen, entry_unix_ns);
    if (id >= 0)
        now->last_id = id;
    return id;
}

int main(int count, char **arguments)
{
    state now = {.last_id = count > 1 ? strtoll(arguments[1], NULL, 10) : 0};
    sleet_error error;
    sleet *gen = restore(&now, &error);
    int64_t id = gen ? 0 : error.code;
    char line[64];
    while (id >= 0 && fgets(line, sizeof line, stdin)) {
        if ((id = apply(&now, gen, strtoll(line, NULL, 10))) < 0)
            sleet_explain(gen, (int)id, &error);
        else
            printf("%" PRId64 "\n", id);
    }
    if (id < 0)
        fprintf(stderr, "%s\n", error.message);
    sleet_close(gen);
    return id < 0;
}
