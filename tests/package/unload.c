/* Loads libsleet, mints on a thread, unloads it, and only then lets the thread end. */
#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <sleet.h>
#include <stdio.h>

#define LOOK_UP(function) ((__typeof__(function) *)dlsym(library, #function))

static void *library;
static sleet *gen;
static pthread_barrier_t meeting;

static void *mint(void *id)
{
    for (int i = 0; i < 100; i++)
        *(int64_t *)id = LOOK_UP(sleet_next)(gen);
    pthread_barrier_wait(&meeting);
    pthread_barrier_wait(&meeting);
    return NULL;
}

static int fail(const char *message)
{
    fprintf(stderr, "%s\n", message);
    return 1;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return fail("usage: unload LIBRARY");
    library = dlopen(argv[1], RTLD_NOW);
    if (!library)
        return fail(dlerror());
    sleet_error error;
    gen = LOOK_UP(sleet_open)("datacenter=3 machine=9", &error);
    if (!gen)
        return fail(error.message);

    pthread_t thread;
    static int64_t id;
    pthread_barrier_init(&meeting, NULL, 2);
    if (pthread_create(&thread, NULL, mint, &id) != 0)
        return fail("cannot start a thread");
    pthread_barrier_wait(&meeting);
    LOOK_UP(sleet_close)(gen);
    if (dlclose(library) != 0)
        return fail(dlerror());
    pthread_barrier_wait(&meeting);
    pthread_join(thread, NULL);
    printf("%" PRId64 "\n", id);
    return 0;
}
