#include "registry/directory/record_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/system_clock.h"

#define PREFIX "machine-"

static void write_name(char *name, size_t size, int era, int64_t datacenter, int64_t machine)
{
    int length = snprintf(name, size, PREFIX "%" PRId64 "-%" PRId64, datacenter, machine);
    if (era > 0)
        snprintf(name + length, size - (size_t)length, ".%d", era);
}

void sleet_record_file_init(sleet_record_file *file, const sleet_folder *folder,
                            const char *layout_key, int era, int64_t datacenter, int64_t machine)
{
    *file = (sleet_record_file){
        .folder = folder,
        .file = SLEET_NO_HANDLE,
        .record.node = {.datacenter = datacenter, .machine = machine},
    };
    snprintf(file->record.layout_key, sizeof file->record.layout_key, "%s", layout_key);
    write_name(file->name, sizeof file->name, era, datacenter, machine);
}

bool sleet_record_file_is_named(const char *name, int era, int64_t *datacenter, int64_t *machine)
{
    if (strncmp(name, PREFIX, strlen(PREFIX)) != 0)
        return false;
    char *end;
    *datacenter = strtoll(name + strlen(PREFIX), &end, 10);
    *machine = *end ? strtoll(end + 1, NULL, 10) : -1;
    char expected[sizeof((sleet_record_file *)0)->name];
    write_name(expected, sizeof expected, era, *datacenter, *machine);
    return *datacenter >= 0 && *machine >= 0 && strcmp(name, expected) == 0;
}

int sleet_record_file_refuse(const sleet_record_file *file, const char *fault, sleet_error *error)
{
    return sleet_fail(error, SLEET_EIO,
                      "%.110s/%s %s; its mark is unknown, so use another machine ID",
                      file->folder->path, file->name, fault);
}

static int read_record(sleet_record_file *file, sleet_error *error)
{
    unsigned char bytes[SLEET_RECORD_FILE_SIZE + 1];
    ssize_t size = sleet_file_read(&file->file, bytes, sizeof bytes);
    if (size < 0)
        return sleet_folder_fail(file->folder, file->name, "read", error);

    sleet_copy found;
    const char *fault = sleet_record_decode(bytes, (size_t)size, &found, &file->first_to_write);
    if (!fault && (found.node.datacenter != file->record.node.datacenter ||
                   found.node.machine != file->record.node.machine ||
                   strcmp(found.layout_key, file->record.layout_key) != 0))
        fault = "belongs to another machine ID or layout";
    if (fault)
        return sleet_record_file_refuse(file, fault, error);
    file->record = found;
    file->note = sleet_note_decode(bytes);
    file->has_note = bytes[SLEET_NOTE_OFFSET] != 0;
    memcpy(file->ownership.confirmed[0], bytes, SLEET_COPY_SIZE);
    memcpy(file->ownership.confirmed[1], bytes + SLEET_COPY_DISTANCE, SLEET_COPY_SIZE);
    return 0;
}

/* Of a file that its holder may be writing: one read can overlap the writes of both copies. */
static int read_live_record(sleet_record_file *file, sleet_error *error)
{
    return read_record(file, NULL) == 0 ? 0 : read_record(file, error);
}

static void describe(sleet_record_file *file, bool held, sleet_node *node)
{
    int status = held ? read_live_record(file, NULL) : read_record(file, NULL);
    *node = file->record.node;
    if (status != 0) {
        node->state = SLEET_NODE_DAMAGED;
    } else if (node->state == SLEET_NODE_FREE && held) {
        node->state = SLEET_NODE_HELD;
        memcpy(node->share, file->note.share, sizeof node->share);
    } else if (node->state == SLEET_NODE_FREE) { /* a holder that died left its name behind */
        *node = (sleet_node){node->datacenter, node->machine, .mark_ms = node->mark_ms};
    }
}

static void describe_unusable(const sleet_record_file *file, int status, sleet_node *node)
{
    *node = file->record.node;
    node->unreadable = status == SLEET_FORBIDDEN;
    node->state = node->unreadable ? SLEET_NODE_HELD : SLEET_NODE_DAMAGED;
}

/* Each holder of a shared claim also locks a byte far past the end that stands for its segment. */
static struct flock segment_lock(const sleet_record_file *file, short type)
{
    return (struct flock){
        .l_type = type, .l_start = (off_t)(1 << 30 | file->segment.hash % (1 << 30)), .l_len = 1};
}

static bool is_locked_by_own_segment(const sleet_record_file *file)
{
    return file->segment.has_lost && sleet_file_is_locked(&file->file, segment_lock(file, F_WRLCK));
}

int sleet_record_file_look(sleet_record_file *file, sleet_node *node, sleet_error *error)
{
    int status = sleet_file_open(&file->file, file->folder, file->name, O_RDONLY, error);
    if (status == SLEET_IRREGULAR || status == SLEET_FORBIDDEN) {
        describe_unusable(file, status, node);
        return 0;
    }
    if (status == 0)
        describe(file,
                 sleet_file_is_locked(&file->file, (struct flock){.l_type = F_WRLCK}) &&
                     !is_locked_by_own_segment(file),
                 node);
    sleet_handle_close(&file->file);
    return status;
}

static int lock_record(const sleet_record_file *file, short type, sleet_error *error)
{
    struct flock lock = {.l_type = type, .l_len = SLEET_RECORD_FILE_SIZE};
    return sleet_file_lock(&file->file, lock, file->folder, file->name, error);
}

int sleet_record_file_lock_writes(const sleet_record_file *file, short type, sleet_error *error)
{
    struct flock lock = {.l_type = type, .l_start = SLEET_RECORD_FILE_SIZE, .l_len = 1};
    return sleet_file_lock(&file->file, lock, file->folder, file->name, error);
}

static int lock_as_member(const sleet_record_file *file, sleet_error *error)
{
    return sleet_file_lock(&file->file, segment_lock(file, F_RDLCK), file->folder, file->name,
                           error);
}

/* A member that is idle or stopped keeps its lock after the segment's claim is lost, and must not
 * keep the segment from the next. All locks on a record are one segment's, so one member's shows
 * whose they are. The read lock comes first, lest the record change hands after the look. */
static bool lock_beside_members(const sleet_record_file *file)
{
    return is_locked_by_own_segment(file) && lock_record(file, F_RDLCK, NULL) == 0 &&
           is_locked_by_own_segment(file) &&
           sleet_record_file_lock_writes(file, F_WRLCK, NULL) == 0;
}

int sleet_record_file_take(sleet_record_file *file, sleet_node *obstacle, sleet_error *error)
{
    unsigned char unused[SLEET_RECORD_FILE_SIZE] = {0};
    sleet_record_encode(&file->record, unused);
    sleet_record_encode(&file->record, unused + SLEET_COPY_DISTANCE);
    int status = sleet_file_open_or_create(&file->file, file->folder, file->name, unused,
                                           sizeof unused, error);
    if (status == SLEET_FORBIDDEN)
        describe_unusable(file, status, obstacle);
    if (status != 0)
        return SLEET_EIO;
    status = lock_record(file, F_WRLCK, error);
    if (status == SLEET_EBUSY && !SLEET_MUTATED(idle_members_in_the_way) &&
        lock_beside_members(file))
        status = 0;
    if (status == SLEET_EBUSY) {
        describe(file, true, obstacle);
        if (!obstacle->pid && sleet_handle_has_twin(&file->file)) /* it has yet to write its name */
            obstacle->pid = getpid();
    }
    if (status == 0)
        status = read_record(file, error);
    if (status != 0)
        sleet_file_unlock_and_close(&file->file);
    return status;
}

/* ---- Telling the holder's own writes from a rival's ------------------------------------------ */

/* Gives a record the serial number of the next try. Two clones that write one mark get different
 * numbers, and so notice each other. */
static void number_try(sleet_ownership *own, sleet_copy *record)
{
    record->serial = 0;
    if (!record->node.since_ms) /* it names no holder */
        return;
    if (own->tries == 0) /* the clock's low digits differ between clones */
        own->first_serial = (uint16_t)((uint64_t)sleet_boot_ns() % UINT16_MAX);
    own->since_ms = record->node.since_ms;
    record->serial = (uint16_t)(own->first_serial + own->tries++);
}

static bool is_own_write(const sleet_ownership *own, int index, const unsigned char *copy,
                         const sleet_copy *record)
{
    return memcmp(copy, own->confirmed[index], SLEET_COPY_SIZE) == 0 ||
           memcmp(copy, own->tried, SLEET_COPY_SIZE) == 0 ||
           (record->node.since_ms == own->since_ms &&
            (uint16_t)(record->serial - own->first_serial) < own->tries);
}

/* True, with `rival` filled, if the file shows another's write. A torn copy shows nothing. */
static bool is_lost(const sleet_ownership *own, const unsigned char file[SLEET_RECORD_FILE_SIZE],
                    sleet_node *rival)
{
    int64_t nonce = sleet_note_decode(file).nonce;
    int intact = 0;
    for (int index = 0; index < 2; index++) {
        const unsigned char *copy = file + (size_t)index * SLEET_COPY_DISTANCE;
        sleet_copy record;
        if (!sleet_record_decode_copy(file, SLEET_RECORD_FILE_SIZE, index, &record))
            continue;
        if (SLEET_MUTATED(trusting_locks))
            return false;
        intact++;
        *rival = record.node;
        if (own->nonce ? !record.shared : !is_own_write(own, index, copy, &record))
            return true;
    }
    /* A file that was cut short has lost its note too. It is mended first, or nobody could claim.
     */
    return own->nonce && nonce != own->nonce && (nonce || intact == 2);
}

int sleet_record_file_check_bytes(sleet_record_file *file,
                                  const unsigned char bytes[SLEET_RECORD_FILE_SIZE],
                                  sleet_error *error)
{
    return is_lost(&file->ownership, bytes, &file->rival)
               ? sleet_fail_rival(error, SLEET_ELEASE, &file->rival)
               : 0;
}

int sleet_record_file_check(sleet_record_file *file, sleet_error *error)
{
    unsigned char bytes[SLEET_RECORD_FILE_SIZE] = {0};
    if (sleet_file_read(&file->file, bytes, sizeof bytes) < 0)
        return sleet_folder_fail(file->folder, file->name, "read", error);
    return sleet_record_file_check_bytes(file, bytes, error);
}

bool sleet_record_file_belongs_to(const sleet_record_file *file, const sleet_ownership *ownership)
{
    unsigned char bytes[SLEET_RECORD_FILE_SIZE] = {0};
    sleet_node rival;
    return sleet_file_read(&file->file, bytes, sizeof bytes) >= 0 &&
           !is_lost(ownership, bytes, &rival);
}

/* ---- Writing --------------------------------------------------------------------------------- */

static int write_durably(sleet_record_file *file, const unsigned char bytes[SLEET_COPY_SIZE],
                         off_t offset, sleet_error *error)
{
    int status = sleet_record_file_check(file, error);
    if (status != 0)
        return status;
    if (offset != SLEET_NOTE_OFFSET)
        memcpy(file->ownership.tried, bytes, SLEET_COPY_SIZE);
    if (!sleet_file_write(&file->file, bytes, SLEET_COPY_SIZE, offset) ||
        !sleet_file_sync(&file->file))
        return sleet_folder_fail(file->folder, file->name, "write", error);
    return 0;
}

static int write_copy(sleet_record_file *file, int index, sleet_error *error)
{
    unsigned char copy[SLEET_COPY_SIZE];
    sleet_record_encode(&file->record, copy);
    return write_durably(file, copy, (off_t)index * SLEET_COPY_DISTANCE, error);
}

int sleet_record_file_begin(sleet_record_file *file, const sleet_note *note, sleet_error *error)
{
    /* Whoever came before may have died short of a sync: of the copy that we will rely on while we
     * write the other or, if the file is unused, of any name on the way to it. A sync alone is not
     * enough, as Linux takes a page for clean after a failed one. The same bytes cannot tear. */
    int status = write_copy(file, !file->first_to_write, error);
    memcpy(file->ownership.confirmed[!file->first_to_write], file->ownership.tried,
           SLEET_COPY_SIZE);
    if (status == 0 && file->record.node.mark_ms == 0)
        status = sleet_folder_sync_path(file->folder, error);

    /* The note goes first: a copy that says `shared` must never vouch for an earlier one. */
    if (status == 0 && (file->has_note || note->nonce)) {
        unsigned char bytes[SLEET_NOTE_SIZE];
        sleet_note_encode(note, bytes);
        status = write_durably(file, bytes, SLEET_NOTE_OFFSET, error);
    }
    file->record.shared = note->nonce != 0;
    file->note = *note;
    return status;
}

int sleet_record_file_write(sleet_record_file *file, sleet_error *error)
{
    number_try(&file->ownership, &file->record);
    /* A copy whose write failed may be torn, and so stays the first to write. */
    for (int written = 0; written < 2; written++) {
        int status = write_copy(file, file->first_to_write, error);
        if (status != 0)
            return status;
        file->first_to_write = !file->first_to_write;
    }
    for (int index = 0; index < 2; index++)
        memcpy(file->ownership.confirmed[index], file->ownership.tried, SLEET_COPY_SIZE);
    file->ownership.tries = 0;
    return 0;
}

int sleet_record_file_share(sleet_record_file *file, sleet_error *error)
{
    int status = sleet_record_file_write(file, error);
    if (status != 0)
        return status;
    if (lock_record(file, F_RDLCK, error) != 0 || lock_as_member(file, error) != 0 ||
        sleet_record_file_lock_writes(file, F_UNLCK, error) != 0)
        return SLEET_EIO;
    file->ownership.nonce = file->note.nonce;
    file->synced_index = 0;
    sleet_record_encode(&file->record, file->synced);
    return 0;
}

static int check_nonce(sleet_record_file *file, int64_t nonce, sleet_error *error)
{
    int status = read_live_record(file, error);
    return status == 0 && file->note.nonce != nonce ? SLEET_EBUSY : status;
}

int sleet_record_file_join(sleet_record_file *file, int64_t nonce, sleet_error *error)
{
    int status = sleet_file_open(&file->file, file->folder, file->name, O_RDWR, error);
    /* The look under the lock is the proof. The one before it keeps a joiner that is too late out
     * of the way of a new claimant. */
    if (status == 0)
        status = check_nonce(file, nonce, error);
    if (status == 0)
        status = lock_record(file, F_RDLCK, error);
    if (status == 0)
        status = check_nonce(file, nonce, error);
    if (status == 0)
        status = lock_as_member(file, error);
    file->ownership.nonce = nonce;
    if (status == 0)
        return 0;
    sleet_file_unlock_and_close(&file->file);
    if (status != SLEET_ABSENT && status != SLEET_EBUSY)
        return SLEET_EIO;
    return sleet_fail(error, SLEET_ELEASE, "%.150s/%s was %s since the shared claim was made",
                      file->folder->path, file->name,
                      status == SLEET_ABSENT ? "removed" : "taken by another");
}
