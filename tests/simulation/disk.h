/* The registry's disk. The real files of a scratch directory serve as the page cache, with real
 * locks; this keeps what would be left of each after a power cut. */
#ifndef SIMULATION_DISK_H
#define SIMULATION_DISK_H

#include "ownership.h"

typedef struct disk_file disk_file;

/* The file that a descriptor is open on, which may be new. */
disk_file *disk_file_of(ino_t inode);
void disk_link(disk_file *file, const char *name);
const char *disk_name(const disk_file *file);
const authorship *disk_authorship(const disk_file *file);

/* Any record that is in its place, or NULL. */
disk_file *disk_draw_record(void);

/* Of the whole file. */
void disk_note_read(const disk_file *file, viewpoint *view);
void disk_write(disk_file *file, const void *bytes, size_t size, size_t offset, viewpoint *view);
void disk_sync(disk_file *file, claim *writer);

/* The names in the registry's directory, and that directory's own. */
void disk_sync_names(void);
void disk_sync_folder_name(void);

bool disk_has_both_copies_unsynced(const disk_file *file);

/* As Linux does: it may or may not have written the pages, and takes them for clean. */
void disk_fail_sync(disk_file *file);
int disk_failed_syncs(const disk_file *file);

/* If the file is a machine ID's record, a claim with its mark as the floor; otherwise NULL. */
claim *disk_claim(const disk_file *file, life *holder);

/* The one that the record's note names, or else the last that the holder's segment made of its
 * machine ID. */
claim *disk_last_claim(const disk_file *file, const life *holder);

/* Whether its name in the registry still leads to it. */
bool disk_is_current(const disk_file *file);

/* Sets `taken` for each machine ID whose mark has not passed by `now_ms`, and is not this
 * segment's. */
void disk_find_rival_marks(const lineage *own, int64_t now_ms, bool taken[MACHINE_LIMIT]);

/* Raises the mark in one instant. False if the record has changed or moved since `view` wrote. */
bool disk_extend_at_once(disk_file *file, viewpoint *view, int64_t mark_ms);

/* After real files were deleted, moved away or put back. */
void disk_follow_names(void);
void disk_forget_folder_name(void);

/* Whether the operation at hand is to fail. */
bool disk_fails(void);
void disk_fail_for(int64_t ns);

/* Puts a copy in a record's place. The mark stays and the lock is void: to the holder and to its
 * rivals, that is a lease which has ended. Mostly the note goes too, as if one of them had claimed.
 */
void disk_replace_record(void);

/* Once no process has a file open. */
void disk_cut_power(void);

#endif
