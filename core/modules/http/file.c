#include "file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/common.h"
#include "base/error.h"

/* Four times a system's list of authorities. */
enum { FILE_MAX = 1 << 20, PIPE_MAX = 1 << 16 };

void sleet_http_drop_secret(char *text)
{
    if (text)
        explicit_bzero(text, strlen(text));
    free(text);
}

static void drop_text(http_file *file)
{
    if (file->text)
        explicit_bzero(file->text, file->length);
    free(file->text);
}

/* Reads one byte more than it should find, so as to know of a file that is longer. */
static bool read_text(int descriptor, size_t most, http_file *file)
{
    file->text = calloc(most + 2, 1);
    ssize_t got = file->text ? 1 : -1;
    while (file->length <= most && (got > 0 || (file->text && got < 0 && errno == EINTR))) {
        got = read(descriptor, file->text + file->length, most + 1 - file->length);
        file->length += got > 0 ? (size_t)got : 0;
    }
    if (file->length > most)
        errno = EFBIG;
    return got == 0;
}

static bool await_writer(int descriptor)
{
    while (poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, -1) < 0 && errno == EINTR)
        continue;
    return fcntl(descriptor, F_SETFL, 0) == 0;
}

/* False, with errno, if it fails. Opening must not wait for a pipe's writer: forks are held. */
static bool read_file(sleet_guard *guard, const char *path, bool may_be_pipe, http_file *file)
{
    sleet_guard_enter(guard);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    sleet_guard_leave(guard);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return false;
    file->is_regular = S_ISREG(status.st_mode);
    bool whole = false;
    if (file->is_regular)
        whole = read_text(descriptor, (size_t)sleet_min(status.st_size, FILE_MAX), file);
    else if (may_be_pipe)
        whole = await_writer(descriptor) && read_text(descriptor, PIPE_MAX, file);
    int cause = errno;
    struct stat now;
    if (fstat(descriptor, &now) == 0 && now.st_dev == status.st_dev && now.st_ino == status.st_ino)
        close(descriptor);
    else
        whole = false; /* the program has taken the number, and the text may be its own */
    errno = cause;
    return whole;
}

int sleet_http_load_file(sleet_guard *guard, const char *option, const char *path,
                         bool may_be_secret, http_file *file, sleet_error *error)
{
    if (!*path)
        return 0;
    if (strstr(path, "-----BEGIN"))
        return sleet_fail(error, SLEET_EINVAL, "cannot read %s: give a file's path, not its text",
                          option);
    char action[64];
    snprintf(action, sizeof action, "read %s", option);
    char *directory = *path == '/' ? strdup("") : getcwd(NULL, 0);
    if (!directory || asprintf(&file->path, "%s%s%s", directory, *directory ? "/" : "", path) < 0)
        file->path = NULL;
    free(directory);
    if (file->path && read_file(guard, path, true, file))
        return 0;
    return may_be_secret ? sleet_fail_errno(error, "read", option)
                         : sleet_fail_errno(error, action, path);
}

void sleet_http_reload_file(sleet_guard *guard, http_file *file)
{
    http_file fresh = {.path = file->path};
    /* An empty one is being rewritten. */
    if (!file->is_regular || !read_file(guard, file->path, false, &fresh) || fresh.length == 0) {
        drop_text(&fresh);
        return;
    }
    drop_text(file);
    *file = fresh;
}

void sleet_http_drop_file(http_file *file)
{
    drop_text(file);
    free(file->path);
    *file = (http_file){0};
}
