/* The rights of a new file in a directory that several users may share. */
#ifndef SLEET_RIGHTS_H
#define SLEET_RIGHTS_H

#include <sys/stat.h>

/* A umask such as PostgreSQL's would keep the other users out, and so would a file of root's. So
 * root's file takes the directory's owner and group, and a file of the directory's group gains that
 * group's rights to read and write. `file` must just have been created with O_EXCL: any other could
 * be a link to something that is not ours. A failure leaves the file as it was. */
void sleet_inherit_rights(int file, const struct stat *directory);

#endif
