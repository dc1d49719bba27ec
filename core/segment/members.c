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
    /* It stays open, so that deaths can be shown after the file has been deleted. */
    sleet_handle_close(&segment->file);
    if (page != MAP_FAILED &&
        sleet_handle_open(&segment->file, NULL, segment->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK,
                          0) &&
        !is_the_segment(segment, sleet_handle_get(&segment->file)))
        sleet_handle_close(&segment->file);
    sleet_allow_forks();

    segment->lock = page == MAP_FAILED ? NULL : page;
    segment->member = segment->lock ? number : number | UNLOCKED;
    return segment->lock != NULL;
}

/* True only where the locks prove it. A count of 0 goes on without end. */
static bool are_dead(const sleet_segment *segment, uint64_t first, uint64_t count)
{
    int kept = sleet_handle_get(&segment->file), file = kept >= 0 ? kept : open_again(segment);
    bool dead = file >= 0 && find_lock(file, first, count) == F_UNLCK;
    if (file >= 0 && file != kept)
        close(file);
    return dead;
}

static bool earlier_are_dead(const sleet_segment *segment, uint64_t member)
{
    return member == 1 || are_dead(segment, 1, member - 1);
}

bool sleet_members_are_gone(const sleet_segment *segment)
{
    return segment->lock && earlier_are_dead(segment, segment->member) &&
           are_dead(segment, segment->member + 1, 0);
}

bool sleet_members_exist(int file)
{
    return find_lock(file, 1, 0) != F_UNLCK;
}

/* The hint has a member's number in its low 40 bits. The rest names the step, by how far the wall
 * clock then lies from time since boot, in units of 67 ms. */
enum { MEMBER_BITS = 40, STEP_UNIT_BITS = 26 };

static uint64_t name_step(const sleet_timeline *timeline)
{
    return (uint64_t)(timeline->wall_ns - timeline->map.boot_ns) >> STEP_UNIT_BITS << MEMBER_BITS;
}

/* The first member that opened after the timeline's step, or 0. Two readings of one step may round
 * to neighbouring units. */
static uint64_t first_after(uint64_t hint, const sleet_timeline *timeline)
{
    const uint64_t unit = UINT64_C(1) << MEMBER_BITS;
    return hint - name_step(timeline) + unit < 3 * unit ? hint % unit : 0;
}

void sleet_members_note_opening(const sleet_segment *segment)
{
    sleet_keeper_state state;
    sleet_latch_read(&segment->start->latch, &state, sizeof state);
    if (!sleet_state_is_started(&state) || state.timeline.max_skew_ns == INT64_MAX)
        return;
    sleet_timeline_follow(&state.timeline);
    uint64_t *hint = &segment->start->hints.first_after_step, seen, wanted;
    do {
        seen = sleet_arch_load(hint);
        uint64_t first = first_after(seen, &state.timeline);
        wanted = state.timeline.stall != SLEET_WALL_AHEAD ? 0
                 : first && first < segment->member       ? seen
                                                    : name_step(&state.timeline) | segment->member;
    } while (!sleet_arch_cas(hint, seen, wanted));
}

bool sleet_members_accept_step(const sleet_segment *segment, const sleet_timeline *stalled)
{
    uint64_t first = first_after(sleet_arch_load(&segment->start->hints.first_after_step), stalled);
    return segment->path && first && earlier_are_dead(segment, first);
}

void sleet_members_free_copies(const sleet_segment *segment)
{
    for (size_t copy = 0; segment->path && copy < SLEET_LATCH_COPIES; copy++) {
        uint64_t *place = &segment->start->latch.writers[copy], writer = sleet_arch_load(place);
        sleet_arch_acquire(); /* pairs with the swap that gave the writer its number */
        bool is_stray = (writer & ~UNLOCKED) > sleet_arch_load(&segment->start->members);
        if (writer && (is_stray || (!(writer & UNLOCKED) && are_dead(segment, writer, 1))))
            sleet_arch_cas(place, writer, 0);
    }
}

sleet_exclusion sleet_members_exclude(int file)
{
    if (lock(file, F_WRLCK, 0))
        return SLEET_SEGMENT_LOCKED;
    return find_lock(file, 0, 1) == F_RDLCK ? SLEET_SEGMENT_IN_USE : SLEET_SEGMENT_CHANGING;
}
