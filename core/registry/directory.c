/* The directory store: a file "layout" with the charter, and a locked file for each machine ID. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "registry/record_file.h"
#include "registry/stores.h"

#define CHARTER "layout"
#define CHARTER_LOCK "layout.lock"

struct sleet_store {
    sleet_folder folder;
    char layout_key[SLEET_LAYOUT_KEY_SIZE];
    sleet_record_file *held; /* the claim, or NULL */
    int64_t held_count;
};

static int directory_open(const sleet_store_settings *settings, sleet_store **opened,
                          sleet_error *error)
{
    sleet_store *store = *opened = calloc(1, sizeof *store);
    if (!store)
        return sleet_fail_errno(error, "allocate", "a registry");
    store->folder.descriptor = -1;
    store->folder.is_private = settings->private_directory;
    snprintf(store->folder.path, sizeof store->folder.path, "%s", settings->address);
    snprintf(store->layout_key, sizeof store->layout_key, "%s", settings->layout_key);
    return 0;
}

static void drop_claim(sleet_store *store, void (*close_file)(sleet_file *file))
{
    sleet_record_file *held = store->held;
    for (; store->held_count > 0; store->held_count--)
        close_file(&held[store->held_count - 1].file);
    store->held = NULL;
    free(held);
}

static void directory_close(sleet_store *store)
{
    drop_claim(store, sleet_file_close);
    sleet_folder_close(&store->folder);
    free(store);
}

static int directory_read_charter(sleet_store *store, char text[SLEET_CHARTER_SIZE],
                                  sleet_error *error)
{
    *text = '\0';
    sleet_file file;
    int status = sleet_folder_open(&store->folder, false, error);
    if (status == 0)
        status = sleet_file_open(&file, &store->folder, CHARTER, O_RDONLY, error);
    if (status != 0)
        return status == SLEET_ABSENT ? 0 : SLEET_EIO;

    ssize_t length = sleet_file_read(&file, text, SLEET_CHARTER_SIZE - 1);
    text[length > 0 ? length : 0] = '\0';
    if (length < 0)
        status = sleet_folder_fail(&store->folder, CHARTER, "read", error);
    else if (length == 0 || strlen(text) != (size_t)length)
        status = sleet_fail(error, SLEET_EIO, "%.200s/" CHARTER " is damaged", store->folder.path);
    sleet_file_close(&file);
    return status;
}

static int directory_swap_charter(sleet_store *store, const char *expected, const char *text,
                                  sleet_error *error)
{
    sleet_folder *folder = &store->folder;
    if (sleet_folder_open(folder, true, error) != 0)
        return SLEET_EIO;
    /* The first charter needs no lock, so a process that is stopped here keeps nobody out. */
    if (!*expected)
        return sleet_folder_put(folder, CHARTER, text, strlen(text), false, error);

    sleet_file lock;
    if (sleet_file_open(&lock, folder, CHARTER_LOCK, O_RDWR | O_CREAT, error) != 0)
        return SLEET_EIO;
    char found[SLEET_CHARTER_SIZE];
    int status = sleet_file_lock(&lock, folder, CHARTER_LOCK, error);
    if (status == 0)
        status = directory_read_charter(store, found, error);
    if (status == 0 && strcmp(found, expected) != 0)
        status = SLEET_EAGAIN;
    if (status == 0)
        status = sleet_folder_put(folder, CHARTER, text, strlen(text), true, error);
    sleet_file_unlock_and_close(&lock);
    return status == SLEET_EBUSY ? SLEET_EAGAIN : status;
}

static int visit_entry(sleet_store *store, const char *name, int era, sleet_node_visitor *visit,
                       void *context, sleet_error *error)
{
    sleet_node node;
    if (!sleet_record_file_is_named(name, era, &node.datacenter, &node.machine))
        return 0;
    sleet_record_file file;
    sleet_record_file_init(&file, &store->folder, store->layout_key, era, node.datacenter,
                           node.machine);
    int status = sleet_record_file_look(&file, &node, error);
    if (status == 0)
        visit(&node, context);
    return status == SLEET_ABSENT ? 0 : status;
}

static int directory_list(sleet_store *store, int era, sleet_node_visitor *visit, void *context,
                          sleet_error *error)
{
    int status = sleet_folder_open(&store->folder, false, error);
    if (status != 0)
        return status == SLEET_ABSENT ? 0 : status;
    struct dirent **entries;
    int count = scandir(store->folder.path, &entries, NULL, NULL);
    if (count < 0)
        return sleet_fail_errno(error, "list the registry", store->folder.path);
    for (int i = 0; i < count; i++) {
        if (status == 0)
            status = visit_entry(store, entries[i]->d_name, era, visit, context, error);
        free(entries[i]);
    }
    free(entries);
    return status;
}

/* Adds the next of the claim's machine IDs to those held. */
static int take_next(sleet_store *store, const sleet_claim *claim, int64_t *mark_ms,
                     sleet_node *obstacle, sleet_error *error)
{
    sleet_node holder = claim->first;
    holder.machine += store->held_count;
    holder.state = SLEET_NODE_FREE;

    sleet_record_file *file = &store->held[store->held_count];
    sleet_record_file_init(file, &store->folder, store->layout_key, claim->era, holder.datacenter,
                           holder.machine);
    int status = sleet_record_file_take(file, obstacle, error);
    if (status != 0)
        return status;
    store->held_count++;
    if (file->record.node.state == SLEET_NODE_RESERVED) {
        *obstacle = file->record.node;
        return SLEET_EBUSY;
    }
    *mark_ms = sleet_max(*mark_ms, file->record.node.mark_ms);
    file->record.node = holder; /* written with the first extension */
    return 0;
}

static int directory_claim(sleet_store *store, const sleet_claim *claim, int64_t *mark_ms,
                           sleet_node *obstacle, sleet_error *error)
{
    if (sleet_folder_open(&store->folder, true, error) != 0)
        return SLEET_EIO;
    store->held = calloc((size_t)claim->machines, sizeof *store->held);
    if (!store->held)
        return sleet_fail_errno(error, "allocate", "a claim");
    int status = 0;
    for (*mark_ms = 0; status == 0 && store->held_count < claim->machines;)
        status = take_next(store, claim, mark_ms, obstacle, error);
    if (status != 0)
        drop_claim(store, sleet_file_unlock_and_close);
    return status;
}

static int directory_extend(sleet_store *store, int64_t mark_ms, sleet_error *error)
{
    for (int64_t i = 0; i < store->held_count; i++) {
        sleet_record_file *file = &store->held[i];
        file->record.node.mark_ms = mark_ms;
        int written = sleet_record_file_write(file, error);

        /* After the write: a mark counts only if it is where the next claimant will look. */
        int status = sleet_file_check(&file->file, &store->folder, file->name, error);
        if (status == SLEET_ABSENT) {
            sleet_set_error(error, SLEET_ELEASE, "%.150s/%s was removed or replaced",
                            store->folder.path, file->name);
            drop_claim(store, sleet_file_unlock_and_close);
            return SLEET_ELEASE;
        }
        if (written != 0 || status != 0)
            return SLEET_EIO;
    }
    return 0;
}

static void directory_release(sleet_store *store, int64_t mark_ms)
{
    for (int64_t i = 0; i < store->held_count && mark_ms != SLEET_KEEP_MARK; i++) {
        sleet_node *node = &store->held[i].record.node;
        *node = (sleet_node){node->datacenter, node->machine, .mark_ms = mark_ms};
        sleet_record_file_write(&store->held[i], NULL);
    }
    drop_claim(store, sleet_file_unlock_and_close);
}

static int directory_reserve(sleet_store *store, int era, const sleet_node *node,
                             sleet_node *obstacle, sleet_error *error)
{
    if (sleet_folder_open(&store->folder, true, error) != 0)
        return SLEET_EIO;
    sleet_record_file file;
    sleet_record_file_init(&file, &store->folder, store->layout_key, era, node->datacenter,
                           node->machine);
    int status = sleet_record_file_take(&file, obstacle, error);
    if (status != 0)
        return status;
    int64_t mark_ms = sleet_max(file.record.node.mark_ms, node->mark_ms);
    file.record.node = *node;
    file.record.node.mark_ms = mark_ms;
    status = sleet_record_file_write(&file, error);
    sleet_file_unlock_and_close(&file.file);
    return status;
}

const sleet_store_operations sleet_directory_store = {
    .open = directory_open,
    .close = directory_close,
    .abandon = directory_close, /* it never unlocks or writes */
    .read_charter = directory_read_charter,
    .swap_charter = directory_swap_charter,
    .list = directory_list,
    .claim = directory_claim,
    .extend = directory_extend,
    .release = directory_release,
    .reserve = directory_reserve,
};
