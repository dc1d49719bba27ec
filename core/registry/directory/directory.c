#include "registry/directory/directory.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/error.h"
#include "registry/directory/host_lock.h"
#include "registry/directory/shared_mark.h"

#define HISTORY SLEET_HISTORY_FILE
#define HISTORY_LOCK HISTORY ".lock"

struct sleet_store {
    sleet_folder folder;
    sleet_handle history; /* stays open, since every extension reads it */
    char layout_key[SLEET_LAYOUT_KEY_SIZE];
    const sleet_segment_tag *segment;
    sleet_host_lock host;
    sleet_record_file *held; /* the claim, or NULL */
    int64_t held_count;
    sleet_record_file *former; /* the claim that ended last, with its files closed; or NULL */
    int64_t former_count;
};

static int directory_open(const sleet_store_settings *settings, sleet_store **opened,
                          sleet_error *error)
{
    static const sleet_segment_tag none;
    sleet_store *store = *opened = calloc(1, sizeof *store);
    if (!store)
        return sleet_fail_errno(error, "allocate", "a registry");
    store->folder.handle = store->history = SLEET_NO_HANDLE;
    store->segment = settings->segment ? settings->segment : &none;
    store->host =
        (sleet_host_lock){SLEET_NO_HANDLE, &store->folder, store->layout_key, store->segment};
    store->folder.is_private = settings->private_directory;
    snprintf(store->folder.path, sizeof store->folder.path, "%s", settings->address);
    snprintf(store->layout_key, sizeof store->layout_key, "%s", settings->layout_key);
    return 0;
}

/* Closes the claim's files, and hands their array to the caller. */
static sleet_record_file *let_go(sleet_store *store, void (*close_file)(sleet_handle *file))
{
    sleet_record_file *held = store->held;
    for (; store->held_count > 0; store->held_count--)
        close_file(&held[store->held_count - 1].file);
    store->held = NULL;
    return held;
}

static void drop_claim(sleet_store *store)
{
    sleet_host_lock_release(&store->host);
    free(let_go(store, sleet_file_unlock_and_close));
}

/* As drop_claim, but remembers what the claim wrote: the next must tell that from a rival's. */
static void end_claim(sleet_store *store)
{
    sleet_host_lock_release(&store->host);
    free(store->former);
    store->former_count = store->held_count;
    store->former = let_go(store, sleet_file_unlock_and_close);
}

static void directory_close(sleet_store *store)
{
    free(let_go(store, sleet_handle_close));
    free(store->former);
    sleet_handle_close(&store->host.directory);
    sleet_handle_close(&store->history);
    sleet_handle_close(&store->folder.handle);
    free(store);
}

sleet_view *sleet_directory_view(sleet_store *store)
{
    return &store->folder.view;
}

static int directory_identify(sleet_store *store, char identity[SLEET_IDENTITY_SIZE],
                              sleet_error *error)
{
    if (sleet_folder_open(&store->folder, true, error) != 0)
        return SLEET_EIO;
    /* A new directory may get a deleted one's inode at once. */
    const sleet_handle *handle = &store->folder.handle;
    snprintf(identity, SLEET_IDENTITY_SIZE, "directory %ju:%ju:%" PRIu64, (uintmax_t)handle->device,
             (uintmax_t)handle->inode, sleet_birth_ns(sleet_handle_get(handle)));
    return 0;
}

/* ---- The layout history ---------------------------------------------------------------------- */

static int read_history(sleet_store *store, char text[SLEET_LAYOUT_HISTORY_SIZE],
                        sleet_error *error)
{
    *text = '\0';
    sleet_handle *file = &store->history;
    int status = sleet_folder_open(&store->folder, false, error);
    if (status == 0 &&
        (sleet_handle_get(file) < 0 || sleet_file_is_gone(file, &store->folder, HISTORY))) {
        sleet_handle_close(file);
        status = sleet_file_open(file, &store->folder, HISTORY, O_RDONLY, error);
    }
    if (status != 0)
        return status == SLEET_ABSENT ? 0 : SLEET_EIO;

    ssize_t length = sleet_file_read(file, text, SLEET_LAYOUT_HISTORY_SIZE - 1);
    text[length > 0 ? length : 0] = '\0';
    if (length < 0)
        return sleet_folder_fail(&store->folder, HISTORY, "read", error);
    if (length == 0 || strlen(text) != (size_t)length)
        return sleet_fail(error, SLEET_EIO, "%.200s/" HISTORY " is damaged", store->folder.path);
    return 0;
}

static int swap_history(sleet_store *store, const char *expected, const char *text,
                        sleet_error *error)
{
    sleet_folder *folder = &store->folder;
    if (sleet_folder_open(folder, true, error) != 0)
        return SLEET_EIO;
    /* Creating the file needs no lock, so a process that is stopped here keeps nobody out. */
    if (!*expected)
        return sleet_file_put(folder, HISTORY, text, strlen(text), false, error);

    sleet_handle lock;
    if (sleet_file_open_or_create(&lock, folder, HISTORY_LOCK, "", 0, error) != 0)
        return SLEET_EIO;
    char found[SLEET_LAYOUT_HISTORY_SIZE];
    int status =
        sleet_file_lock(&lock, (struct flock){.l_type = F_WRLCK}, folder, HISTORY_LOCK, error);
    if (status == 0)
        status = read_history(store, found, error);
    if (status == 0 && strcmp(found, expected) != 0)
        status = SLEET_EAGAIN;
    if (status == 0)
        status = sleet_file_put(folder, HISTORY, text, strlen(text), true, error);
    sleet_file_unlock_and_close(&lock);
    return status == SLEET_EBUSY ? SLEET_EAGAIN : status;
}

/* ---- Claims ---------------------------------------------------------------------------------- */

/* A claim can end though nobody has written to this record: another of its records was lost, a copy
 * took this one's place, or the program closed its descriptor. */
static bool is_still_the_former_claims(const sleet_store *store, const sleet_record_file *file)
{
    for (int64_t i = 0; i < store->former_count; i++)
        if (strcmp(store->former[i].name, file->name) == 0)
            return sleet_record_file_belongs_to(file, &store->former[i].ownership);
    return false;
}

/* Adds the next of the claim's machine IDs to those held. */
static int hold_next(sleet_store *store, const sleet_claim *claim, bool join, sleet_node *obstacle,
                     sleet_error *error)
{
    sleet_record_file *file = &store->held[store->held_count];
    sleet_record_file_init(file, &store->folder, store->layout_key, claim->era,
                           claim->first.datacenter, claim->first.machine + store->held_count);
    file->segment = *store->segment;
    int status = join ? sleet_record_file_join(file, claim->nonce, error)
                      : sleet_record_file_take(file, obstacle, error);
    if (status != 0)
        return status;
    store->held_count++;
    const sleet_node *node = &file->record.node;
    bool yields = claim->yield_above_ms && node->mark_ms > claim->yield_above_ms &&
                  node->since_ms && !is_still_the_former_claims(store, file);
    if (node->state == SLEET_NODE_RESERVED || yields) {
        *obstacle = *node;
        return yields ? sleet_fail_rival(error, SLEET_EBUSY, node) : SLEET_EBUSY;
    }
    status = sleet_host_lock_take(&store->host, node->datacenter, node->machine, error);
    if (status != SLEET_EBUSY)
        return status;
    *obstacle = (sleet_node){node->datacenter, node->machine, .state = SLEET_NODE_FREE};
    if (error && join)
        error->code = SLEET_ELEASE;
    return join ? SLEET_ELEASE : SLEET_EBUSY;
}

static int hold_all(sleet_store *store, const sleet_claim *claim, bool join, int64_t *mark_ms,
                    sleet_node *obstacle, sleet_error *error)
{
    store->held = calloc((size_t)claim->machines, sizeof *store->held);
    if (!store->held)
        return sleet_fail_errno(error, "allocate", "a claim");
    for (*mark_ms = 0; store->held_count < claim->machines;) {
        int status = hold_next(store, claim, join, obstacle, error);
        if (status != 0) {
            drop_claim(store);
            return status;
        }
        *mark_ms = sleet_max(*mark_ms, store->held[store->held_count - 1].record.node.mark_ms);
    }
    return 0;
}

/* Has the file's next write name the claim's holder. */
static void name_holder(sleet_record_file *file, const sleet_claim *claim)
{
    sleet_node holder = claim->first;
    holder.state = SLEET_NODE_FREE;
    holder.machine = file->record.node.machine;
    holder.mark_ms = file->record.node.mark_ms;
    file->record.node = holder;
}

static int directory_claim(sleet_store *store, const sleet_claim *claim, int64_t *mark_ms,
                           sleet_node *obstacle, sleet_error *error)
{
    if (sleet_folder_open(&store->folder, true, error) != 0)
        return SLEET_EIO;
    int status = hold_all(store, claim, false, mark_ms, obstacle, error);

    sleet_note note = {.nonce = claim->nonce};
    memcpy(note.share, claim->first.share, sizeof note.share);
    for (int64_t i = 0; status == 0 && i < store->held_count; i++) {
        sleet_record_file *file = &store->held[i];
        status = sleet_record_file_begin(file, &note, error);
        name_holder(file, claim);
        if (status == 0 && claim->nonce)
            status = sleet_record_file_share(file, error);
        if (status == SLEET_ELEASE) {
            *obstacle = file->rival;
            status = sleet_fail_rival(error, SLEET_EBUSY, obstacle);
        }
    }
    if (status != 0)
        drop_claim(store);
    return status;
}

static int directory_join(sleet_store *store, const sleet_claim *claim, int64_t *mark_ms,
                          sleet_error *error)
{
    int status = sleet_folder_open(&store->folder, false, error);
    if (status == SLEET_ABSENT || claim->nonce == 0)
        return sleet_fail(error, SLEET_ELEASE, "%.150s has no such shared claim",
                          store->folder.path);
    sleet_node obstacle;
    if (status == 0)
        status = hold_all(store, claim, true, mark_ms, &obstacle, error);
    for (int64_t i = 0; i < store->held_count; i++)
        name_holder(&store->held[i], claim);
    return status;
}

static int lose_claim(sleet_store *store, const sleet_record_file *file, const char *cause,
                      sleet_error *error)
{
    sleet_set_error(error, SLEET_ELEASE, "%.150s/%s %s", store->folder.path, file->name, cause);
    end_claim(store);
    return SLEET_ELEASE;
}

static int directory_extend(sleet_store *store, int64_t mark_ms, sleet_error *error)
{
    if (!store->held)
        return sleet_fail(error, SLEET_ELEASE, "nothing is claimed in %.150s", store->folder.path);
    int written = 0;
    for (int64_t i = 0; written == 0 && i < store->held_count; i++) {
        sleet_record_file *file = &store->held[i];
        file->record.node.mark_ms = mark_ms;
        written = file->record.shared ? sleet_shared_mark_raise(file, error)
                                      : sleet_record_file_write(file, error);
    }

    /* After the writes: a mark counts only if it is still there, and where the next claimant will
     * look. */
    for (int64_t i = 0; written == 0 && i < store->held_count; i++)
        written = sleet_record_file_check(&store->held[i], error);
    int found = sleet_folder_open(&store->folder, false, error);
    for (int64_t i = 0; i < store->held_count; i++) {
        sleet_record_file *file = &store->held[i];
        if (sleet_handle_get(&file->file) < 0 || sleet_host_lock_is_lost(&store->host))
            return lose_claim(store, file, "was unlocked: the program closed its descriptor",
                              error);
        if (found == SLEET_ABSENT || sleet_file_is_gone(&file->file, &store->folder, file->name))
            return lose_claim(store, file, "was removed or replaced", error);
    }
    if (written == SLEET_ELEASE)
        end_claim(store);
    return written == 0 && found != 0 ? SLEET_EIO : written;
}

static void directory_release(sleet_store *store, int64_t mark_ms)
{
    for (int64_t i = 0; i < store->held_count && mark_ms != SLEET_KEEP_MARK; i++) {
        sleet_record_file *file = &store->held[i];
        sleet_node *node = &file->record.node;
        *node = (sleet_node){node->datacenter, node->machine, .mark_ms = mark_ms};
        if (!file->record.shared)
            sleet_record_file_write(file, NULL);
    }
    end_claim(store);
}

/* ---- Machine IDs that nobody holds ----------------------------------------------------------- */

static int take_one(sleet_store *store, sleet_record_file *file, int era, const sleet_node *node,
                    sleet_node *obstacle, sleet_error *error)
{
    if (sleet_folder_open(&store->folder, true, error) != 0)
        return SLEET_EIO;
    sleet_record_file_init(file, &store->folder, store->layout_key, era, node->datacenter,
                           node->machine);
    return sleet_record_file_take(file, obstacle, error);
}

/* Writes `node` with a mark of at least `mark_ms`, and lets go of the file. */
static int put_one(sleet_record_file *file, sleet_node node, int64_t mark_ms, sleet_error *error)
{
    int status = sleet_record_file_begin(file, &(sleet_note){0}, error);
    node.mark_ms = sleet_max(file->record.node.mark_ms, mark_ms);
    file->record.node = node;
    if (status == 0)
        status = sleet_record_file_write(file, error);
    sleet_file_unlock_and_close(&file->file);
    return status == SLEET_ELEASE ? sleet_fail_rival(error, SLEET_EIO, &file->rival) : status;
}

static int directory_reserve(sleet_store *store, int era, const sleet_node *node,
                             sleet_node *obstacle, sleet_error *error)
{
    sleet_record_file file;
    int status = take_one(store, &file, era, node, obstacle, error);
    return status != 0 ? status : put_one(&file, *node, node->mark_ms, error);
}

static int directory_backfill(sleet_store *store, int era, const sleet_node *node, int64_t below_ms,
                              sleet_node *obstacle, sleet_error *error)
{
    sleet_record_file file;
    int status = take_one(store, &file, era, node, obstacle, error);
    if (status != 0)
        return status;
    sleet_node found = file.record.node;
    if (found.state == SLEET_NODE_FREE)
        found = (sleet_node){found.datacenter, found.machine, .mark_ms = found.mark_ms};
    if (found.mark_ms < below_ms)
        return put_one(&file, found, node->mark_ms, error);
    *obstacle = found;
    sleet_file_unlock_and_close(&file.file);
    return SLEET_EBUSY;
}

/* ---- Looking --------------------------------------------------------------------------------- */

typedef struct {
    sleet_store *store;
    int era;
    sleet_node_visitor *visit;
    void *context;
    sleet_error *error;
} listing;

static int visit_entry(const char *name, void *context)
{
    const listing *list = context;
    sleet_node node;
    if (!sleet_record_file_is_named(name, list->era, &node.datacenter, &node.machine))
        return 0;
    sleet_record_file file;
    sleet_record_file_init(&file, &list->store->folder, list->store->layout_key, list->era,
                           node.datacenter, node.machine);
    file.segment = *list->store->segment;
    int status = sleet_record_file_look(&file, &node, list->error);
    if (status == 0)
        list->visit(&node, list->context);
    return status == SLEET_ABSENT ? 0 : status;
}

static int directory_list(sleet_store *store, int era, sleet_node_visitor *visit, void *context,
                          sleet_error *error)
{
    int status = sleet_folder_open(&store->folder, false, error);
    if (status != 0)
        return status == SLEET_ABSENT ? 0 : status;
    listing list = {store, era, visit, context, error};
    return sleet_folder_list(&store->folder, visit_entry, &list, error);
}

/* ---- What would stop this user's generators -------------------------------------------------- */

typedef struct {
    sleet_folder *folder;
    const sleet_claim *wanted;
    int64_t wanted_found;
    sleet_finding_visitor *visit;
    void *context;
} inspection;

static int check_record(const char *name, void *context)
{
    inspection *check = context;
    const sleet_claim *wanted = check->wanted;
    int64_t datacenter, machine;
    if (!sleet_record_file_is_named(name, wanted->era, &datacenter, &machine))
        return 0;
    bool is_wanted = datacenter == wanted->first.datacenter && machine >= wanted->first.machine &&
                     machine - wanted->first.machine < wanted->machines;
    check->wanted_found += is_wanted;

    sleet_handle file;
    int status = sleet_file_open(&file, check->folder, name, O_RDWR, NULL);
    sleet_handle_close(&file);
    struct stat found;
    if (status != SLEET_FORBIDDEN ||
        fstatat(sleet_handle_get(&check->folder->handle), name, &found, AT_SYMLINK_NOFOLLOW) != 0)
        return 0;
    char text[PATH_MAX + 256];
    snprintf(text, sizeof text, "this user may not write %s/%s (owner %ju, mode %04o), so %s",
             check->folder->path, name, (uintmax_t)found.st_uid, (unsigned)found.st_mode & 07777,
             is_wanted ? "its machine ID cannot be claimed" : "auto passes over it");
    sleet_registry_finding finding = {
        is_wanted, text, "give the file to this user with chown; deleting it would lose its mark"};
    check->visit(&finding, check->context);
    return 0;
}

/* `path` is the registry, or the directory in which it would be made. */
static void check_room(const inspection *check, const char *path)
{
    sleet_registry_finding finding = {.remedy = "correct its owner and mode, or name another"};
    struct statvfs space;
    int cause = faccessat(AT_FDCWD, path, W_OK | X_OK, AT_EACCESS) == 0 ? 0 : errno;
    if (cause == EROFS) {
        finding.remedy = "mount it for writing, or name another directory";
    } else if (cause == 0 && statvfs(path, &space) == 0 &&
               ((space.f_blocks && !(geteuid() == 0 ? space.f_bfree : space.f_bavail)) ||
                (space.f_files && !space.f_favail))) {
        cause = ENOSPC;
        finding.remedy = "make room on its file system";
    }
    if (cause == 0)
        return;
    char text[PATH_MAX + 256];
    snprintf(text, sizeof text, "no new record can be made under %s: %s", path, strerror(cause));
    finding.text = text;
    finding.fails = cause == EROFS || check->wanted_found < sleet_max(check->wanted->machines, 1);
    check->visit(&finding, check->context);
}

/* A holder that the record shows has a lock on the host too, and is no news. */
static bool has_unlisted_holder(sleet_store *store, const sleet_claim *wanted, sleet_error *holder)
{
    for (int64_t i = 0; i < wanted->machines; i++) {
        sleet_node node = {wanted->first.datacenter, wanted->first.machine + i, .mark_ms = 0};
        if (sleet_host_lock_look(&store->host, node.datacenter, node.machine, holder) !=
            SLEET_EBUSY)
            continue;
        sleet_record_file file;
        sleet_record_file_init(&file, &store->folder, store->layout_key, wanted->era,
                               node.datacenter, node.machine);
        sleet_record_file_look(&file, &node, NULL);
        if (node.state != SLEET_NODE_HELD)
            return true;
    }
    return false;
}

int sleet_directory_check(sleet_store *store, const sleet_claim *wanted,
                          sleet_finding_visitor *visit, void *context, sleet_error *error)
{
    inspection check = {&store->folder, wanted, 0, visit, context};
    int status = sleet_folder_open(&store->folder, false, error);
    if (status == 0)
        status = sleet_folder_list(&store->folder, check_record, &check, error);
    if (status < 0)
        return status;

    char path[PATH_MAX];
    memcpy(path, store->folder.path, sizeof path);
    for (char *slash; access(path, F_OK) != 0 && errno == ENOENT && (slash = strrchr(path, '/'));)
        *slash = '\0';
    check_room(&check, *path ? path : "/");
    sleet_error holder;
    if (has_unlisted_holder(store, wanted, &holder))
        visit(&(sleet_registry_finding){0, holder.message,
                                        "if that is the service that you are checking, run this as "
                                        "its user and with its environment"},
              context);
    return 0;
}

static int directory_check(sleet_store *store, int era, sleet_finding_visitor *visit, void *context,
                           sleet_error *error)
{
    return sleet_directory_check(store, &(sleet_claim){.era = era}, visit, context, error);
}

const sleet_store_operations sleet_directory_store = {
    .open = directory_open,
    .close = directory_close,
    .abandon = directory_close, /* it never unlocks or writes */
    .read_layout_history = read_history,
    .swap_layout_history = swap_history,
    .list = directory_list,
    .claim = directory_claim,
    .join = directory_join,
    .extend = directory_extend,
    .release = directory_release,
    .reserve = directory_reserve,
    .backfill = directory_backfill,
    .identify = directory_identify,
    .check = directory_check,
};
