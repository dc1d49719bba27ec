#include "segments.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "calls.h"
#include "chance.h"
#include "clocks.h"
#include "faults.h"
#include "journal.h"
#include "ledger.h"

enum { MIDDLE = offsetof(sleet_snapshot, fence.mark) / 8 };

static lineage *known;

void segments_note_mapping(void *start, size_t size, int file)
{
    life *own = this_task->process->life;
    struct stat status = {0};
    REQUIRE(file < 0 || fstat(file, &status) == 0, "cannot look at a segment");
    bool is_moved = own->segment; /* to where callers look for the lanes */
    own->segment = start;
    if (is_moved)
        return;
    own->segment_size = size;
    for (own->lineage = known; own->lineage; own->lineage = own->lineage->earlier)
        if (file >= 0 && own->lineage->inode == status.st_ino)
            return;
    own->lineage = malloc(sizeof *own->lineage);
    REQUIRE(own->lineage, "no room for a segment");
    *own->lineage = (lineage){.inode = status.st_ino,
                              .sandbox = process_sandbox(this_task->process),
                              .keeper_left_ns = LONG_AGO_NS,
                              .hindered_until_ns = LONG_AGO_NS,
                              .made_ns = tasks_now_ns,
                              .earlier = known};
    known = own->lineage;
}

static const sleet_latch *own_latch(void)
{
    const life *own = this_task->process ? this_task->process->life : NULL;
    return own && own->segment ? &own->segment->latch : NULL;
}

/* Its index among all the copies' words, or -1. */
static ptrdiff_t place_in_copies(const sleet_latch *latch, const uint64_t *word)
{
    uintptr_t offset = (uintptr_t)word - (uintptr_t)(latch ? latch->copies : NULL);
    return latch && offset < sizeof latch->copies ? (ptrdiff_t)(offset / 8) : -1;
}

static lineage *own_lineage(void)
{
    return this_task->process->life->lineage;
}

static sleet_keeper_state published(const sleet_latch *latch)
{
    sleet_keeper_state state;
    memcpy(&state, latch->copies[latch->word % SLEET_LATCH_COPIES], sizeof state);
    return state;
}

/* Its offset in the sleet_lane_state of a CPU, a stream or the shared word; or
 * SIZE_MAX. */
static size_t place_in_state(const uint64_t *word)
{
    if (!own_latch())
        return SIZE_MAX;
    const life *own = this_task->process->life;
    const sleet_segment_header *header = &own->segment->header;
    size_t size = own->segment_size, offset = (uintptr_t)word - (uintptr_t)own->segment;
    bool is_state =
        offset - offsetof(sleet_segment_start, shared.lane) < sizeof(sleet_lane_state) ||
        (offset >= sizeof(sleet_segment_start) && offset < sleet_segment_table_offset(header)) ||
        size - offset - 1 < (size_t)header->cpu_limit * SLEET_PAGE;
    return is_state ? offset % sizeof(sleet_lane_state) : SIZE_MAX;
}

bool segments_is_point(const uint64_t *word, bool is_load)
{
    ptrdiff_t place = place_in_copies(own_latch(), word);
    if (place < 0 && is_load) {
        size_t field = place_in_state(word);
        return field <= offsetof(sleet_stream, limit) || field == offsetof(sleet_stream, count) ||
               field >= sizeof(sleet_stream);
    }
    return place < 0 || place % SLEET_LATCH_WORDS == MIDDLE;
}

bool segments_may_fall(const uint64_t *word)
{
    const sleet_segment_start *start = this_task->process->life->segment;
    uintptr_t place = (uintptr_t)word;
    return place - (uintptr_t)start < offsetof(sleet_segment_start, shared) ||
           place - (uintptr_t)start->latch.writers < sizeof start->latch.writers;
}

bool segments_is_reading(void)
{
    return this_task->call && this_task->call->is_reading;
}

void segments_note_load(const uint64_t *word)
{
    const sleet_latch *latch = own_latch();
    call *made = this_task->call;
    if (!made || !latch)
        return;
    ptrdiff_t place = place_in_copies(latch, word);
    if (place >= 0) {
        made->is_reading = true;
        made->is_torn = made->stores != own_lineage()->stores[place / SLEET_LATCH_WORDS];
    } else if (word == &latch->word) {
        if (made->is_reading && made->latch_word != *word)
            REACHED(SNAPSHOT_OUTLIVED);
        made->is_reading = false;
        made->latch_word = *word;
        made->stores = own_lineage()->stores[*word % SLEET_LATCH_COPIES];
        made->mark = published(latch).snapshot.fence.mark;
    }
}

static void check_limit(const uint64_t *place, uint64_t limit)
{
    if (!limit || place_in_state(place) != offsetof(sleet_stream, limit))
        return;
    uint64_t word = place[-1];
    if (word <= INT64_MAX) /* or it is sealed */
        ledger_check_span(this_task->process->life, (int64_t)word, (int64_t)limit, "a tick scale");
}

/* For a keeper that is about to publish a higher mark: the claim that had it confirmed may end. */
static void tempt_claim(const sleet_latch *latch, uint64_t mark)
{
    if (this_task->process->life->shares && scenario_allows(FAULT_REVOCATION) &&
        mark > (uint64_t)published(latch).snapshot.fence.mark && chance_one_in(8)) {
        faults_strike(FAULT_REVOCATION);
        faults_strike(FAULT_FREEZE);
    }
}

void segments_note_store(const uint64_t *word, uint64_t value)
{
    check_limit(word, value);
    const sleet_latch *latch = own_latch();
    ptrdiff_t place = place_in_copies(latch, word);
    if (place < 0)
        return;
    uint64_t copy = (uint64_t)place / SLEET_LATCH_WORDS;
    if (place % SLEET_LATCH_WORDS == MIDDLE) {
        segments_tempt_fate();
        if (scenario.kills_writers && this_task->process->life->shares && chance_one_in(40))
            faults_strike(FAULT_CRASH);
        tempt_claim(latch, value);
    }
    REQUIRE(copy != latch->word % SLEET_LATCH_COPIES, "latch: the published copy is written to");
    own_lineage()->stores[copy]++;
}

void segments_tempt_fate(void)
{
    if (this_task->process->life->shares && chance_one_in(4 * scenario.disk_odds))
        faults_strike(FAULT_FREEZE | FAULT_CRASH);
}

bool segments_is_replaced(void)
{
    const life *own = this_task->process->life;
    return own->gen && own->lineage->keeper && own->lineage->keeper != own;
}

bool segments_is_stalled(const life *member)
{
    return scenario.max_skew_ns && clocks_last_step_ns() >= 0 &&
           published(&member->segment->latch).snapshot.fence.refusal == SLEET_ECLOCK;
}

/* A mark that a former claim had confirmed would open ticks of another machine ID. */
static void check_fence(const sleet_fence *before, const sleet_fence *after)
{
    REQUIRE(after->mark >= before->mark && after->floor >= before->floor,
            "latch: the published fence falls");
    int shift = scenario.shift[SLEET_FIELD_TIME];
    if (after->mark > after->floor && (after->mark != before->mark || after->node != before->node))
        ledger_enter_fence(this_task->process->life, after->floor << shift,
                           after->mark << shift | (int64_t)after->node);
}

static void note_writer(size_t copy, uint64_t member)
{
    task **writer = &own_lineage()->writers[copy];
    if (!member) {
        REACHED(COPY_FREED);
        REQUIRE((*writer)->ended, "latch: a copy is taken from a writer that lives");
    }
    *writer = this_task;
}

void segments_note_cas(const uint64_t *word, bool succeeds, uint64_t desired)
{
    const sleet_latch *latch = own_latch();
    for (size_t copy = 0; latch && succeeds && copy < SLEET_LATCH_COPIES; copy++)
        if (word == &latch->writers[copy])
            note_writer(copy, desired);
    if (!latch || word != &latch->word)
        return;
    if (!succeeds) {
        if (segments_is_replaced())
            REACHED(LATE_PUBLISH);
        return;
    }
    sleet_keeper_state before = published(latch), after;
    memcpy(&after, latch->copies[desired % SLEET_LATCH_COPIES], sizeof after);
    check_fence(&before.snapshot.fence, &after.snapshot.fence);
    life *own = this_task->process->life;
    if (after.keeper && after.keeper != before.keeper) {
        own->lineage->keeper = own;
        if (before.keeper)
            REACHED(TAKEOVER);
    }
    if (before.snapshot.fence.mark && after.snapshot.fence.floor > before.snapshot.fence.floor &&
        !own->gen)
        REACHED(OLD_SEGMENT_CLAIMED);
}

static void replace_by_copy(const char *path)
{
    static char bytes[1 << 20];
    FILE *stream = fopen(path, "rb");
    REQUIRE(stream, "cannot open %s", path);
    size_t size = fread(bytes, 1, sizeof bytes, stream);
    REQUIRE(fclose(stream) == 0 && unlink(path) == 0 && (stream = fopen(path, "wb")) &&
                fwrite(bytes, 1, size, stream) == size && fclose(stream) == 0,
            "cannot copy %s", path);
}

void segments_upset(void)
{
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/share-*/segment-*", scenario.scratch);
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0)
        return;
    REACHED(SEGMENT_UPSET);
    for (lineage *each = known; each; each = each->earlier)
        each->is_hidden = true;
    bool copies = chance_one_in(2);
    TRACE("the segments are %s", copies ? "replaced by copies" : "deleted");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        if (copies)
            replace_by_copy(found.gl_pathv[i]);
        else
            unlink(found.gl_pathv[i]);
    }
    globfree(&found);
}

void segments_boot(void)
{
    static int boots;
    FILE *stream = fopen(scenario.boot_id_path, "w");
    REQUIRE(stream && fprintf(stream, "boot-%d\n", ++boots) > 0 && fclose(stream) == 0,
            "cannot write the boot ID");
}
