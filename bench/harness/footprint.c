#include "footprint.h"

#include <fcntl.h>
#include <link.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int64_t mapped_bytes(void)
{
    char text[4096];
    int file = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return -1;
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    text[length > 0 ? length : 0] = '\0';
    const char *field = strstr(text, "VmData:");
    return field ? strtoll(field + strlen("VmData:"), NULL, 10) * 1024 : -1;
}

int64_t bench_allocated_bytes(void)
{
    int64_t mapped = mapped_bytes();
#ifdef BENCH_HAVE_MALLINFO2
    return mapped < 0 ? mapped : mapped - (int64_t)mallinfo2().fordblks;
#else
    return mapped < 0 ? mapped : -1;
#endif
}

typedef struct {
    const char *name;
    int64_t bytes;
} search;

static int add_segments(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    search *sum = context;
    if (!strstr(library->dlpi_name, sum->name))
        return 0;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_TLS || (segment->p_type == PT_LOAD && segment->p_flags & PF_W))
            sum->bytes += (int64_t)segment->p_memsz;
    }
    return 0;
}

int64_t bench_static_bytes(const char *name)
{
    search sum = {name, 0};
    dl_iterate_phdr(add_segments, &sum);
    return sum.bytes;
}
