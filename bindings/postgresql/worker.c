/* The background worker. Claiming can take seconds, inside a call that cannot be cancelled. So the
 * worker claims, and backends wait for its word in shared memory before they join. */
#include "extension.h"

#include <miscadmin.h>
#include <postmaster/bgworker.h>
#include <storage/ipc.h>
#include <storage/latch.h>
#include <storage/lwlock.h>
#include <storage/shmem.h>
#include <storage/spin.h>
#include <tcop/tcopprot.h>
#include <utils/timestamp.h>
#include <utils/wait_event.h>

enum { RETRY_MS = 250, POLL_MS = 2, START_PATIENCE_MS = 1000, NS_PER_MS = 1000000 };

typedef enum { WORKER_ABSENT, WORKER_CLAIMING, WORKER_KEEPING, WORKER_FAILED } worker_state;

static struct {
    slock_t lock;
    worker_state state;
    sleet_error error; /* with WORKER_FAILED */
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
        status->state = WORKER_ABSENT;
    }
    LWLockRelease(AddinShmemInitLock);
}

void pg_sleet_register_worker(void)
{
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

static void publish(worker_state state, const sleet_error *error)
{
    SpinLockAcquire(&status->lock);
    status->state = state;
    if (error)
        status->error = *error;
    SpinLockRelease(&status->lock);
}

static void pause_ms(long milliseconds)
{
    (void)WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, milliseconds,
                    PG_WAIT_EXTENSION);
    ResetLatch(MyLatch);
    CHECK_FOR_INTERRUPTS();
}

void pg_sleet_await_worker(void)
{
    /* A worker may be about to start, or never will: in single-user mode, or with no free slot. */
    TimestampTz start = GetCurrentTimestamp();
    for (;; pause_ms(POLL_MS)) {
        SpinLockAcquire(&status->lock);
        worker_state state = status->state;
        sleet_error error = status->error;
        SpinLockRelease(&status->lock);

        if (state == WORKER_FAILED)
            pg_sleet_report(ERROR, &error);
        if (state == WORKER_KEEPING || !IsUnderPostmaster)
            return;
        if (state == WORKER_ABSENT &&
            TimestampDifferenceExceeds(start, GetCurrentTimestamp(), START_PATIENCE_MS))
            return;
    }
}

/* Tries until it has a claim: a holder may leave, and a registry come back. */
static sleet *claim(void)
{
    publish(WORKER_CLAIMING, NULL);
    for (int logged = 0;; pause_ms(RETRY_MS)) {
        sleet_error error;
        sleet *gen = pg_sleet_open(&error);
        if (gen)
            return gen;
        publish(WORKER_FAILED, &error);
        if (error.code != logged)
            pg_sleet_report(WARNING, &error);
        logged = error.code;
    }
}

static void log_claim(sleet *gen)
{
    sleet_description claimed;
    if (sleet_describe(gen, &claimed, sizeof claimed) != 0)
        return;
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
    if (status->state != WORKER_KEEPING) /* no other process writes it */
        publish(WORKER_ABSENT, NULL);
}

PGDLLEXPORT void pg_sleet_worker_main(Datum argument);

void pg_sleet_worker_main(Datum argument pg_attribute_unused())
{
    /* The default handler exits on the spot, perhaps from within the library. */
    pqsignal(SIGTERM, die);
    BackgroundWorkerUnblockSignals();
    before_shmem_exit(withdraw, 0);

    sleet *gen = claim();
    publish(WORKER_KEEPING, NULL);
    log_claim(gen);
    for (;;) {
        int64 due_ns = sleet_maintain(gen);
        if (due_ns < 0)
            elog(ERROR, "sleet: %s", sleet_strerror((int)due_ns));
        pause_ms((due_ns + NS_PER_MS - 1) / NS_PER_MS);
    }
}
