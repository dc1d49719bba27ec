/* A promoted standby may have another registry than its primary, and so know nothing of the IDs in
 * its own tables. None of them is later than the last commit that it replayed, so it mints nothing
 * until its clock has passed that commit.
 *
 * PostgreSQL forgets that time at a restart. So while the server waits, a file in the data
 * directory holds it, as "1 <Unix ms>": the format's version, and the time. */
#include "extension.h"

#include <access/xlogrecovery.h>
#include <common/controldata_utils.h>
#include <miscadmin.h>
#include <storage/fd.h>
#include <unistd.h>
#include <utils/timestamp.h>

#define WAIT_FILE "sleet_not_before"

/* A wait as short as this is no error. */
enum { PATIENCE_MS = 2000, PAUSE_US = 10000 };

/* No commit that was replayed before this start is later; or 0. */
static int64 restart_point_ms;

void pg_sleet_note_restart_point(void)
{
    if (access("standby.signal", F_OK) != 0 && access("recovery.signal", F_OK) != 0)
        return;
    bool is_intact;
    const ControlFileData *control = get_controlfile(DataDir, &is_intact);
    /* It is in whole seconds, by the primary's clock. */
    restart_point_ms = is_intact ? (control->checkPointCopy.time + 1) * 1000 : 0;
}

/* 0 if there is no file, and -1 if it cannot be read. */
static int64 read_wait_file(void)
{
    FILE *file = AllocateFile(WAIT_FILE, "r");
    if (!file)
        return errno == ENOENT ? 0 : -1;
    char text[32], *end = NULL;
    bool is_known = fgets(text, sizeof text, file) && strncmp(text, "1 ", 2) == 0;
    FreeFile(file);
    int64 unix_ms = is_known ? strtoll(text + 2, &end, 10) : -1;
    return is_known && *end == '\n' && unix_ms < PG_INT64_MAX / 2000 ? unix_ms : -1;
}

static void write_wait_file(int64 unix_ms)
{
    char *draft = psprintf(WAIT_FILE ".%d", MyProcPid);
    FILE *file = AllocateFile(draft, "w");
    if (!file || fprintf(file, "1 %lld\n", (long long)unix_ms) < 0 || FreeFile(file) != 0)
        ereport(ERROR, errcode_for_file_access(), errmsg("sleet: cannot write %s: %m", draft));
    durable_rename(draft, WAIT_FILE, ERROR);
}

bool pg_sleet_await_last_commit(sleet_error *error)
{
    sleet_layout *layout = sleet_layout_open(pg_sleet_options(), error);
    if (!layout)
        return false;
    int64 tick_ms = sleet_layout_describe(layout)->tick_ms;
    sleet_layout_close(layout);

    int64 saved_ms = read_wait_file();
    if (saved_ms < 0)
        return pg_sleet_fail(error, PG_SLEET_BEHIND, "cannot read a time from %s", WAIT_FILE);
    TimestampTz replayed = GetLatestXTime(); /* 0 unless this run has replayed a commit */
    int64 last_ms = Max(replayed ? pg_sleet_unix_ms(replayed) : restart_point_ms, saved_ms);
    for (;; pg_usleep(PAUSE_US)) {
        CHECK_FOR_INTERRUPTS();
        int64 left_ms = last_ms + tick_ms - pg_sleet_unix_ms(GetCurrentTimestamp());
        if (left_ms < 0)
            break;
        if (last_ms > saved_ms)
            write_wait_file(saved_ms = last_ms);
        if (left_ms > PATIENCE_MS + tick_ms)
            return pg_sleet_fail(error, PG_SLEET_BEHIND,
                                 "this server's clock is %lld s behind the last commit of its "
                                 "former primary, so new IDs could repeat the primary's",
                                 (long long)(left_ms / 1000));
    }
    if (saved_ms > 0)
        unlink(WAIT_FILE);
    return true;
}
