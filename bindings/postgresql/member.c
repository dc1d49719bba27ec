/* A backend's generator. The library's own waits ignore signals, so this one is built on
 * sleet_stream_try_next, where a cancel or statement_timeout can end it. */
#include "extension.h"

#include <access/xlog.h>
#include <miscadmin.h>
#include <portability/instr_time.h>
#include <utils/wait_event.h>

/* Most waits are for the next millisecond; the pause grows with the wait. */
enum { PAUSE_MIN_US = 50, PAUSE_MAX_US = 10000 };

static sleet *gen;
static ino_t segment;

static bool may_open(bool patient, sleet_error *error)
{
    if (!pg_sleet_options())
        return pg_sleet_fail(error, PG_SLEET_NOT_PRELOADED, "the library is not preloaded");
    /* Once is enough: a running server never goes back into recovery. */
    if (RecoveryInProgress())
        return pg_sleet_fail(error, PG_SLEET_STANDBY, "cannot mint IDs during recovery");
    return pg_sleet_await_worker(patient, error);
}

static void join(bool patient, sleet_error *error)
{
    if (!may_open(patient, error))
        return;
    gen = pg_sleet_open(error);
    /* What holds the machine ID may be the worker's own segment, from before a new registry. */
    if (!gen && error->code == SLEET_EBUSY && pg_sleet_move_worker() && may_open(patient, error))
        gen = pg_sleet_open(error);
    if (!gen)
        return;
    segment = pg_sleet_segment_of(gen);
    if (pg_sleet_worker_is_elsewhere(segment))
        pg_sleet_move_worker();
}

sleet *pg_sleet_member(bool patient, sleet_error *error)
{
    if (gen && pg_sleet_worker_is_elsewhere(segment)) {
        gen = NULL;
        pg_sleet_close();
    }
    if (!gen)
        join(patient, error);
    return gen;
}

static void fail(int code)
{
    sleet_statistics statistics = {0};
    bool known = sleet_stats(gen, &statistics, sizeof statistics) == 0;
    /* A wait that has run out at the fence is the registry's fault, not a full tick's. */
    if (code == SLEET_EAGAIN && known && statistics.fence_ns == 0)
        code = SLEET_ELEASE;
    sleet_error error;
    sleet_explain(gen, code, &error);
    pg_sleet_report(ERROR, &error);
}

static int64 microseconds_since(instr_time start)
{
    instr_time now;
    INSTR_TIME_SET_CURRENT(now);
    INSTR_TIME_SUBTRACT(now, start);
    return (int64)INSTR_TIME_GET_MICROSEC(now);
}

/* Finding the stream waits only while it lies below the option `after`, and for at most `timeout`.
 */
static int64 try_to_mint(uint64 key)
{
    sleet_stream *stream;
    int code = sleet_stream_find(gen, key, &stream);
    return code != 0 ? code : sleet_stream_try_next(gen, stream);
}

static void require_member(void)
{
    sleet_error error;
    if (!pg_sleet_member(true, &error))
        pg_sleet_report(ERROR, &error);
}

static pg_noinline int64 mint_patiently(uint64 key)
{
    /* The wait for the worker's claim has a limit of its own, and does not count. */
    require_member();
    instr_time start;
    INSTR_TIME_SET_CURRENT(start);
    for (;; require_member()) {
        int64 id = try_to_mint(key);
        if (id < 0) {
            /* Returns at once unless the worker has stopped, or is late in renewing the claim. */
            (void)sleet_maintain(gen);
            id = try_to_mint(key);
        }
        if (id >= 0)
            return id;
        sleet_description description = {0};
        (void)sleet_describe(gen, &description, sizeof description);
        int64 waited_us = microseconds_since(start);
        bool may_pass = id == SLEET_EAGAIN || id == SLEET_ELEASE || id == SLEET_ECLOCK;
        if (!may_pass || waited_us >= description.timeout_ns / 1000)
            fail((int)id);

        /* Not a latch, which cannot wait for less than a millisecond. A signal ends this too. */
        pgstat_report_wait_start(PG_WAIT_EXTENSION);
        pg_usleep(Min(PAUSE_MIN_US + waited_us / 8, PAUSE_MAX_US));
        pgstat_report_wait_end();
        CHECK_FOR_INTERRUPTS();
    }
}

int64 pg_sleet_mint(uint64 key)
{
    /* NULL gives a code too, so the slow path also opens. */
    int64 id = try_to_mint(key);
    return likely(id >= 0) ? id : mint_patiently(key);
}
