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

static void next_time_uuid(void *client, char text[BENCH_TEXT_SIZE])
{
    (void)client;
    uuid_t uuid;
    if (uuid_generate_time_safe(uuid) != 0)
        errx(1,
             "libuuid has no safe UUID to give: it needs uuidd, or to write in /var/lib/libuuid");
    uuid_unparse(uuid, text);
}

bench_source bench_time_uuid_source(char **operands)
{
    (void)operands;
    return (bench_source){.next = next_time_uuid};
}
