/* Stores that use a network are modules, so that libsleet needs no HTTP, TLS or JSON library. */
#include "registry/scheme.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/auxv.h>

#include "base/descriptor.h"
#include "base/error.h"
#include "registry/directory/directory.h"

static const sleet_scheme schemes[] = {
    {"etcd://", "etcd", 10 * SLEET_SECOND_NS, "etcd_user and etcd_password_file"},
    {"etcds://", "etcd", 10 * SLEET_SECOND_NS, "etcd_user and etcd_password_file"},
    {"kubernetes://", "kubernetes", 10 * SLEET_SECOND_NS, "kubernetes_token_file"},
    {"", NULL, 2 * SLEET_SECOND_NS, NULL},
};

const sleet_scheme *sleet_scheme_of(const char *address)
{
    const sleet_scheme *scheme = schemes;
    while (strncmp(address, scheme->prefix, strlen(scheme->prefix)) != 0)
        scheme++;
    return scheme;
}

static void *load_from(const char *directory, size_t length, const char *file)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/%s", (int)length, directory, file);
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

/* Beside libsleet.so. If sleet is linked statically, dladdr names the program by its argv[0], which
 * is no place to load code from. */
static void *load_from_beside(const char *file)
{
    Dl_info self, program;
    if (!dladdr(schemes, &self) ||
        !dladdr((void *)getauxval(AT_PHDR), &program) || /* NOLINT(performance-no-int-to-ptr) */
        self.dli_fbase == program.dli_fbase)
        return NULL;
    const char *slash = strrchr(self.dli_fname, '/');
    return slash ? load_from(self.dli_fname, (size_t)(slash - self.dli_fname), file) : NULL;
}

static const sleet_store_operations *load(const char *name, sleet_error *error)
{
    char file[64], symbol[64];
    snprintf(file, sizeof file, "libsleet-%s.so." SLEET_MODULE_VERSION, name);
    snprintf(symbol, sizeof symbol, "sleet_%s_store_" SLEET_MODULE_VERSION, name);
    void *module = load_from_beside(file);
    if (!module)
        module = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!module) {
        sleet_set_error(error, SLEET_EIO, "cannot load sleet's %s module: %s", name, dlerror());
        module = load_from(SLEET_MODULE_DIRECTORY, strlen(SLEET_MODULE_DIRECTORY), file);
    }
    if (!module)
        return NULL;
    const sleet_store_operations *operations = dlsym(module, symbol);
    if (!operations)
        sleet_set_error(error, SLEET_EIO, "%s is of another version of sleet", file);
    return operations;
}

const sleet_store_operations *sleet_scheme_store(const sleet_scheme *scheme, sleet_error *error)
{
    static const sleet_store_operations *_Atomic loaded[SLEET_COUNT(schemes)];
    if (!scheme->module)
        return &sleet_directory_store;
    const sleet_store_operations *operations = loaded[scheme - schemes];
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
