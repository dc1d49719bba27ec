/* What in a registry's directory would stop this user's generators. */
#ifndef SLEET_FOLDER_CHECK_H
#define SLEET_FOLDER_CHECK_H

#include "registry/directory/folder.h"
#include "registry/store.h"

/* As sleet_directory_check. */
int sleet_folder_check(sleet_folder *folder, const sleet_claim *wanted,
                       sleet_finding_visitor *visit, void *context, sleet_error *error);

#endif
