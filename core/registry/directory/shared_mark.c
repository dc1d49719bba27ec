/* Any holder may be stopped before any write, and wake long after. Two rules keep the mark safe.
 *
 * It never falls: a holder reads both copies and writes one under a lock, on the byte past the
 * record. No sync happens under that lock.
 *
 * A power cut tears one copy at most: a holder changes a copy only while the other still has the
 * very bytes that this holder has written and synced. If it has not, the holder first writes that
 * other copy again as it is, which cannot tear, and syncs.
 *
 * Holders that overlap would spoil each other's synced copy for ever if each insisted on writing
 * its own name. So one that meets another takes any copy that has its mark, and syncs it as it is.
 */
#include "registry/directory/shared_mark.h"

#include <stdatomic.h>

#include "base/error.h"
#include "base/system_clock.h"

#define LOCK_PATIENCE_NS (8 * SLEET_MS_NS)

/* Three steps are enough, unless other holders write in between. */
enum { STEPS_MAX = 32 };

typedef struct {
    int index;
    unsigned char bytes[SLEET_COPY_SIZE];
    bool counts; /* once synced, the copy is done */
} copy_write;

typedef struct {
    int steps;
    bool contended;
    bool done[2]; /* the copy has the mark durably */
} progress;

static int take_write_lock(const sleet_record_file *file, sleet_error *error)
{
    int status;
    for (int64_t waited_ns = 0;
         (status = sleet_record_file_lock_writes(file, F_WRLCK, error)) == SLEET_EBUSY;) {
        if (waited_ns >= LOCK_PATIENCE_NS)
            return sleet_fail(error, SLEET_EIO,
                              "%.130s/%s is locked by a member that is stopped or slow in the "
                              "middle of a write",
                              file->folder->path, file->name);
        waited_ns += sleet_sleep_ns(sleet_max(waited_ns / 2, 50 * SLEET_US_NS));
    }
    return status;
}

/* Under the lock. */
static int plan_write(sleet_record_file *file, progress *so_far, copy_write *write,
                      sleet_error *error)
{
    static atomic_uint serial;
    unsigned char bytes[SLEET_RECORD_FILE_SIZE] = {0};
    ssize_t size = sleet_file_read(&file->file, bytes, sizeof bytes);
    if (size < 0)
        return sleet_folder_fail(file->folder, file->name, "read", error);
    if (sleet_record_file_check_bytes(file, bytes, error) != 0)
        return SLEET_ELEASE;
    const unsigned char *copies[2] = {bytes, bytes + SLEET_COPY_DISTANCE};

    int64_t marks[2];
    bool has_mark[2];
    for (int index = 0; index < 2; index++) {
        sleet_copy found;
        bool intact = sleet_record_decode_copy(bytes, (size_t)size, index, &found);
        marks[index] = intact ? found.node.mark_ms : -1;
        has_mark[index] = marks[index] >= file->record.node.mark_ms;
        /* Another holder may have torn it, and mended it from the other copy. */
        so_far->done[index] &= has_mark[index];
    }
    /* Our own mark will not mend it: another holder may have confirmed a higher one. */
    if (marks[0] < 0 && marks[1] < 0)
        return sleet_record_file_refuse(file, "is damaged: neither copy matches its checksum",
                                        error);

    /* The anchor is the copy to rely on while the other changes. */
    int anchor = file->synced_index, other = !anchor;
    bool anchored =
        marks[anchor] >= 0 && memcmp(copies[anchor], file->synced, SLEET_COPY_SIZE) == 0;
    so_far->contended |= !anchored && so_far->steps > 0;
    if (anchored && !so_far->done[other] && !(so_far->contended && has_mark[other])) {
        sleet_copy record = file->record;
        record.node.mark_ms = sleet_max(record.node.mark_ms, sleet_max(marks[0], marks[1]));
        record.serial = (uint16_t)(atomic_fetch_add(&serial, 1) + 1);
        *write = (copy_write){.index = other, .counts = true};
        sleet_record_encode(&record, write->bytes);
        return 0;
    }

    /* The higher copy makes the better anchor: then every change raises the lower. */
    int index = marks[1] > marks[0];
    if (so_far->done[index] && has_mark[!index])
        index = !index;
    *write = (copy_write){.index = index, .counts = so_far->contended && has_mark[index]};
    memcpy(write->bytes, copies[index], SLEET_COPY_SIZE);
    return 0;
}

static int step(sleet_record_file *file, progress *so_far, sleet_error *error)
{
    if (take_write_lock(file, error) != 0)
        return SLEET_EIO;
    copy_write write = {0};
    int status = plan_write(file, so_far, &write, error);
    if (status == 0 && !sleet_file_write(&file->file, write.bytes, sizeof write.bytes,
                                         (off_t)write.index * SLEET_COPY_DISTANCE))
        status = sleet_folder_fail(file->folder, file->name, "write", error);
    sleet_record_file_lock_writes(file, F_UNLCK, NULL);
    if (status != 0)
        return status;
    if (!sleet_file_sync(&file->file))
        return sleet_folder_fail(file->folder, file->name, "write", error);

    file->synced_index = write.index;
    memcpy(file->synced, write.bytes, sizeof file->synced);
    so_far->done[write.index] |= write.counts;
    return 0;
}

int sleet_shared_mark_raise(sleet_record_file *file, sleet_error *error)
{
    for (progress so_far = {0}; so_far.steps < STEPS_MAX; so_far.steps++) {
        int status = step(file, &so_far, error);
        if (status != 0 || (so_far.done[0] && so_far.done[1]))
            return status;
    }
    return sleet_fail(error, SLEET_EIO, "%.150s/%s is written by too many members at once",
                      file->folder->path, file->name);
}
