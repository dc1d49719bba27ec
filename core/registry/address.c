#include "registry/address.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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

static int resolve_local(sleet_address *address, const char *layout_key, sleet_error *error)
{
    if (geteuid() == 0)
        return set_path(address, "/var/lib", "/sleet/", layout_key, error);
    const char *state = secure_getenv("XDG_STATE_HOME");
    if (state && *state == '/')
        return set_path(address, state, "/sleet/", layout_key, error);

    const char *home = secure_getenv("HOME");
    char strings[4096];
    struct passwd entry, *found = NULL;
    if (!home || *home != '/') {
        getpwuid_r(geteuid(), &entry, strings, sizeof strings, &found);
        home = found ? found->pw_dir : "";
    }
    if (*home != '/')
        return sleet_fail(error, SLEET_EINVAL,
                          "registry=local: this user has no home directory; name a directory");
    return set_path(address, home, "/.local/state/sleet/", layout_key, error);
}

/* In full, so that a later chdir does not move the registry. */
static int resolve_directory(sleet_address *address, const char *name, sleet_error *error)
{
    char here[PATH_MAX] = "";
    if (*name != '/' && !getcwd(here, sizeof here))
        return sleet_fail_errno(error, "find", "the working directory");
    return set_path(address, here, *here && here[1] ? "/" : "", name, error);
}

int sleet_address_resolve(sleet_address *address, const char *name, const char *layout_key,
                          sleet_error *error)
{
    const char *variable = secure_getenv("SLEET_REGISTRY");
    if (!name && variable && *variable)
        name = variable;
    address->named = name != NULL;

    if (!name || strcmp(name, "local") == 0) {
        address->place = SLEET_AT_LOCAL;
        return resolve_local(address, layout_key, error);
    }
    if (strcmp(name, "none") == 0) {
        address->place = SLEET_AT_NONE;
        return set_path(address, name, "", "", error);
    }
    if (strncmp(name, "etcd://", 7) == 0 || strncmp(name, "etcds://", 8) == 0) {
        if (strchr(name, '@') || strlen(name) > LENGTH_MAX)
            return sleet_fail(
                error, SLEET_EINVAL,
                "registry: expected an etcd address of at most %d bytes with no '@'; a "
                "user and a password go in etcd_user and etcd_password_file",
                LENGTH_MAX);
        address->place = SLEET_AT_ETCD;
        snprintf(address->text, sizeof address->text, "%s", name);
        return 0;
    }
    /* A mistyped address must not become a private directory: every host would get machine 0. */
    if (!*name || (*name != '/' && *name != '.' && strchr(name, ':')))
        return sleet_fail(error, SLEET_EINVAL,
                          "registry=%.*s%s: expected a directory, local, none or "
                          "etcd://host:port/prefix",
                          (int)sleet_min((int64_t)strcspn(name, ":"), 64), name,
                          *name ? ":..." : "");
    address->place = SLEET_AT_DIRECTORY;
    return resolve_directory(address, name, error);
}
