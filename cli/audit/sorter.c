#include "sorter.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "common/report.h"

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
    audit_spill_close(&sorter->spill);
}

static bool empty_memory(audit_sorter *sorter, audit_sink *sink, void *context)
{
    audit_run *runs = sorter->runs + sorter->spilled_runs;
    size_t count = 0;
    audit_record *end = sorter->records + sorter->count;
    for (audit_record *next = sorter->records; next < end; count++) {
        runs[count] = (audit_run){.next = next};
        next += audit_make_run(next, (size_t)(end - next), sorter->scratch);
        runs[count].end = next;
    }
    sorter->count = 0;
    return audit_merge(runs, count, &sorter->spill, sink, context);
}

static bool write_records(const audit_record *records, size_t count, void *spill)
{
    return audit_spill_write(spill, records, count);
}

bool audit_sorter_spill(audit_sorter *sorter)
{
    audit_run run = {.first_spilled = sorter->spill.count, .spilled = sorter->count};
    if (sorter->spilled_runs == sorter->capacity / BUFFER_MIN)
        return cli_fail(false, "this much memory sorts at most %" PRIu64 " IDs; raise --memory",
                        sorter->spill.count);
    if (!empty_memory(sorter, write_records, &sorter->spill))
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
    return audit_merge(sorter->runs, sorter->spilled_runs, &sorter->spill, sink, context);
}
