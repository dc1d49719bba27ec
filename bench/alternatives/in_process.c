/* The sources that need no server. */
#include "source.h"

#include <sleet.h>
#include <uuid.h>

#include <err.h>

static void next_from_sleet(void *generator, char text[BENCH_TEXT_SIZE])
{
    int64_t id = sleet_next(generator);
    if (id < 0)
        errx(1, "sleet_next: %s", sleet_strerror((int)id));
    sleet_format(id, SLEET_FORM_DECIMAL, text, BENCH_TEXT_SIZE);
}

static void close_sleet(void **clients)
{
    sleet_close(clients[0]);
}

bench_source bench_sleet_source(char **operands)
{
    sleet_error error;
    sleet *generator = sleet_open(operands[0], &error);
    if (!generator)
        errx(1, "%s", error.message);
    return (bench_source){next_from_sleet, close_sleet, {generator, generator}};
}

static void next_random_uuid(void *client, char text[BENCH_TEXT_SIZE])
{
    (void)client;
    uuid_t uuid;
    uuid_generate_random(uuid);
    uuid_unparse(uuid, text);
}

bench_source bench_random_uuid_source(char **operands)
{
    (void)operands;
    return (bench_source){.next = next_random_uuid};
}

/* uuid_generate_time asks the host's uuidd first, and has no switch for that. This is what it falls
 * back on, and what libuuid exports for uuidd itself. */
int __uuid_generate_time(uuid_t uuid, int *count);

static void next_time_uuid(void *client, char text[BENCH_TEXT_SIZE])
{
    (void)client;
    uuid_t uuid;
    /* The result says only whether a state file was at hand; there is a UUID either way. */
    __uuid_generate_time(uuid, NULL);
    uuid_unparse(uuid, text);
}

bench_source bench_time_uuid_source(char **operands)
{
    (void)operands;
    return (bench_source){.next = next_time_uuid};
}
