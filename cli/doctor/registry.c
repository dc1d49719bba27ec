/* Whether the registry can be read and written, and what it lies on. */
#include <errno.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "facts.h"

static doctor_storage storage_of(uint32_t file_system)
{
    switch (file_system) {
    case TMPFS_MAGIC:
    case RAMFS_MAGIC:
        return DOCTOR_MEMORY;
    case OVERLAYFS_SUPER_MAGIC:
        return DOCTOR_CONTAINER_LAYER;
    case NFS_SUPER_MAGIC:
    case V9FS_MAGIC:
    case 0xff534d42: /* CIFS, SMB2 and FUSE, which older headers do not name */
    case 0xfe534d42:
    case 0x65735546:
        return DOCTOR_NETWORK_DISK;
    default:
        return DOCTOR_DISK;
    }
}

/* A registry is made on first use, so its nearest ancestor stands in for one that is absent. */
static void read_directory(const char *directory, doctor_registry *found)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", directory);
    struct statfs file_system = {0};
    for (char *slash; statfs(path, &file_system) != 0 && errno == ENOENT && path[1];) {
        slash = strrchr(path, '/');
        slash[slash == path] = '\0';
    }
    found->storage = storage_of((uint32_t)file_system.f_type);
    if (eaccess(path, W_OK | X_OK) != 0)
        found->write_error = errno;
    else if (file_system.f_blocks > 0 && file_system.f_bfree == 0)
        found->write_error = ENOSPC;
}

typedef struct {
    doctor_registry *found;
    int64_t datacenter; /* or -1 for any */
    int64_t latest_ms;  /* the last mark that a sound clock explains */
} tally;

static void count_node(const sleet_node *node, void *context)
{
    const tally *counts = context;
    if (node->state == SLEET_NODE_DAMAGED)
        counts->found->damaged++;
    else if (node->state != SLEET_NODE_FREE)
        counts->found->taken += counts->datacenter < 0 || node->datacenter == counts->datacenter;
    else if (node->mark_ms > counts->latest_ms)
        counts->found->ahead++;
}

doctor_registry doctor_read_registry(const char *options, const sleet_description *generator,
                                     int64_t now_ms)
{
    if (strcmp(generator->registry, "none") == 0)
        return (doctor_registry){.storage = DOCTOR_NO_STORAGE};
    doctor_registry found = {.storage = DOCTOR_ETCD};
    if (*generator->registry == '/')
        read_directory(generator->registry, &found);

    sleet_error error;
    tally counts = {&found, generator->datacenter, now_ms + generator->window_ns / 1000000 + 60000};
    sleet_registry *registry = sleet_registry_open(options, &error);
    if (!registry || sleet_registry_list(registry, count_node, &counts, &error) != 0)
        found.error = error;
    sleet_registry_close(registry);
    return found;
}
