/* Stores that use a network are modules, so that libsleet needs no HTTP, TLS or JSON library. */
#include "registry/scheme.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/error.h"

#define SYMBOL(name) "sleet_" name "_store_" SLEET_MODULE_VERSION

enum { WHY_SIZE = 128 };

struct sleet_module {
    const char *name;
    const char *client;                     /* the libraries that it needs */
    const sleet_storage_operations *linked; /* or NULL */
};

/* A build that names no directory loads nothing, so that it can be linked statically. It has the
 * modules that were linked in with it. */
#ifdef SLEET_MODULE_DIRECTORY
#define MODULE(name, client) static const struct sleet_module name = {#name, client, NULL}
#else
#define MODULE(name, client)                                                  \
    extern const sleet_storage_operations name##_store __asm__(SYMBOL(#name)) \
        __attribute__((weak));                                                \
    static const struct sleet_module name = {#name, client, &name##_store}
#endif

MODULE(etcd, "libcurl and Jansson");
MODULE(kubernetes, "libcurl and Jansson");
MODULE(postgresql, "libpq");
MODULE(redis, "hiredis and OpenSSL");

static const sleet_scheme schemes[] = {
    {"etcd://", &etcd, 10 * SLEET_SECOND_NS, "etcd_user and etcd_password_file"},
    {"etcds://", &etcd, 10 * SLEET_SECOND_NS, "etcd_user and etcd_password_file"},
    {"kubernetes://", &kubernetes, 10 * SLEET_SECOND_NS, "kubernetes_token_file"},
    {"postgres://", &postgresql, 10 * SLEET_SECOND_NS, NULL},
    {"postgresql://", &postgresql, 10 * SLEET_SECOND_NS, NULL},
    {"redis://", &redis, 10 * SLEET_SECOND_NS, NULL},
    {"rediss://", &redis, 10 * SLEET_SECOND_NS, NULL},
    {"", NULL, 2 * SLEET_SECOND_NS, NULL},
};

const sleet_scheme *sleet_scheme_of(const char *address)
{
    const sleet_scheme *scheme = schemes;
    while (strncmp(address, scheme->prefix, strlen(scheme->prefix)) != 0)
        scheme++;
    return scheme;
}

#ifdef SLEET_MODULE_DIRECTORY

/* If the file is there and cannot be loaded, the loader's reason replaces `why`. */
static void *load_from(const char *directory, size_t length, const char *file, char why[WHY_SIZE])
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/%s", (int)length, directory, file);
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle && access(path, F_OK) == 0)
        snprintf(why, WHY_SIZE, "%s", dlerror());
    return handle;
}

/* Beside libsleet.so. If sleet is linked statically, dladdr names the program by its argv[0], which
 * is no place to load code from. */
static void *load_from_beside(const char *file, char why[WHY_SIZE])
{
    Dl_info self, program;
    if (!dladdr(schemes, &self) ||
        !dladdr((void *)getauxval(AT_PHDR), &program) || /* NOLINT(performance-no-int-to-ptr) */
        self.dli_fbase == program.dli_fbase)
        return NULL;
    const char *slash = strrchr(self.dli_fname, '/');
    return slash ? load_from(self.dli_fname, (size_t)(slash - self.dli_fname), file, why) : NULL;
}

static const sleet_storage_operations *load(const struct sleet_module *module, sleet_error *error)
{
    char file[64], symbol[64], why[WHY_SIZE] = "";
    snprintf(file, sizeof file, "libsleet-%s.so." SLEET_MODULE_VERSION, module->name);
    snprintf(symbol, sizeof symbol, SYMBOL("%s"), module->name);
    void *handle = load_from_beside(file, why);
    if (!handle && !*why && !(handle = dlopen(file, RTLD_NOW | RTLD_LOCAL))) {
        snprintf(why, sizeof why, "%s", dlerror());
        handle = load_from(SLEET_MODULE_DIRECTORY, strlen(SLEET_MODULE_DIRECTORY), file, why);
    }
    const sleet_storage_operations *operations = handle ? dlsym(handle, symbol) : NULL;
    if (!operations && handle)
        sleet_set_error(error, SLEET_EIO, "%s is of another version of sleet", file);
    else if (!operations && strstr(why, file) == why)
        sleet_set_error(error, SLEET_EIO,
                        "cannot load sleet's %s module: install it, or build sleet again with "
                        "pkg-config and the headers of %s (%s)",
                        module->name, module->client, why);
    else if (!operations)
        sleet_set_error(error, SLEET_EIO, "cannot load sleet's %s module: install %s (%s)",
                        module->name, module->client, why);
    return operations;
}

#else

static const sleet_storage_operations *load(const struct sleet_module *module, sleet_error *error)
{
    if (!module->linked)
        sleet_set_error(
            error, SLEET_EIO,
            "this program lacks sleet's %s module: install pkg-config and the headers of %s, and "
            "build it "
            "with the Cargo feature %s, the Go tag sleet_%s or standalone.sh's argument %s",
            module->name, module->client, module->name, module->name, module->name);
    return module->linked;
}

#endif

const sleet_storage_operations *sleet_scheme_storage(const sleet_scheme *scheme, sleet_error *error)
{
    static const sleet_storage_operations *_Atomic loaded[SLEET_COUNT(schemes)];
    const sleet_storage_operations *operations = loaded[scheme - schemes];
    if (operations)
        return operations;

    /* The loader takes locks and opens files, and so may the constructors that it runs. */
    unsigned reserved = sleet_reserve_stdio_fds();
    operations = load(scheme->module, error);
    sleet_release_stdio_fds(reserved);
    if (operations)
        loaded[scheme - schemes] = operations;
    return operations;
}
