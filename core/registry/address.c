#include "registry/address.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/error.h"

/* Leaves room for the names of files. */
enum { LENGTH_MAX = PATH_MAX - 128 };

static int set_path(sleet_address *address, const char *first, const char *second,
                    const char *third, sleet_error *error)
{
    char *text = address->text;
    int length = snprintf(text, sizeof address->text, "%s%s%s", first, second, third);
    if (length > LENGTH_MAX)
        return sleet_fail(error, SLEET_EINVAL, "registry=%.64s...: expected at most %d bytes", text,
                          LENGTH_MAX);
    /* With "/" or "/." at its end, the kernel would follow a link in the last place. */
    while (length > 1 && (text[length - 1] == '/' || strcmp(text + length - 2, "/.") == 0))
        text[--length] = '\0';
    return 0;
}

/* The directory that systemd gives a service, or the first of several. */
static bool find_service_state(char path[PATH_MAX])
{
    const char *list = secure_getenv("STATE_DIRECTORY");
    size_t length = list && *list == '/' ? strcspn(list, ":") : 0;
    if (length == 0 || length > LENGTH_MAX)
        return false;
    snprintf(path, PATH_MAX, "%.*s", (int)length, list);
    return true;
}

static struct passwd *find_user(struct passwd *entry, char *strings, size_t size)
{
    struct passwd *found = NULL;
#if defined(__GLIBC__) && defined(SLEET_STANDALONE) && !defined(SLEET_MODULE_DIRECTORY)
    /* This build may be linked statically, and then crashes in the libraries that getpwuid loads.
     */
    FILE *users = fopen("/etc/passwd", "re");
    while (users && fgetpwent_r(users, entry, strings, size, &found) == 0 &&
           entry->pw_uid != geteuid())
        found = NULL;
    if (users)
        (void)fclose(users);
#else
    getpwuid_r(geteuid(), entry, strings, size, &found);
#endif
    return found;
}

static bool find_user_state(char path[PATH_MAX])
{
    const char *state = geteuid() == 0 ? "/var/lib" : secure_getenv("XDG_STATE_HOME");
    if (state && *state == '/') {
        snprintf(path, PATH_MAX, "%s", state);
        return true;
    }
    const char *home = secure_getenv("HOME");
    char strings[4096];
    struct passwd entry;
    if (!home || *home != '/') {
        unsigned reserved = sleet_reserve_stdio_fds(); /* it opens files and loads libraries */
        const struct passwd *found = find_user(&entry, strings, sizeof strings);
        sleet_release_stdio_fds(reserved);
        home = found ? found->pw_dir : "";
    }
    snprintf(path, PATH_MAX, "%s/.local/state", home);
    return *home == '/';
}

static bool has_registries(const char *state)
{
    char path[PATH_MAX + sizeof "/sleet"];
    snprintf(path, sizeof path, "%s/sleet", state);
    return faccessat(AT_FDCWD, path, F_OK, AT_EACCESS) == 0;
}

/* Marks must not be left behind, so a place that is in use comes first. */
static int resolve_local(sleet_address *address, const char *layout_key, sleet_error *error)
{
    char service[PATH_MAX], user[PATH_MAX];
    bool of_service = find_service_state(service), of_user = find_user_state(user);
    if (of_service && (has_registries(service) || !of_user || !has_registries(user)))
        return set_path(address, service, "/sleet/", layout_key, error);
    if (!of_user)
        return sleet_fail(error, SLEET_EINVAL,
                          "registry=local: this user has no home directory; name a directory");
    return set_path(address, user, "/sleet/", layout_key, error);
}

/* In full, so that a later chdir does not move the registry. */
static int resolve_directory(sleet_address *address, const char *name, sleet_error *error)
{
    char here[PATH_MAX] = "", service[PATH_MAX];
    if (*name != '/' && !getcwd(here, sizeof here))
        return sleet_fail_errno(error, "find", "the working directory");
    int status = set_path(address, here, *here && here[1] ? "/" : "", name, error);
    /* With DynamicUser this is a symbolic link, which systemd has made. */
    if (status == 0 && find_service_state(service) && strcmp(service, address->text) == 0 &&
        realpath(service, here))
        return set_path(address, here, "", "", error);
    return status;
}

/* What is shown lacks all that precedes an '@' or follows a '?'. A second '@' may be the true end
 * of a password that was not escaped, unless it stands in a parameter's value. */
static int resolve_module(sleet_address *address, const char *name, sleet_error *error)
{
    const sleet_scheme *scheme = address->scheme;
    if (strlen(name) > LENGTH_MAX)
        return sleet_fail(error, SLEET_EINVAL, "registry: expected an address of at most %d bytes",
                          LENGTH_MAX);
    if (scheme->secrets && strchr(name, '@'))
        return sleet_fail(error, SLEET_EINVAL,
                          "registry: expected an address with no '@'; credentials go in %s",
                          scheme->secrets);
    const char *hosts = name + strlen(scheme->prefix), *at = hosts + strcspn(hosts, "@/?");
    hosts = *at == '@' ? at + 1 : hosts;
    size_t length = strcspn(hosts, "?");
    const char *stray = strchr(hosts, '@'), *value = strchr(hosts + length, '=');
    if (stray && !(memchr(hosts, '/', length) && value && value < stray))
        return sleet_fail(error, SLEET_EINVAL,
                          "registry: write '@', '/' and '?' in a password as %%40, %%2F and %%3F");
    snprintf(address->secret, sizeof address->secret, "%s", name);
    snprintf(address->text, sizeof address->text, "%s%.*s", scheme->prefix, (int)length, hosts);
    return 0;
}

int sleet_address_resolve(sleet_address *address, const char *name, const char *layout_key,
                          sleet_error *error)
{
    const char *variable = secure_getenv("SLEET_REGISTRY");
    if (!name && variable && *variable)
        name = variable;
    address->named = name != NULL;
    address->scheme = sleet_scheme_of(name ? name : "");

    if (!name || strcmp(name, "local") == 0) {
        address->place = SLEET_AT_LOCAL;
        return resolve_local(address, layout_key, error);
    }
    if (strcmp(name, "none") == 0) {
        address->place = SLEET_AT_NONE;
        return set_path(address, name, "", "", error);
    }
    if (address->scheme->module) {
        address->place = SLEET_AT_MODULE;
        return resolve_module(address, name, error);
    }
    if (!*name)
        return sleet_fail(error, SLEET_EINVAL,
                          "registry is empty: expected " SLEET_REGISTRY_CHOICES);
    /* A mistyped address must not become a private directory: every host would get machine 0. */
    if (*name != '/' && *name != '.' && strchr(name, ':'))
        return sleet_fail(error, SLEET_EINVAL,
                          "registry=%.*s:...: expected " SLEET_REGISTRY_CHOICES,
                          (int)sleet_min((int64_t)strcspn(name, ":"), 64), name);
    address->place = SLEET_AT_DIRECTORY;
    return resolve_directory(address, name, error);
}

/* From statfs(2). Not every libc comes with the kernel's headers. */
#define TMPFS 0x01021994
#define RAMFS 0x858458f6
#define OVERLAYFS 0x794c7630
#define FUSE 0x65735546
#define NFS 0x6969
#define PLAN9 0x01021997
#define CIFS 0xff534d42
#define SMB2 0xfe534d42
#define BTRFS 0x9123683e
#define ZFS 0x2fc12fc1

/* A container's root is mostly an overlay, but a rootless or sandboxed one's is FUSE or 9P, and
 * Podman and Docker can use a disk's own file system. Docker's marker alone proves nothing: virtual
 * machines that were built from its images have it too. */
static bool is_in_container_root(const char *path, uint32_t type)
{
    struct stat root, status;
    if (stat("/", &root) != 0 || stat(path, &status) != 0 || root.st_dev != status.st_dev)
        return false;
    return type == FUSE || type == PLAN9 || access("/run/.containerenv", F_OK) == 0 ||
           ((type == BTRFS || type == ZFS) && access("/.dockerenv", F_OK) == 0);
}

const char *sleet_address_storage(const sleet_address *address)
{
    if (address->place == SLEET_AT_MODULE)
        return "server";
    /* A registry is made on first use, so its nearest ancestor stands in for one that is absent. */
    char path[PATH_MAX];
    memcpy(path, address->text, sizeof path);
    struct statfs file_system = {0};
    while (statfs(path, &file_system) != 0 && errno == ENOENT && path[1]) {
        char *slash = strrchr(path, '/');
        slash[slash == path] = '\0';
    }
    uint32_t type = (uint32_t)file_system.f_type;
    if (type == OVERLAYFS || is_in_container_root(path, type))
        return "container";
    if (type == TMPFS || type == RAMFS)
        return "memory";
    return type == FUSE || type == PLAN9 || type == NFS || type == CIFS || type == SMB2 ? "network"
                                                                                        : "disk";
}

#define OR_LOCAL "add registry=local or set SLEET_REGISTRY=local"
#define UNSEEN(why)                                                                             \
    {                                                                                           \
        1, "the default registry would be " why " another copy could repeat its IDs",           \
            "name a registry that all copies share or, if no other copy can have this machine " \
            "ID, " OR_LOCAL                                                                     \
    }
#define CHOSEN(option)                                                                           \
    {                                                                                            \
        1,                                                                                       \
            option "=auto would choose from the default registry, which no other host sees, so " \
                   "IDs could repeat",                                                           \
            "give " option                                                                       \
            " a number, name a registry that all hosts share or, on a single host, " OR_LOCAL    \
    }

const sleet_registry_finding *sleet_address_objection(const sleet_address *address,
                                                      const sleet_options *options)
{
    static const sleet_registry_finding in_container = UNSEEN("private to this container, so");
    static const sleet_registry_finding in_memory = UNSEEN("in memory, so a restart or");
    static const sleet_registry_finding any_machine = CHOSEN("machine");
    static const sleet_registry_finding any_datacenter = CHOSEN("datacenter");
    if (address->named)
        return NULL;
    /* A pod's scratch volume looks like a disk, and no other pod sees it. */
    const char *storage = sleet_address_storage(address);
    if (strcmp(storage, "container") == 0 || secure_getenv("KUBERNETES_SERVICE_HOST"))
        return &in_container;
    if (strcmp(storage, "memory") == 0)
        return &in_memory;
    if (!options)
        return NULL;
    const sleet_layout_info *layout = &options->layout.info;
    if (options->machine == SLEET_AUTO && layout->machines > 1)
        return &any_machine;
    return options->datacenter == SLEET_AUTO && layout->datacenters > 1 ? &any_datacenter : NULL;
}
