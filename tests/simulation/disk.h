/* The registry's disk. The real files of a scratch directory serve as the page cache, with real
 * locks; this keeps what would be left of each after a power cut. */
#ifndef SIMULATION_DISK_H
#define SIMULATION_DISK_H

#include "ledger.h"

typedef struct disk_file disk_file;

disk_file *disk_create(void);
disk_file *disk_find(const char *name);
void disk_link(disk_file *file, const char *name);

/* `writer` may be NULL. */
void disk_write(disk_file *file, const void *bytes, size_t size, size_t offset,
                const claim *writer);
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

/* That the holder's segment made of this record's machine ID. */
claim *disk_last_claim(const disk_file *file, const life *holder);

/* Whether its name still leads to it. */
bool disk_is_current(const disk_file *file);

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
