#include "segment/members.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/fork.h"

/* In the number of a member that has no locks. Its death cannot be shown. */
#define UNLOCKED (UINT64_C(1) << 63)

static bool lock(int file, short type, uint64_t byte)
{
    struct flock range = {.l_type = type, .l_start = (off_t)byte, .l_len = 1};
    return fcntl(file, F_OFD_SETLK, &range) == 0;
}

/* The kind of lock that another has on any of these bytes: F_UNLCK only if there surely is none. */
static int find_lock(int file, uint64_t byte, uint64_t count)
{
    struct flock range = {.l_type = F_WRLCK, .l_start = (off_t)byte, .l_len = (off_t)count};
    return fcntl(file, F_OFD_GETLK, &range) == 0 ? range.l_type : F_RDLCK;
}

static bool is_the_segment(const sleet_segment *segment, int file)
{
    struct stat status;
    return fstat(file, &status) == 0 && status.st_dev == segment->start->header.device &&
           status.st_ino == segment->start->header.inode && status.st_nlink > 0;
}

/* A description of its own: the one that the segment is mapped by goes to every forked child. */
static int open_again(const sleet_segment *segment)
{
    int file = sleet_open_at(AT_FDCWD, segment->path, O_RDWR | O_NOFOLLOW | O_NONBLOCK, 0);
    if (file < 0 || is_the_segment(segment, file))
        return file;
    close(file);
    return -1;
}

bool sleet_members_join(sleet_segment *segment)
{
    uint64_t *count = &segment->start->members, number;
    do
        number = sleet_arch_load(count) + 1;
    while (!sleet_arch_cas(count, number - 1, number));

    /* A mapping keeps an open file description, and so its locks, with no descriptor that the
     * program could close or a child inherit. */
    void *page = MAP_FAILED;
    sleet_hold_forks();
    int file = open_again(segment);
    if (file >= 0 && lock(file, F_RDLCK, 0) && is_the_segment(segment, file) &&
        lock(file, F_WRLCK, number))
        page = mmap(NULL, 1, PROT_READ, MAP_SHARED, file, 0);
    if (page != MAP_FAILED)
        madvise(page, 1, MADV_DONTFORK);
    if (file >= 0)
        close(file);
    sleet_allow_forks();

    segment->lock = page == MAP_FAILED ? NULL : page;
    segment->member = segment->lock ? number : number | UNLOCKED;
    return segment->lock != NULL;
}

bool sleet_members_are_gone(const sleet_segment *segment)
{
    int file = segment->lock ? open_again(segment) : -1;
    if (file < 0)
        return false;
    uint64_t own = segment->member;
    bool gone = (own == 1 || find_lock(file, 1, own - 1) == F_UNLCK) &&
                find_lock(file, own + 1, 0) == F_UNLCK;
    close(file);
    return gone;
}

void sleet_members_free_copies(const sleet_segment *segment)
{
    int file = segment->path ? open_again(segment) : -1;
    if (file < 0)
        return;
    for (size_t copy = 0; copy < SLEET_LATCH_COPIES; copy++) {
        uint64_t *place = &segment->start->latch.writers[copy], writer = sleet_arch_load(place);
        if (writer && !(writer & UNLOCKED) && find_lock(file, writer, 1) == F_UNLCK)
            sleet_arch_cas(place, writer, 0);
    }
    close(file);
}

sleet_exclusion sleet_members_exclude(int file)
{
    if (lock(file, F_WRLCK, 0))
        return SLEET_SEGMENT_LOCKED;
    return find_lock(file, 0, 1) == F_RDLCK ? SLEET_SEGMENT_IN_USE : SLEET_SEGMENT_CHANGING;
}
