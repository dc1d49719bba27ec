#include "settings.h"

bench_settings bench_given;

unsigned bench_more_threads(unsigned threads)
{
    unsigned cpus = (unsigned)bench_given.cpu_count;
    if (threads >= cpus)
        return 0;
    return 2 * threads < cpus ? 2 * threads : cpus;
}
