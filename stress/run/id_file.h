/* The file of --output. The supervisor alone writes it, so a killed worker tears no line. */
#ifndef STRESS_ID_FILE_H
#define STRESS_ID_FILE_H

#include "check/trail.h"

typedef struct {
    int descriptor;
    int error; /* the errno of the first failure */
    int64_t step;
    size_t used;
    char buffer[65536];
} id_file;

/* Each returns false, with `error` set, on failure. */
bool id_file_open(id_file *file, const char *path, const id_shape *shape);
bool id_file_close(id_file *file);

/* Serves as the judge's witness. */
void id_file_write(const streak *seen, void *context);

#endif
