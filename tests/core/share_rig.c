#include "share_rig.h"

#include <stdlib.h>
#include <unistd.h>

char share_directory[64];

int share_setup(void **state)
{
    static const char pattern[] = "/dev/shm/sleet-test-XXXXXX";
    return mkdtemp(memcpy(share_directory, pattern, sizeof pattern)) ? rig_setup(state) : -1;
}

int share_teardown(void **state)
{
    (void)state;
    test_remove(share_directory);
    return 0;
}

sleet *share_open(const char *more)
{
    return rig_open("machine=9 share=%s %s", share_directory, more);
}

const char *share_refused(int code, const char *more)
{
    return rig_refused(code, "machine=9 share=%s %s", share_directory, more);
}

typedef struct {
    const char *more;
    _Atomic int64_t last;
} member;

static void mint_and_wait(void *context)
{
    member *own = context;
    own->last = rig_next(share_open(own->more));
    pause();
}

pid_t share_start_member(const char *more, int64_t *last)
{
    member *own = test_shared_memory(sizeof *own);
    own->more = more;
    pid_t child = test_fork(mint_and_wait, own);
    rig_await(own->last);
    *last = own->last;
    return child;
}
