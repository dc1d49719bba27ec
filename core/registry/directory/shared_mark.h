/* Raising the mark of a record that has several holders. */
#ifndef SLEET_SHARED_MARK_H
#define SLEET_SHARED_MARK_H

#include "registry/directory/record_file.h"

/* Durably gives both copies at least the mark in file->record, and its holder's name. The file must
 * have been shared or joined. SLEET_ELEASE if it no longer has the claim's nonce. */
int sleet_shared_mark_raise(sleet_record_file *file, sleet_error *error);

#endif
