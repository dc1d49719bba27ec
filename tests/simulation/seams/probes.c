/* Counts the branches that the library marks with a probe. */
#include <sys/sdt.h>

#include "calls.h"
#include "journal.h"

void probe_fire(const char *name, int64_t first)
{
    if (strcmp(name, "borrow") == 0) {
        REACHED(BORROW);
        this_task->call->borrowed_tick = first;
    } else if (strcmp(name, "wait") == 0) {
        REACHED(WAIT);
    } else if (strcmp(name, "fence") == 0) {
        REACHED(FENCE);
    }
}
