/* Loading the etcd store, which is a module so that libsleet needs no HTTP, TLS or JSON library. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/error.h"
#include "registry/stores.h"

#define SLEET_ETCD_MODULE "libsleet-etcd.so." SLEET_MODULE_VERSION
#define SLEET_ETCD_SYMBOL "sleet_etcd_store_" SLEET_MODULE_VERSION

static void *load_from(const char *directory, size_t length)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/" SLEET_ETCD_MODULE, (int)length, directory);
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

/* Beside libsleet.so. If sleet is linked statically, dladdr names the program by its argv[0], which
 * is no place to load code from. */
static void *load_from_beside(void)
{
    Dl_info self, program;
    if (!dladdr(&sleet_directory_store, &self) ||
        !dladdr((void *)getauxval(AT_PHDR), &program) || /* NOLINT(performance-no-int-to-ptr) */
        self.dli_fbase == program.dli_fbase)
        return NULL;
    const char *slash = strrchr(self.dli_fname, '/');
    return slash ? load_from(self.dli_fname, (size_t)(slash - self.dli_fname)) : NULL;
}

const sleet_store_operations *sleet_etcd_store(sleet_error *error)
{
    void *module = load_from_beside();
    if (!module)
        module = dlopen(SLEET_ETCD_MODULE, RTLD_NOW | RTLD_LOCAL);
    if (!module) {
        sleet_set_error(error, SLEET_EIO, "cannot load sleet's etcd module: %s", dlerror());
        module = load_from(SLEET_MODULE_DIRECTORY, strlen(SLEET_MODULE_DIRECTORY));
    }
    if (!module)
        return NULL;
    const sleet_store_operations *operations = dlsym(module, SLEET_ETCD_SYMBOL);
    if (!operations)
        sleet_set_error(error, SLEET_EIO, SLEET_ETCD_MODULE " is of another version of sleet");
    return operations;
}
