#include "id_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

bool id_file_open(id_file *file, const char *path, const id_shape *shape)
{
    file->descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    file->error = file->descriptor < 0 ? errno : 0;
    file->step = INT64_C(1) << shape->shift[SLEET_FIELD_SEQUENCE];
    file->used = 0;
    return !file->error;
}

static void flush(id_file *file)
{
    for (size_t done = 0; done < file->used && !file->error;) {
        ssize_t written = write(file->descriptor, file->buffer + done, file->used - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            file->error = errno;
    }
    file->used = 0;
}

void id_file_write(const streak *seen, void *context)
{
    id_file *file = context;
    for (int64_t offset = 0; offset <= seen->last - seen->first; offset += file->step) {
        if (file->used + SLEET_ID_TEXT_SIZE > sizeof file->buffer)
            flush(file);
        file->used += (size_t)sleet_format(seen->first + offset, SLEET_FORM_DECIMAL,
                                           file->buffer + file->used, SLEET_ID_TEXT_SIZE);
        file->buffer[file->used++] = '\n';
    }
}

bool id_file_close(id_file *file)
{
    flush(file);
    if (close(file->descriptor) != 0 && !file->error)
        file->error = errno;
    return !file->error;
}
