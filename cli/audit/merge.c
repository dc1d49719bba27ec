/* A tournament whose inner nodes keep the loser of their match. After the winner has left, its
 * successor replays one path to the root, whose nodes are known before any comparison is made. */
#include "merge.h"

#include <stdlib.h>

#include "common/report.h"

enum { BATCH = 4096 };

/* Above every ID, and not so high that adding 1 wraps. */
#define EXHAUSTED (UINT64_C(1) << 63)

typedef struct {
    uint64_t id;
    uint64_t run;
} player;

/* In shuffled input every match is a toss-up, so this does not branch. The earlier run wins a tie.
 */
static inline player play(player *loser, player challenger)
{
    player holder = *loser;
    uint64_t swap = -(uint64_t)(holder.id < challenger.id + (holder.run < challenger.run));
    uint64_t ids = (holder.id ^ challenger.id) & swap;
    uint64_t runs = (holder.run ^ challenger.run) & swap;
    *loser = (player){holder.id ^ ids, holder.run ^ runs};
    return (player){challenger.id ^ ids, challenger.run ^ runs};
}

static bool refill(audit_run *run, const audit_spill *spill)
{
    size_t count = run->spilled < run->buffer_count ? run->spilled : run->buffer_count;
    if (count == 0)
        return true;
    if (!audit_spill_read(spill, run->first_spilled, run->buffer, count))
        return false;
    run->first_spilled += count;
    run->spilled -= count;
    run->next = run->buffer;
    run->end = run->buffer + count;
    return true;
}

static player head_of(const audit_run *runs, size_t index)
{
    const audit_run *run = &runs[index];
    return (player){run->next == run->end ? EXHAUSTED : (uint64_t)run->next->id, index};
}

/* Node n has the children 2n and 2n + 1, and run r is the leaf count + r. Of the two players that
 * reach a node, the first waits there for the second. */
static player seed(player *tree, const audit_run *runs, size_t count)
{
    for (size_t node = 0; node < count; node++)
        tree[node] = (player){EXHAUSTED, count};
    for (size_t index = 0; index < count; index++) {
        player rising = head_of(runs, index);
        size_t node = (count + index) / 2;
        for (; node > 0 && tree[node].run != count; node /= 2)
            rising = play(&tree[node], rising);
        tree[node] = rising;
    }
    return tree[0];
}

static bool drain(player *tree, audit_run *runs, size_t count, const audit_spill *spill,
                  audit_sink *sink, void *context)
{
    audit_record batch[BATCH];
    size_t filled = 0;
    for (player winner = seed(tree, runs, count); winner.id != EXHAUSTED;) {
        size_t index = winner.run;
        audit_run *run = &runs[index];
        batch[filled++] = *run->next++;
        /* The hardware follows only a few runs at once. */
        __builtin_prefetch((const char *)run->next + 128);
        if (run->next == run->end && !refill(run, spill))
            return false;
        winner = head_of(runs, index);
        for (size_t node = (count + index) / 2; node > 0; node /= 2)
            winner = play(&tree[node], winner);

        if (filled == BATCH || winner.id == EXHAUSTED) {
            if (!sink(batch, filled, context))
                return false;
            filled = 0;
        }
    }
    return true;
}

bool audit_merge(audit_run *runs, size_t count, const audit_spill *spill, audit_sink *sink,
                 void *context)
{
    if (count == 0)
        return true;
    for (size_t i = 0; i < count; i++)
        if (runs[i].next == runs[i].end && !refill(&runs[i], spill))
            return false;
    player *tree = malloc(count * sizeof *tree);
    if (!tree)
        return cli_fail(false, "out of memory");
    bool finished = drain(tree, runs, count, spill, sink, context);
    free(tree);
    return finished;
}
