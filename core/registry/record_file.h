/* One machine ID's file in a directory registry. */
#ifndef SLEET_RECORD_FILE_H
#define SLEET_RECORD_FILE_H

#include "registry/file.h"
#include "registry/record.h"

typedef struct {
    const sleet_folder *folder;
    char name[64];
    sleet_file file;
    sleet_record record;
    int first_to_write;
} sleet_record_file;

/* Touches no file. */
void sleet_record_file_init(sleet_record_file *file, const sleet_folder *folder,
                            const char *layout_key, int era, int64_t datacenter, int64_t machine);

/* Whether `name` is that of a record of this era, and of which machine ID. */
bool sleet_record_file_is_named(const char *name, int era, int64_t *datacenter, int64_t *machine);

/* Reads who has the machine ID, without its lock. SLEET_ABSENT if it has no file. A file that
 * cannot be understood is a DAMAGED node, not an error. */
int sleet_record_file_look(sleet_record_file *file, sleet_node *node, sleet_error *error);

/* Creates the file if need be, locks it and reads it. On SLEET_EBUSY, fills `obstacle`. */
int sleet_record_file_take(sleet_record_file *file, sleet_node *obstacle, sleet_error *error);

/* Durably writes file->record. The file must have been taken. */
int sleet_record_file_write(sleet_record_file *file, sleet_error *error);

#endif
