#include "api/instances.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/fork.h"

static sleet *generators;
static uint32_t caches_in_use; /* a bit for each index */
_Static_assert(SLEET_GENERATORS_MAX == 32, "a bit for each");

/* Address space for a segment with the most streams and as many CPUs, or the host's if it has more.
 * What the segment does not need is given back. One that needs more gets no inline calls. */
enum { ROOM_FOR_CPUS = 256, ROOM_FOR_THE_REST = 256 * 1024 };

/* LeakSanitizer does not look into mappings, and would miss what an open generator points at. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
void __lsan_register_root_region(const void *start, size_t size) __attribute__((weak));
void __lsan_unregister_root_region(const void *start, size_t size) __attribute__((weak));
/* NOLINTEND(bugprone-reserved-identifier) */

/* The process's page, and the generator's. */
static size_t own_size(size_t page)
{
    return page + SLEET_PAGE + sizeof(sleet);
}

static void free_static_cache(sleet_minter *minter)
{
    if (minter->owns_static_cache)
        sleet_static_cache_free(minter->static_cache);
    minter->owns_static_cache = false;
}

sleet *sleet_instances_allocate(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    unsigned reserved = sleet_reserve_stdio_fds(); /* the C library reads a file for it */
    size_t cpus = (size_t)sleet_max(sysconf(_SC_NPROCESSORS_CONF), ROOM_FOR_CPUS);
    sleet_release_stdio_fds(reserved);
    size_t room = cpus * (SLEET_PAGE + sizeof(sleet_lane)) + ROOM_FOR_THE_REST;
    room -= room % page;
    char *start = mmap(NULL, room + own_size(page), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    char *home = start + room;
    if (mprotect(home, own_size(page), PROT_READ | PROT_WRITE) != 0) {
        munmap(start, room + own_size(page));
        return NULL;
    }
    /* The kernel then zeroes it in a child, even after _Fork or a bare clone, which run no fork
     * handlers. Where it cannot, in_child does. */
    madvise(home, page, MADV_WIPEONFORK);

    unsigned number = sleet_static_cache_take();
    /* One with no cache of its own leads callers to the first, which is never about it. */
    size_t offset = number < SLEET_STATIC_CACHES ? number * sizeof(struct sleet_cache) : 256;
    sleet *gen = (sleet *)(home + page + offset);
    _Static_assert(sizeof(struct sleet_cache) % _Alignof(sleet) == 0, "that address suits it");
    gen->minter.static_cache = number;
    gen->minter.owns_static_cache = number < SLEET_STATIC_CACHES;
    gen->segment = (sleet_segment){.home = home, .room = room};
    if (__lsan_register_root_region)
        __lsan_register_root_region(gen, sizeof *gen);
    return gen;
}

void sleet_instances_free(sleet *gen)
{
    if (__lsan_unregister_root_region)
        __lsan_unregister_root_region(gen, sizeof *gen);
    size_t room = gen->segment.room;
    munmap(gen->segment.home - room, room + own_size((size_t)sysconf(_SC_PAGESIZE)));
}

static void in_child(void)
{
    for (sleet *gen = generators; gen; gen = gen->next_open) {
        if (!gen->minter.process->attached)
            continue; /* the kernel has wiped it */
        *gen->minter.process = (sleet_process_state){0};
        if (gen->segment.start && !gen->segment.path)
            memset(gen->segment.start, 0, gen->segment.size);
    }
}

/* The keeper's threads and the threads' allocated caches must not outlive our code. So a plug-in
 * that holds libsleet.a stays loaded, as libsleet.so does. */
static void stay_loaded(void)
{
    static atomic_bool done;
    Dl_info self;
    if (!atomic_exchange(&done, true) && dladdr(&done, &self) &&
        !dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
        dlerror(); /* it is the program itself */
}

static int take_caches(sleet_minter *minter, sleet_error *error)
{
    if (caches_in_use == UINT32_MAX)
        return sleet_fail(error, SLEET_EBUSY,
                          "%d generators are open in this process, which is the most; threads can "
                          "share one",
                          SLEET_GENERATORS_MAX);
    minter->cache_index = (unsigned)__builtin_ctz(~caches_in_use);
    int status = sleet_thread_caches_open(minter, error);
    if (status == 0)
        caches_in_use |= UINT32_C(1) << minter->cache_index;
    else
        minter->serial = 0;
    return status;
}

int sleet_instances_add(sleet *gen, sleet_error *error)
{
    static sleet_fork_handler handler = {.in_child = in_child};
    sleet_minter *minter = &gen->minter;
    if (sleet_has_manual_clock(gen))
        free_static_cache(minter);
    else
        stay_loaded();
    minter->process = (sleet_process_state *)sleet_process_line_of(gen);
    minter->process->attached = 1;

    sleet_hold_forks();
    gen->next_open = generators;
    generators = gen;
    int status = sleet_watch_forks(&handler)
                     ? 0
                     : sleet_fail(error, SLEET_EIO, "out of memory for the fork handlers");
    if (status == 0 && !sleet_has_manual_clock(gen))
        status = take_caches(minter, error);
    sleet_allow_forks();
    return status;
}

void sleet_instances_publish(sleet *gen)
{
    sleet_minter *minter = &gen->minter;
    const sleet_segment *segment = &gen->segment;
    bool is_inline = minter->has_cpu_register && minter->uses_counter &&
                     !minter->lanes.geometry.strict && minter->owns_static_cache &&
                     (char *)segment->start + segment->size == segment->home;
    struct sleet_process_line *line = &minter->process->line;
    line->cpus = minter->lanes.cpu_limit;
    line->step = minter->lanes.geometry.step;
    sleet_arch_store(&line->epoch_ns, (uint64_t)minter->epoch_ns);
    sleet_arch_release(); /* a stream's call may look at any time */
    sleet_arch_store(&line->tick_ns, (uint64_t)minter->tick_ns);
    /* A child's serial is above its parent's, so a run that a thread brings along has ended. */
    minter->serial = (minter->serial + 1) | (is_inline ? SLEET_SERIAL_INLINE : 0);
    sleet_arch_store(&line->serial, minter->serial);
}

void sleet_instances_remove(sleet *gen)
{
    sleet_hold_forks();
    sleet **link = &generators;
    while (*link && *link != gen)
        link = &(*link)->next_open;
    if (*link && gen->minter.serial)
        caches_in_use &= ~(UINT32_C(1) << gen->minter.cache_index);
    if (*link)
        *link = gen->next_open;
    free_static_cache(&gen->minter);
    sleet_allow_forks();
}
