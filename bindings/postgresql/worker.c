/* The background worker. Claiming can take seconds, inside a call that cannot be cancelled. So the
 * worker claims, and backends wait for its word in shared memory before they join. */
#include "extension.h"

#include <fmgr.h>
#include <miscadmin.h>
#include <postmaster/bgworker.h>
#include <storage/ipc.h>
#include <storage/latch.h>
#include <storage/lwlock.h>
#include <storage/shmem.h>
#include <storage/spin.h>
#include <sys/stat.h>
#include <tcop/tcopprot.h>
#include <utils/timestamp.h>
#include <utils/wait_event.h>

PG_MODULE_MAGIC;

enum { RETRY_MS = 250, POLL_MS = 2, START_PATIENCE_MS = 1000, NS_PER_MS = 1000000 };

typedef enum { WORKER_ABSENT, WORKER_CLAIMING, WORKER_KEEPING, WORKER_FAILED } worker_state;

typedef struct {
    worker_state state;
    sleet_error error;       /* with WORKER_FAILED */
    char segment[MAXPGPATH]; /* with WORKER_KEEPING: the path and the inode of its file */
    ino_t inode;
} worker_news;

static struct {
    slock_t lock;
    worker_news news;
    Latch *latch; /* the worker's */
} * status;

static shmem_request_hook_type next_request_hook;
static shmem_startup_hook_type next_startup_hook;

static void request_memory(void)
{
    if (next_request_hook)
        next_request_hook();
    RequestAddinShmemSpace(sizeof *status);
}

static void attach_memory(void)
{
    if (next_startup_hook)
        next_startup_hook();
    bool found;
    LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
    status = ShmemInitStruct("sleet", sizeof *status, &found);
    if (!found) {
        SpinLockInit(&status->lock);
        status->news.state = WORKER_ABSENT;
    }
    LWLockRelease(AddinShmemInitLock);
}

PGDLLEXPORT void _PG_init(void);

void _PG_init(void)
{
    /* Loading late is no error yet: restoring a dump and reading IDs need no preloading. */
    if (!process_shared_preload_libraries_in_progress)
        return;
    pg_sleet_define_settings();
    pg_sleet_note_restart_point();
    next_request_hook = shmem_request_hook;
    shmem_request_hook = request_memory;
    next_startup_hook = shmem_startup_hook;
    shmem_startup_hook = attach_memory;

    /* After recovery: a standby must leave the machine ID to its primary. */
    BackgroundWorker worker = {.bgw_name = "sleet keeper",
                               .bgw_type = "sleet keeper",
                               .bgw_flags = BGWORKER_SHMEM_ACCESS,
                               .bgw_start_time = BgWorkerStart_RecoveryFinished,
                               .bgw_restart_time = 1,
                               .bgw_library_name = "sleet",
                               .bgw_function_name = "pg_sleet_worker_main"};
    RegisterBackgroundWorker(&worker);
}

static void publish(const worker_news *news)
{
    SpinLockAcquire(&status->lock);
    status->news = *news;
    SpinLockRelease(&status->lock);
}

static void pause_ms(long milliseconds)
{
    (void)WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, milliseconds,
                    PG_WAIT_EXTENSION);
    ResetLatch(MyLatch);
    CHECK_FOR_INTERRUPTS();
}

/* Without the worker's file, a backend would make a segment of its own. That would find the machine
 * ID held or, with machine=auto, mint out of order with the other backends. */
static bool has_segment(const worker_news *news, sleet_error *error)
{
    struct stat file;
    bool is_gone = stat(news->segment, &file) == 0 ? file.st_ino != news->inode : errno == ENOENT;
    return !is_gone ||
           pg_sleet_fail(error, PG_SLEET_SEGMENT_GONE,
                         "new connections cannot mint until the server is restarted, since its "
                         "shared memory file has been deleted: %s",
                         news->segment);
}

bool pg_sleet_worker_is_elsewhere(ino_t segment)
{
    SpinLockAcquire(&status->lock);
    bool is_elsewhere = status->news.state == WORKER_KEEPING && status->news.inode != segment;
    SpinLockRelease(&status->lock);
    return is_elsewhere;
}

bool pg_sleet_move_worker(void)
{
    SpinLockAcquire(&status->lock);
    bool is_keeping = status->news.state == WORKER_KEEPING;
    if (is_keeping)
        status->news.state = WORKER_CLAIMING;
    SpinLockRelease(&status->lock);
    if (is_keeping)
        SetLatch(status->latch);
    return is_keeping;
}

static bool is_to_keep(void)
{
    SpinLockAcquire(&status->lock);
    bool is_keeping = status->news.state == WORKER_KEEPING;
    SpinLockRelease(&status->lock);
    return is_keeping;
}

bool pg_sleet_await_worker(bool patient, sleet_error *error)
{
    TimestampTz start = GetCurrentTimestamp();
    for (;; pause_ms(POLL_MS)) {
        SpinLockAcquire(&status->lock);
        worker_news news = status->news;
        SpinLockRelease(&status->lock);

        if (news.state == WORKER_FAILED) {
            *error = news.error;
            return false;
        }
        if (news.state == WORKER_KEEPING)
            return has_segment(&news, error);
        /* A worker may be about to start, or never will: in single-user mode, or with no slot. */
        bool is_late = TimestampDifferenceExceeds(start, GetCurrentTimestamp(), START_PATIENCE_MS);
        if (!IsUnderPostmaster || (is_late && news.state == WORKER_ABSENT))
            return pg_sleet_await_last_commit(error);
        if (is_late && !patient)
            return pg_sleet_fail(error, PG_SLEET_CLAIMING, "still claiming the machine ID");
    }
}

/* Tries until it has a claim: a holder may leave, and a registry come back. */
static sleet *claim(void)
{
    publish(&(worker_news){.state = WORKER_CLAIMING});
    for (int logged = 0;; pause_ms(RETRY_MS)) {
        sleet_error error;
        sleet *gen = pg_sleet_await_last_commit(&error) ? pg_sleet_open(&error) : NULL;
        if (gen)
            return gen;
        publish(&(worker_news){.state = WORKER_FAILED, .error = error});
        if (error.code != logged)
            pg_sleet_report(WARNING, &error);
        logged = error.code;
    }
}

static void announce_claim(sleet *gen)
{
    sleet_description claimed;
    int code = sleet_describe(gen, &claimed, sizeof claimed);
    if (code != 0)
        elog(ERROR, "sleet: %s", sleet_strerror(code));
    worker_news news = {.state = WORKER_KEEPING, .inode = pg_sleet_segment_of(gen)};
    strlcpy(news.segment, claimed.share, sizeof news.segment);
    publish(&news);

    ereport(LOG,
            errmsg("sleet: minting as datacenter %lld, machine %lld, with the registry %s",
                   (long long)claimed.datacenter, (long long)claimed.machine, claimed.registry));
    if (path_is_prefix_of_path(DataDir, claimed.registry))
        ereport(WARNING, errmsg("sleet: the registry lies inside the data directory"),
                errdetail("A standby or a restored backup gets a copy, and could mint the same IDs "
                          "as this server."),
                errhint("In sleet.options, name a registry that all these servers share."));
}

/* The state stays as it is when a keeping worker ends: backends can do without it. */
static void withdraw(int code pg_attribute_unused(), Datum argument pg_attribute_unused())
{
    if (!is_to_keep())
        publish(&(worker_news){.state = WORKER_ABSENT});
}

PGDLLEXPORT void pg_sleet_worker_main(Datum argument);

void pg_sleet_worker_main(Datum argument pg_attribute_unused())
{
    /* The default handler exits on the spot, perhaps from within the library. */
    pqsignal(SIGTERM, die);
    BackgroundWorkerUnblockSignals();
    before_shmem_exit(withdraw, 0);
    status->latch = MyLatch;

    for (;; pg_sleet_close()) {
        sleet *gen = claim();
        announce_claim(gen);
        while (is_to_keep()) {
            int64 due_ns = sleet_maintain(gen);
            if (due_ns < 0)
                elog(ERROR, "sleet: %s", sleet_strerror((int)due_ns));
            pause_ms((due_ns + NS_PER_MS - 1) / NS_PER_MS);
        }
    }
}
