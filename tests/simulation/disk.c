#include "disk.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "chance.h"
#include "journal.h"
#include "registry/record_file.h"

enum { BLOCK_SIZE = 4096, BLOCKS = 2, NAMES_MAX = MACHINE_LIMIT + 4 };

typedef struct {
    unsigned char bytes[BLOCKS * BLOCK_SIZE];
    size_t size;
} image;

struct disk_file {
    char name[64];   /* empty while it has only a temporary one */
    int64_t machine; /* or -1, if it is no record */
    image cached, durable;
    bool dirty[BLOCKS];
    bool name_is_durable;
    int noted_claim; /* the number of the last to write its note */
    int failed_syncs;
};

static disk_file *named[NAMES_MAX];
static int named_count;
static bool folder_is_durable;
static int64_t failing_until_ns;

disk_file *disk_create(void)
{
    disk_file *file = calloc(1, sizeof *file);
    REQUIRE(file, "no room for a file");
    file->machine = -1;
    return file;
}

disk_file *disk_find(const char *name)
{
    for (int i = 0; i < named_count; i++)
        if (strcmp(named[i]->name, name) == 0)
            return named[i];
    return NULL;
}

bool disk_is_current(const disk_file *file)
{
    return disk_find(file->name) == file;
}

void disk_link(disk_file *file, const char *name)
{
    int64_t datacenter;
    snprintf(file->name, sizeof file->name, "%s", name);
    if (!sleet_record_file_is_named(name, 0, &datacenter, &file->machine))
        file->machine = -1;
    REQUIRE(named_count < NAMES_MAX && file->machine < MACHINE_LIMIT, "a stray file: %s", name);
    named[named_count++] = file;
}

static int64_t mark_in(const disk_file *file, const image *contents)
{
    sleet_record record;
    int first_to_write;
    const char *fault =
        sleet_record_decode(contents->bytes, contents->size, &record, &first_to_write);
    REQUIRE(!fault, "record: %s %s", file->name, fault);
    return record.node.mark_ms;
}

static void tell_ledger(const disk_file *file, claim *writer)
{
    if (file->machine >= 0 && folder_is_durable && file->name_is_durable && disk_is_current(file))
        ledger_set_durable_mark(file->machine, mark_in(file, &file->durable), writer);
}

claim *disk_claim(const disk_file *file, life *holder)
{
    if (file->machine < 0)
        return NULL;
    return ledger_add_claim(holder, file->machine, mark_in(file, &file->cached));
}

claim *disk_last_claim(const disk_file *file, const life *holder)
{
    claim *last = holder->lineage->claims;
    while (last && last->machine != file->machine)
        last = last->earlier;
    REQUIRE(last, "claim: a member joins one that its segment never made");
    return last;
}

int disk_failed_syncs(const disk_file *file)
{
    return file->failed_syncs;
}

/* Or -1. */
static int64_t cached_mark(const disk_file *file, size_t offset)
{
    sleet_record record;
    return sleet_record_decode_copy(file->cached.bytes, file->cached.size,
                                    offset >= SLEET_COPY_DISTANCE, &record)
               ? record.node.mark_ms
               : -1;
}

/* The other copy and the ledger would hide both faults, but for a rare second one. */
static void check_write(disk_file *file, size_t offset, int64_t former_ms, const claim *writer)
{
    REQUIRE(writer->number >= file->noted_claim,
            "claim: one of machine %" PRId64 " writes after a later one was made", file->machine);
    if (offset == SLEET_NOTE_OFFSET)
        file->noted_claim = writer->number;
    else if (writer->is_shared)
        REQUIRE(cached_mark(file, offset) >= former_ms,
                "record: a member lowers the mark in a copy of %s", file->name);
}

void disk_write(disk_file *file, const void *bytes, size_t size, size_t offset, const claim *writer)
{
    REQUIRE(size > 0 && offset + size <= sizeof file->cached.bytes, "a stray write");
    int64_t former_ms = writer && writer->is_shared ? cached_mark(file, offset) : -1;
    memcpy(file->cached.bytes + offset, bytes, size);
    if (writer && size == SLEET_COPY_SIZE)
        check_write(file, offset, former_ms, writer);
    if (offset + size > file->cached.size)
        file->cached.size = offset + size;
    for (size_t block = offset / BLOCK_SIZE; block * BLOCK_SIZE < offset + size; block++)
        file->dirty[block] = true;
}

static void write_back(disk_file *file, size_t block, size_t size)
{
    size_t offset = block * BLOCK_SIZE;
    memcpy(file->durable.bytes + offset, file->cached.bytes + offset, size);
    file->durable.size = file->cached.size;
}

void disk_sync(disk_file *file, claim *writer)
{
    for (size_t block = 0; block < BLOCKS; block++) {
        if (file->dirty[block])
            write_back(file, block, BLOCK_SIZE);
        file->dirty[block] = false;
    }
    tell_ledger(file, writer);
}

void disk_fail_sync(disk_file *file)
{
    file->failed_syncs++;
    for (size_t block = 0; block < BLOCKS; block++)
        file->dirty[block] = file->dirty[block] && chance_one_in(2);
    disk_sync(file, NULL);
}

void disk_sync_names(void)
{
    for (int i = 0; i < named_count; i++) {
        if (named[i]->name_is_durable)
            continue;
        named[i]->name_is_durable = true;
        tell_ledger(named[i], NULL);
    }
}

void disk_sync_folder_name(void)
{
    if (folder_is_durable)
        return;
    folder_is_durable = true;
    for (int i = 0; i < named_count; i++)
        tell_ledger(named[i], NULL);
}

bool disk_has_both_copies_unsynced(const disk_file *file)
{
    return file->machine >= 0 && file->dirty[0] && file->dirty[1];
}

bool disk_fails(void)
{
    bool fails = scenario_allows(FAULT_DISK_ERROR) &&
                 (tasks_now_ns < failing_until_ns ? !chance_one_in(4)
                                                  : chance_one_in(2 * scenario.disk_odds));
    if (fails)
        REACHED(DISK_ERROR);
    return fails;
}

void disk_fail_for(int64_t ns)
{
    failing_until_ns = tasks_now_ns + ns;
}

/* Puts a new real file in the place of the old, or none. */
static void rewrite(const disk_file *file, const image *contents)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", scenario.registry, file->name);
    REQUIRE(unlink(path) == 0, "cannot remove %s", path);
    if (!contents)
        return;
    FILE *stream = fopen(path, "wb");
    REQUIRE(stream, "cannot create %s", path);
    size_t written = fwrite(contents->bytes, 1, contents->size, stream);
    REQUIRE(fclose(stream) == 0 && written == contents->size, "cannot write %s", path);
}

void disk_replace_record(void)
{
    disk_file **place = named_count ? &named[chance_between(0, named_count - 1)] : NULL;
    if (!place || (*place)->machine < 0)
        return;
    REACHED(REVOCATION);
    TRACE("%s is replaced by a copy", (*place)->name);
    disk_file *copy = disk_create();
    *copy = **place;
    if (!chance_one_in(3))
        memset(copy->cached.bytes + SLEET_NOTE_OFFSET, 0, SLEET_NOTE_SIZE);
    copy->durable = copy->cached;
    copy->name_is_durable = true;
    *place = copy;
    rewrite(copy, &copy->cached);
    disk_sync(copy, NULL);
}

static void settle_block(disk_file *file, size_t block)
{
    if (chance_one_in(4)) {
        REACHED(WRITE_LOST);
    } else if (!chance_one_in(4)) {
        REACHED(WRITE_TORN);
        TRACE("block %zu of %s is torn", block, file->name);
        write_back(file, block, (size_t)chance_between(1, SLEET_COPY_SIZE - 1));
    } else {
        write_back(file, block, BLOCK_SIZE);
    }
}

/* Either copy of a record must be enough. Only where the two are alike, lest it take the last. */
static void decay(disk_file *file)
{
    unsigned char *bytes = file->durable.bytes;
    if (memcmp(bytes, bytes + SLEET_COPY_DISTANCE, SLEET_COPY_SIZE) != 0)
        return;
    REACHED(DECAY);
    TRACE("a copy in %s decays", file->name);
    bytes += CHANCE_PICK(0, SLEET_COPY_DISTANCE);
    bytes[chance_between(0, SLEET_COPY_SIZE - 1)] ^= 0x10;
}

void disk_cut_power(void)
{
    for (int i = named_count; i-- > 0;) {
        disk_file *file = named[i];
        if (!folder_is_durable || (!file->name_is_durable && chance_one_in(2))) {
            REACHED(NAME_LOST);
            TRACE("%s is lost", file->name);
            rewrite(file, NULL);
            named[i] = named[--named_count];
            continue;
        }
        for (size_t block = 0; block < BLOCKS; block++)
            if (file->dirty[block])
                settle_block(file, block);
        if (file->machine >= 0 && chance_one_in(4))
            decay(file);
        file->cached = file->durable;
        file->name_is_durable = true;
        rewrite(file, &file->cached);
        disk_sync(file, NULL);
    }
}
