/* One machine ID's file in a directory registry. */
#ifndef SLEET_RECORD_FILE_H
#define SLEET_RECORD_FILE_H

#include "registry/directory/file.h"
#include "registry/directory/record.h"
#include "registry/store.h"

/* What tells whether a record is still this holder's. Some file systems grant a lock to everyone,
 * and a cloned process shares its original's. So a lock proves nothing, and a holder reads its
 * record before each write. */
typedef struct {
    int64_t nonce; /* of a shared claim that others may join. If it is not 0, it alone counts */
    unsigned char confirmed[2][SLEET_COPY_SIZE]; /* the copies as found, or as last synced */
    /* Any write that was tried since may be on the disk. Their serial numbers are consecutive. */
    unsigned char tried[SLEET_COPY_SIZE];
    uint16_t first_serial;
    unsigned tries;
    int64_t since_ms;
} sleet_ownership;

typedef struct {
    const sleet_folder *folder;
    char name[64];
    sleet_handle file;
    sleet_copy record;
    int first_to_write;
    sleet_note note;
    bool has_note;             /* even a void one */
    sleet_segment_tag segment; /* set it before looking, taking or joining */
    sleet_ownership ownership;
    sleet_node rival; /* after SLEET_ELEASE from a write or a check */

    /* Under a shared claim: the copy that this holder last wrote and synced; zeros for none. */
    int synced_index;
    unsigned char synced[SLEET_COPY_SIZE];
} sleet_record_file;

/* Touches no file. */
void sleet_record_file_init(sleet_record_file *file, const sleet_folder *folder,
                            const char *layout_key, int era, int64_t datacenter, int64_t machine);

/* Whether `name` is that of a record of this era, and of which machine ID. */
bool sleet_record_file_is_named(const char *name, int era, int64_t *datacenter, int64_t *machine);

/* Reads who has the machine ID, without its lock. SLEET_ABSENT if it has no file. A file that
 * this user may not read, or that is damaged, is a node too, and no error. */
int sleet_record_file_look(sleet_record_file *file, sleet_node *node, sleet_error *error);

/* Creates the file if need be, locks it and reads it. On SLEET_EBUSY, fills `obstacle`. So it does,
 * as unreadable, if SLEET_EIO is only because this one file is another user's. */
int sleet_record_file_take(sleet_record_file *file, sleet_node *obstacle, sleet_error *error);

/* The short lock under which the holders of a shared claim write. SLEET_EBUSY if another has it. */
int sleet_record_file_lock_writes(const sleet_record_file *file, short type, sleet_error *error);

/* SLEET_ELEASE if these bytes of the file show another's write. Every write below checks first. */
int sleet_record_file_check_bytes(sleet_record_file *file,
                                  const unsigned char bytes[SLEET_RECORD_FILE_SIZE],
                                  sleet_error *error);

/* The same for the file as it is now. */
int sleet_record_file_check(sleet_record_file *file, sleet_error *error);

/* Whether the file can be read, and shows only the writes that `ownership` accounts for. */
bool sleet_record_file_belongs_to(const sleet_record_file *file, const sleet_ownership *ownership);

/* Readies a file that was taken for changes to file->record, and replaces its note. That voids any
 * earlier shared claim. */
int sleet_record_file_begin(sleet_record_file *file, const sleet_note *note, sleet_error *error);

/* Durably writes file->record, after `begin`. */
int sleet_record_file_write(sleet_record_file *file, sleet_error *error);

/* The same, and then lets others join. */
int sleet_record_file_share(sleet_record_file *file, sleet_error *error);

/* Opens the file, shares its lock and reads it. SLEET_ELEASE unless its note has this nonce. */
int sleet_record_file_join(sleet_record_file *file, int64_t nonce, sleet_error *error);

/* SLEET_EIO, for a file whose mark cannot be known. */
int sleet_record_file_refuse(const sleet_record_file *file, const char *fault, sleet_error *error);

#endif
