/* raise_mark MACHINE UNIX_MS: leaves a mark in $SLEET_REGISTRY as a clock that was ahead would. */
#include <sleet.h>

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    int64_t machine = strtoll(argv[1], NULL, 10), mark_ms = strtoll(argv[2], NULL, 10);
    sleet_error error;
    sleet_registry *registry = sleet_registry_open("", &error);
    int failed =
        !registry || sleet_registry_backfill(registry, 0, machine, mark_ms, mark_ms, &error) != 0;
    if (failed)
        puts(error.message);
    sleet_registry_close(registry);
    return failed;
}
