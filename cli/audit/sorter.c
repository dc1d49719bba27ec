#include "sorter.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/radix.h"
#include "common/report.h"
#include "common/scratch.h"

/* ---- The temporary file ---------------------------------------------------------------------- */

static bool fail(const audit_spill *spill, const char *action, int cause)
{
    return cli_fail(false,
                    "cannot %s a temporary file in %s: %s; it takes %zu bytes an ID, and "
                    "--temporary-directory moves it",
                    action, spill->directory, strerror(cause), sizeof(audit_record));
}

static bool spill_write(const audit_record *records, size_t count, void *context)
{
    audit_spill *spill = context;
    if (spill->descriptor < 0)
        spill->descriptor = cli_temporary_file(spill->directory);
    if (spill->descriptor < 0)
        return fail(spill, "create", errno);
    size_t size = count * sizeof *records;
    for (size_t done = 0; done < size;) {
        ssize_t written = write(spill->descriptor, (const char *)records + done, size - done);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return fail(spill, "write", written < 0 ? errno : ENOSPC);
        done += (size_t)written;
    }
    spill->count += count;
    return true;
}

static bool spill_read(const audit_spill *spill, uint64_t first, audit_record *records,
                       size_t count)
{
    size_t size = count * sizeof *records;
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(spill->descriptor, (char *)records + done, size - done,
                            (off_t)(first * sizeof *records + done));
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return fail(spill, "read", got < 0 ? errno : EIO);
        done += (size_t)got;
    }
    return true;
}

/* ---- Sorted runs ----------------------------------------------------------------------------- */

enum {
    AUDIT_RUN_MIN = 8192,   /* only the last run is shorter */
    AUDIT_SORT_MAX = 32768, /* these and their scratch copy stay in the second-level cache */
};

typedef struct audit_run {
    const audit_record *next; /* what is in memory */
    const audit_record *end;
    uint64_t first_spilled; /* what is still in the file */
    uint64_t spilled;
    audit_record *buffer; /* where to read that */
    size_t buffer_count;
} audit_run;

/* Puts the first records in order, equal IDs as they came, and returns how many those are. */
static size_t make_run(audit_record *records, size_t count, audit_record scratch[AUDIT_SORT_MAX])
{
    /* One thread's IDs come in order already. */
    size_t length = count > 0;
    while (length < count && records[length - 1].id <= records[length].id)
        length++;
    if (length == count || length >= AUDIT_RUN_MIN)
        return length;

    length = count < AUDIT_SORT_MAX ? count : AUDIT_SORT_MAX;
    if (radix_sort(records, scratch, length, sizeof *records) == scratch)
        memcpy(records, scratch, length * sizeof *records);
    return length;
}

/* ---- The merge ------------------------------------------------------------------------------- */

/* A tournament whose inner nodes keep the loser of their match. After the winner has left, its
 * successor replays one path to the root, whose nodes are known before any comparison is made. */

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
    if (!spill_read(spill, run->first_spilled, run->buffer, count))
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

/* Feeds `sink` all records by rising ID; equal IDs in the order of their runs. */
static bool merge(audit_run *runs, size_t count, const audit_spill *spill, audit_sink *sink,
                  void *context)
{
    if (count == 0)
        return true;
    for (size_t i = 0; i < count; i++)
        if (runs[i].next == runs[i].end && !refill(&runs[i], spill))
            return false;
    player *tree = calloc(count, sizeof *tree);
    if (!tree)
        return cli_fail(false, "out of memory");
    bool finished = drain(tree, runs, count, spill, sink, context);
    free(tree);
    return finished;
}

/* ---- The sorter ------------------------------------------------------------------------------ */

/* The last merge shares the memory out among the spilled runs. With less than a page each, it would
 * do little but seek. */
enum { BUFFER_MIN = 4096 / sizeof(audit_record) };

bool audit_sorter_open(audit_sorter *sorter, size_t memory, const char *directory)
{
    *sorter = (audit_sorter){
        .capacity = memory / sizeof(audit_record),
        .spill = {.directory = directory, .descriptor = -1},
    };
    /* Only the pages that get used count, so a small file stays cheap. */
    size_t size = sorter->capacity * sizeof(audit_record);
    void *records = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (records != MAP_FAILED) {
        sorter->records = records;
        madvise(records, size, MADV_HUGEPAGE);
    }
    size_t most_runs = sorter->capacity / BUFFER_MIN + sorter->capacity / AUDIT_RUN_MIN + 1;
    sorter->runs = malloc(most_runs * sizeof *sorter->runs);
    sorter->scratch = malloc(AUDIT_SORT_MAX * sizeof *sorter->scratch);
    if (!sorter->records || !sorter->runs || !sorter->scratch)
        return cli_fail(false, "cannot get %zu MiB of memory; lower --memory", memory >> 20);
    return true;
}

void audit_sorter_close(audit_sorter *sorter)
{
    if (sorter->records)
        munmap(sorter->records, sorter->capacity * sizeof(audit_record));
    free(sorter->runs);
    free(sorter->scratch);
    if (sorter->spill.descriptor >= 0)
        close(sorter->spill.descriptor);
}

static bool empty_memory(audit_sorter *sorter, audit_sink *sink, void *context)
{
    audit_run *runs = sorter->runs + sorter->spilled_runs;
    size_t count = 0;
    audit_record *end = sorter->records + sorter->count;
    for (audit_record *next = sorter->records; next < end; count++) {
        runs[count] = (audit_run){.next = next};
        next += make_run(next, (size_t)(end - next), sorter->scratch);
        runs[count].end = next;
    }
    sorter->count = 0;
    return merge(runs, count, &sorter->spill, sink, context);
}

bool audit_sorter_spill(audit_sorter *sorter)
{
    audit_run run = {.first_spilled = sorter->spill.count, .spilled = sorter->count};
    if (sorter->spilled_runs == sorter->capacity / BUFFER_MIN)
        return cli_fail(false, "this much memory sorts at most %" PRIu64 " IDs; raise --memory",
                        sorter->spill.count);
    if (!empty_memory(sorter, spill_write, &sorter->spill))
        return false;
    sorter->runs[sorter->spilled_runs++] = run;
    return true;
}

bool audit_sorter_finish(audit_sorter *sorter, audit_sink *sink, void *context)
{
    if (sorter->spilled_runs == 0)
        return empty_memory(sorter, sink, context);
    if (!audit_sorter_spill(sorter))
        return false;

    /* A share that stays in the cache between the read and its use is faster than a larger one. */
    size_t share = sorter->capacity / sorter->spilled_runs;
    share = share < AUDIT_SORT_MAX ? share : AUDIT_SORT_MAX;
    for (size_t i = 0; i < sorter->spilled_runs; i++) {
        sorter->runs[i].buffer = sorter->records + i * share;
        sorter->runs[i].buffer_count = share;
    }
    return merge(sorter->runs, sorter->spilled_runs, &sorter->spill, sink, context);
}
