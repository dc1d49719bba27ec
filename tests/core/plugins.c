/* Several copies of the library in one process. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/support.h"

enum { COPIES = 8 };

typedef struct {
    void *handle;
    sleet *(*open)(const char *options, sleet_error *error);
    int64_t (*next)(sleet *gen);
    void (*close)(sleet *gen);
    sleet *gen;
} plugin;

static plugin load_copy(const char *directory, int number)
{
    char path[300];
    snprintf(path, sizeof path, "%s/plugin-%d.so", directory, number);
    int from = open(PLUGIN, O_RDONLY), to = open(path, O_WRONLY | O_CREAT, 0700);
    assert_true(sendfile(to, from, NULL, 1 << 30) > 0 && close(from) == 0 && close(to) == 0);
    plugin one = {.handle = dlopen(path, RTLD_NOW | RTLD_LOCAL)};
    if (!one.handle)
        fail_msg("copy %d: %s", number, dlerror());
    *(void **)&one.open = dlsym(one.handle, "sleet_open");
    *(void **)&one.next = dlsym(one.handle, "sleet_next");
    *(void **)&one.close = dlsym(one.handle, "sleet_close");
    return one;
}

static bool works_in_child(const plugin *one, const char *options)
{
    bool forked = one->next(one->gen) == SLEET_EFORKED;
    one->close(one->gen);
    return forked && one->next(one->open(options, NULL)) > 0;
}

TEST(eight_copies_load_mint_fork_and_unload)
{
    alarm(120);
    const char *directory = test_directory();
    char options[300];
    snprintf(options, sizeof options, "machine=auto registry=%s/registry", directory);
    plugin plugins[COPIES];
    for (int i = 0; i < COPIES; i++) {
        plugins[i] = load_copy(directory, i);
        plugins[i].gen = plugins[i].open(options, NULL);
        assert_int_equal(plugins[i].next(plugins[i].gen) >> 12 & 31, i);
    }
    pid_t child = fork();
    if (child == 0) {
        int working = 0;
        for (int i = 0; i < COPIES; i++)
            working += works_in_child(&plugins[i], options);
        _exit(working != COPIES);
    }
    int status;
    assert_true(waitpid(child, &status, 0) == child && status == 0);

    for (int i = 0; i < COPIES; i++) {
        assert_true(plugins[i].next(plugins[i].gen) > 0);
        plugins[i].close(plugins[i].gen);
        assert_int_equal(dlclose(plugins[i].handle), 0);
        Dl_info still_there; /* had the generator been left open, its keeper would need that */
        assert_true(dladdr(*(void **)&plugins[i].next, &still_there));
    }
}
