#include "api/instances.h"

#include <dlfcn.h>

#include "base/error.h"
#include "base/fork.h"

static sleet *generators;
static uint32_t caches_in_use; /* a bit for each index */
static uint64_t last_serial;
_Static_assert(SLEET_GENERATORS_MAX == 32, "a bit for each");

static void in_child(void)
{
    sleet_thread_caches_forked();
    for (sleet *gen = generators; gen; gen = gen->next_open) {
        if (!gen->minter.process->attached)
            continue; /* the kernel has wiped it */
        *gen->minter.process = (sleet_process_state){0};
        if (gen->segment.start && !gen->segment.path)
            memset(gen->segment.start, 0, gen->segment.size);
    }
}

/* A thread that has minted points the kernel at our restartable sequence, and is killed if that is
 * unmapped. So a plug-in that holds libsleet.a stays loaded, as libsleet.so does. */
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
    if (status == 0) {
        caches_in_use |= UINT32_C(1) << minter->cache_index;
        minter->serial = ++last_serial;
    }
    return status;
}

int sleet_instances_add(sleet *gen, sleet_error *error)
{
    static sleet_fork_handler handler = {.in_child = in_child};
    sleet_minter *minter = &gen->minter;
    if (!sleet_has_manual_clock(gen))
        stay_loaded();
    minter->process = sleet_map_wiped_on_fork(sizeof *minter->process);
    if (!minter->process)
        return sleet_fail_errno(error, "allocate", "a generator");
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

void sleet_instances_remove(sleet *gen)
{
    sleet_hold_forks();
    sleet **link = &generators;
    while (*link && *link != gen)
        link = &(*link)->next_open;
    if (*link && sleet_serial(&gen->minter) & ~SLEET_SHUT_DOWN)
        caches_in_use &= ~(UINT32_C(1) << gen->minter.cache_index);
    if (*link)
        *link = gen->next_open;
    sleet_allow_forks();
}
