#include "segment/neighbours.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "segment/members.h"

/* Each further try follows a publication, of which there are some ten a second. */
enum { READS_MAX = 100 };

#define READ_FIELD(file, field, to) \
    (pread(file, to, sizeof *(to), (off_t)offsetof(sleet_segment_start, field)) >= 0)

/* Not by a mapping, which would bring SIGBUS if the file were cut short. What is missing reads as
 * zeros. */
static bool read_state(int file, sleet_keeper_state *state)
{
    uint64_t word = 0, again = 1;
    for (int reads = 0; word != again && reads < READS_MAX; reads++) {
        if (!READ_FIELD(file, latch.word, &word) ||
            !READ_FIELD(file, latch.copies[word % SLEET_LATCH_COPIES], state))
            return false;
        again = word;
        if (!READ_FIELD(file, latch.word, &again))
            return false;
    }
    errno = EAGAIN;
    return word == again;
}

/* A key begins with the layout, the datacenter, the machine and the number of machines. */
static int64_t machines_of(const sleet_segment_header *header, const sleet_options *options)
{
    size_t length = strlen(options->layout.key);
    const char *line_end = memchr(header->key, '\n', sizeof header->key);
    if (!line_end || strncmp(header->key, options->layout.key, length) != 0 ||
        header->key[length] != ' ')
        return 0;
    return strtoll(memrchr(header->key, ' ', (size_t)(line_end - header->key)), NULL, 10);
}

/* False with errno set. */
static bool look_at(int file, const sleet_segment *own, const sleet_options *options,
                    sleet_grant *grant)
{
    sleet_segment_header header = {0};
    uint64_t address = 0;
    sleet_keeper_state state = {0};
    if (!READ_FIELD(file, header, &header) || !READ_FIELD(file, hints.registry_address, &address))
        return false;
    header.key[sizeof header.key - 1] = '\0';
    /* A segment of another release is left to the registry. */
    int64_t machines = header.version == SLEET_SEGMENT_VERSION ? machines_of(&header, options) : 0;
    if (machines == 0 || header.inode == own->start->header.inode ||
        address != sleet_arch_load(&own->start->hints.registry_address))
        return true;
    if (!read_state(file, &state))
        return false;
    if (state.datacenter == grant->datacenter &&
        state.machine < grant->machine + options->machines &&
        grant->machine - machines < state.machine)
        grant->mark_ms = sleet_max(grant->mark_ms, state.asked_ms);
    else if (state.claims > 1 && strstr(header.key, " -1 "))
        /* With `auto` it may have moved here from our machine ID. It left that below its floor. */
        grant->mark_ms =
            sleet_max(grant->mark_ms,
                      sleet_layout_tick_start_ms(&options->layout, state.snapshot.fence.floor));
    return true;
}

static int is_segment(const struct dirent *entry)
{
    return strncmp(entry->d_name, "segment-", strlen("segment-")) == 0;
}

int sleet_neighbours_raise_mark(const sleet_segment *segment, const sleet_options *options,
                                sleet_grant *grant, sleet_error *error)
{
    char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%s", segment->path);
    char *name = strrchr(path, '/') + 1;
    *name = '\0';
    struct dirent **entries;
    unsigned reserved = sleet_reserve_stdio_fds();
    int count = scandir(path, &entries, is_segment, NULL);
    sleet_release_stdio_fds(reserved);
    /* What this process can no longer see, or may not read, is left to the registry. */
    if (count < 0)
        return errno == ENOENT || errno == EACCES ? 0 : sleet_fail_errno(error, "list", path);

    int status = 0;
    for (int i = 0; i < count; i++) {
        snprintf(name, NAME_MAX + 1, "%s", entries[i]->d_name);
        free(entries[i]);
        int file = sleet_open_at(AT_FDCWD, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
        if (file < 0 ? errno == EMFILE || errno == ENFILE || errno == ENOMEM
                     : sleet_members_exist(file) && !look_at(file, segment, options, grant))
            status = sleet_fail_errno(error, "read the segment", path);
        if (file >= 0)
            close(file);
    }
    free(entries);
    return status;
}
