/* Fakes steps of the wall clock inside one process. The dynamic linker prefers an executable's own
 * clock_gettime to libc's, for the library's calls too. The host's clock is never set. */
#include <dlfcn.h>
#include <string.h>
#include <time.h>

#include "common/stopwatch.h"
#include "work/work.h"

typedef int clock_reader(clockid_t clock, struct timespec *time);

/* Found on first use, because another library's constructor may ask before ours would run. */
static clock_reader *real_reader(void)
{
    static _Atomic(clock_reader *) known;
    clock_reader *reader = atomic_load_explicit(&known, memory_order_relaxed);
    if (reader)
        return reader;
    void *symbol = dlsym(RTLD_NEXT, "clock_gettime");
    memcpy(&reader, &symbol, sizeof reader);
    atomic_store_explicit(&known, reader, memory_order_relaxed);
    return reader;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved
int clock_gettime(clockid_t clock, struct timespec *time)
{
    int status = real_reader()(clock, time);
    if (status != 0 || clock != CLOCK_REALTIME || !worker_wall_offset_ns)
        return status;
    int64_t faked_ns = time->tv_sec * SECOND + time->tv_nsec + *worker_wall_offset_ns;
    *time = (struct timespec){faked_ns / SECOND, faked_ns % SECOND};
    return 0;
}
