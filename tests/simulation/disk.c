#include "disk.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "chance.h"
#include "hindrances.h"
#include "journal.h"
#include "registry/directory/record.h"

enum { BLOCK_SIZE = 4096, BLOCKS = 2 };

typedef struct {
    unsigned char bytes[BLOCKS * BLOCK_SIZE];
    size_t size;
} image;

struct disk_file {
    ino_t inode;
    char name[64];   /* empty while it has only a temporary one */
    int64_t machine; /* or -1, if it is no record */
    image cached, durable;
    int64_t mark_ms; /* the cached one */
    bool dirty[BLOCKS];
    bool is_current;
    bool name_is_durable;
    authorship authors;
    int failed_syncs;
    disk_file *earlier;
};

static disk_file *files;
static bool folder_is_durable;
static int64_t failing_until_ns;

static disk_file *add_file(ino_t inode)
{
    disk_file *file = malloc(sizeof *file);
    REQUIRE(file, "no room for a file");
    *file = (disk_file){.inode = inode, .machine = -1, .earlier = files};
    return files = file;
}

/* tmpfs gives no inode number twice. */
disk_file *disk_file_of(ino_t inode)
{
    disk_file *file = files;
    while (file && file->inode != inode)
        file = file->earlier;
    return file ? file : add_file(inode);
}

static const char *path_of(const disk_file *file)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", scenario.registry, file->name);
    return path;
}

static bool is_in_place(const disk_file *file)
{
    struct stat status;
    return *file->name && stat(path_of(file), &status) == 0 && status.st_ino == file->inode;
}

bool disk_is_current(const disk_file *file)
{
    return file->is_current;
}

void disk_link(disk_file *file, const char *name)
{
    snprintf(file->name, sizeof file->name, "%s", name);
    if (strncmp(name, "machine-", strlen("machine-")) == 0)
        file->machine = strtol(strrchr(name, '-') + 1, NULL, 10);
    REQUIRE(file->machine < MACHINE_LIMIT, "a stray file: %s", name);
    file->is_current = is_in_place(file);
}

const char *disk_name(const disk_file *file)
{
    return file->name;
}

const authorship *disk_authorship(const disk_file *file)
{
    return &file->authors;
}

disk_file *disk_draw_record(void)
{
    disk_file *chosen = NULL;
    int64_t count = 0;
    for (disk_file *file = files; file; file = file->earlier)
        if (file->is_current && file->machine >= 0 && chance_one_in(++count))
            chosen = file;
    return chosen;
}

static int64_t mark_in(const disk_file *file, const image *contents)
{
    sleet_copy record;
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
    return ledger_add_claim(holder, file->machine, file->mark_ms);
}

claim *disk_last_claim(const disk_file *file, const life *holder)
{
    claim *last = file->authors.nonce_owner;
    if (last && last->lineage == holder->lineage)
        return last;
    last = holder->lineage->claims;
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
    sleet_copy record;
    return sleet_record_decode_copy(file->cached.bytes, file->cached.size,
                                    offset >= SLEET_COPY_DISTANCE, &record)
               ? record.node.mark_ms
               : -1;
}

void disk_find_rival_marks(const lineage *own, int64_t now_ms, bool taken[MACHINE_LIMIT])
{
    for (const disk_file *file = files; file; file = file->earlier) {
        const claim *writer = file->authors.last_writer;
        if (file->is_current && writer && writer->lineage != own)
            taken[file->machine] |= file->mark_ms + scenario.tick_ms > now_ms;
    }
}

void disk_note_read(const disk_file *file, viewpoint *view)
{
    if (file->machine >= 0)
        ownership_note_read(&file->authors, view, file->mark_ms);
}

/* The other copy and the ledger would hide a mark that falls, but for a rare second fault. */
static void check_copy(disk_file *file, size_t offset, int64_t former_ms, viewpoint *view,
                       bool changes)
{
    claim *writer = view->claim;
    int64_t mark_ms = cached_mark(file, offset);
    file->mark_ms = sleet_max(cached_mark(file, 0), cached_mark(file, SLEET_COPY_DISTANCE));
    ledger_note_write(writer, mark_ms);
    if (!changes)
        ownership_note_same_bytes(&file->authors, view);
    if (!changes || ownership_check_copy(&file->authors, view, mark_ms) || mark_ms < 0)
        return;
    REQUIRE(mark_ms >= writer->floor_ms,
            "fence: the mark of machine %" PRId64 " fell to %" PRId64 ", below the floor %" PRId64,
            file->machine, mark_ms, writer->floor_ms);
    REQUIRE(!writer->is_shared || mark_ms >= former_ms,
            "record: a member lowers the mark in a copy of %s", file->name);
}

void disk_write(disk_file *file, const void *bytes, size_t size, size_t offset, viewpoint *view)
{
    REQUIRE(size > 0 && offset + size <= sizeof file->cached.bytes, "a stray write");
    int64_t former_ms = view->claim && view->claim->is_shared ? cached_mark(file, offset) : -1;
    bool changes = memcmp(file->cached.bytes + offset, bytes, size) != 0;
    memcpy(file->cached.bytes + offset, bytes, size);
    if (view->claim && changes)
        TRACE("%s changes at byte %zu", file->name, offset);
    if (view->claim && (offset < SLEET_NOTE_OFFSET || offset >= SLEET_COPY_DISTANCE))
        check_copy(file, offset, former_ms, view, changes);
    else if (view->claim && changes)
        ownership_check_note(&file->authors, view,
                             offset + size == SLEET_NOTE_OFFSET + SLEET_NOTE_SIZE);
    if (offset + size > file->cached.size)
        file->cached.size = offset + size;
    for (size_t block = offset / BLOCK_SIZE; block * BLOCK_SIZE < offset + size; block++)
        file->dirty[block] = true;
}

/* Makes the real file the same as the cached one. `mode` is fopen's. */
static void store(disk_file *file, const char *mode)
{
    struct stat status;
    FILE *stream = fopen(path_of(file), mode);
    REQUIRE(stream && fstat(fileno(stream), &status) == 0, "cannot open %s", path_of(file));
    size_t written = fwrite(file->cached.bytes, 1, file->cached.size, stream);
    REQUIRE(fclose(stream) == 0 && written == file->cached.size, "cannot write %s", path_of(file));
    file->inode = status.st_ino;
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
    for (disk_file *file = files; file; file = file->earlier) {
        if (!file->is_current || file->name_is_durable)
            continue;
        file->name_is_durable = true;
        tell_ledger(file, NULL);
    }
}

void disk_sync_folder_name(void)
{
    if (folder_is_durable)
        return;
    folder_is_durable = true;
    for (const disk_file *file = files; file; file = file->earlier)
        tell_ledger(file, NULL);
}

void disk_forget_folder_name(void)
{
    folder_is_durable = false;
}

void disk_follow_names(void)
{
    bool any_is_back = false;
    for (disk_file *file = files; file; file = file->earlier) {
        if (file->is_current == is_in_place(file))
            continue;
        file->is_current = !file->is_current;
        if (file->machine >= 0)
            ledger_excuse(file->machine);
        if (!file->is_current)
            continue;
        /* Its holder may have written to it meanwhile, and find only now that it is in place. */
        any_is_back = folder_is_durable = file->name_is_durable = true;
        tell_ledger(file, file->authors.last_writer);
    }
    if (any_is_back)
        disk_sync_names();
}

bool disk_extend_at_once(disk_file *file, viewpoint *view, int64_t mark_ms)
{
    sleet_copy record;
    if (!file->is_current || view->changes != file->authors.changes ||
        !sleet_record_decode_copy(file->cached.bytes, file->cached.size, 0, &record))
        return false;
    record.node.mark_ms = sleet_max(file->mark_ms + 1, mark_ms);
    record.serial = (uint16_t)(record.serial + 2049); /* a clone numbers its writes by its clock */
    unsigned char copy[SLEET_COPY_SIZE];
    sleet_record_encode(&record, copy);
    disk_write(file, copy, sizeof copy, 0, view);
    disk_write(file, copy, sizeof copy, SLEET_COPY_DISTANCE, view);
    store(file, "r+b");
    disk_sync(file, view->claim);
    return true;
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
    if (fails) {
        REACHED(DISK_ERROR);
        TRACE("the disk fails");
        hindrances_note_fault(0);
    }
    return fails;
}

void disk_fail_for(int64_t ns)
{
    failing_until_ns = tasks_now_ns + ns;
}

static void remove_file(disk_file *file)
{
    REQUIRE(unlink(path_of(file)) == 0, "cannot remove %s", path_of(file));
    file->is_current = false;
}

void disk_replace_record(void)
{
    disk_file *record = disk_draw_record();
    if (!record)
        return;
    REACHED(REVOCATION);
    TRACE("%s is replaced by a copy", record->name);
    hindrances_note_fault(0);
    disk_file *copy = add_file(0), *earlier = copy->earlier;
    *copy = *record;
    copy->earlier = earlier;
    if (!chance_one_in(3)) {
        memset(copy->cached.bytes + SLEET_NOTE_OFFSET, 0, SLEET_NOTE_SIZE);
        copy->authors.nonce_owner = NULL;
    }
    copy->durable = copy->cached;
    copy->name_is_durable = true;
    remove_file(record);
    store(copy, "wb");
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
    for (disk_file *file = files; file; file = file->earlier) {
        if (!file->is_current)
            continue;
        if (!folder_is_durable || (!file->name_is_durable && chance_one_in(2))) {
            REACHED(NAME_LOST);
            TRACE("%s is lost", file->name);
            remove_file(file);
            continue;
        }
        for (size_t block = 0; block < BLOCKS; block++)
            if (file->dirty[block])
                settle_block(file, block);
        if (file->machine >= 0 && chance_one_in(4))
            decay(file);
        file->cached = file->durable;
        file->authors = (authorship){.changes = file->authors.changes + 1,
                                     .last_writer = file->authors.last_writer};
        file->name_is_durable = true;
        if (file->machine >= 0)
            file->mark_ms = mark_in(file, &file->cached);
        store(file, "wb");
        disk_sync(file, NULL);
    }
}
