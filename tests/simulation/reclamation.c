#include "reclamation.h"

#include "calls.h"
#include "journal.h"

int reclamation_depth(void)
{
    return this_task->reader ? (int)(this_task->reader->ctr & URCU_BP_GP_CTR_NEST_MASK) : 0;
}

static const sleet_snapshot *published(void)
{
    return this_task->process->life->gen->clock.snapshot;
}

static void count_reuse(life *current, const sleet_snapshot *snapshot)
{
    if (snapshot == current->first_snapshot && snapshot != current->last_snapshot)
        REACHED(SNAPSHOT_REUSED);
    current->last_snapshot = snapshot;
    if (!current->first_snapshot)
        current->first_snapshot = snapshot;
}

void reclamation_notice_reader(void)
{
    task *self = this_task;
    int depth = reclamation_depth();
    REQUIRE(depth <= READ_DEPTH_MAX, "a read section was never left");
    for (int left = depth; left < READ_DEPTH_MAX; left++)
        self->reading[left] = NULL;
    if (depth == 0 || self->reading[depth - 1])
        return;
    self->reading[depth - 1] = published();
    count_reuse(self->process->life, published());
    if (self->call) {
        self->call->snapshots_read++;
        self->call->mark = published()->fence.mark;
        self->call->lane_word = 0;
    }
}

void reclamation_remember(held_snapshots *held)
{
    for (int i = 0; i < READ_DEPTH_MAX && this_task->reading[i]; i++)
        memcpy(held->bytes[i], this_task->reading[i], sizeof held->bytes[i]);
}

void reclamation_check(const held_snapshots *held)
{
    for (int i = 0; i < READ_DEPTH_MAX && this_task->reading[i]; i++) {
        const unsigned char *bytes = (const unsigned char *)this_task->reading[i];
        REQUIRE(memcmp(held->bytes[i], bytes, sizeof held->bytes[i]) == 0,
                "reclamation: a snapshot changed under its reader");
        if (this_task->reading[i] != published())
            REACHED(SNAPSHOT_OUTLIVED);
    }
}
