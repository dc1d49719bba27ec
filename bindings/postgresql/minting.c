/* SQL's functions that need a generator. */
#include "extension.h"

#include <access/xlog.h>
#include <fmgr.h>
#include <lib/stringinfo.h>
#include <utils/builtins.h>

PG_FUNCTION_INFO_V1(pg_sleet_next_id);
PG_FUNCTION_INFO_V1(pg_sleet_last_id);
PG_FUNCTION_INFO_V1(pg_sleet_metrics);

static int64 last_id = -1;

Datum pg_sleet_next_id(PG_FUNCTION_ARGS)
{
    /* Minting first, so that a layout is recorded only once it has given an ID. */
    int64 id = pg_sleet_mint(PG_NARGS() > 0 ? (uint64)PG_GETARG_INT64(0) : 0);
    pg_sleet_check_layout();
    PG_RETURN_INT64(last_id = id);
}

Datum pg_sleet_last_id(PG_FUNCTION_ARGS pg_attribute_unused())
{
    if (last_id < 0)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("sleet: this session has not minted an ID yet"),
                errhint("Call sleet.next_id() first, or use INSERT ... RETURNING."));
    PG_RETURN_INT64(last_id);
}

static void append_gauge(StringInfo page, const char *name, bool value, const char *help)
{
    appendStringInfo(page, "# HELP %s %s\n# TYPE %s gauge\n%s %d\n", name, help, name, name, value);
}

static void append_library_metrics(StringInfo page, sleet *gen)
{
    /* The text can grow between two calls, as its numbers do. */
    for (;;) {
        int room = page->maxlen - page->len;
        int length = sleet_metrics(gen, page->data + page->len, (size_t)room);
        if (length < 0)
            elog(ERROR, "sleet: %s", sleet_strerror(length));
        if (length < room) {
            page->len += length;
            return;
        }
        enlargeStringInfo(page, length);
    }
}

/* A scrape must not fail just when there is something to see. */
Datum pg_sleet_metrics(PG_FUNCTION_ARGS pg_attribute_unused())
{
    sleet_error error;
    sleet *gen = pg_sleet_member(false, &error);
    sleet_statistics now = {0};
    bool ready = gen && sleet_stats(gen, &now, sizeof now) == 0 && now.fence_ns > 0 && !now.stalled;

    StringInfo page = makeStringInfo();
    if (gen)
        append_library_metrics(page, gen);
    else
        appendStringInfo(page, "# sleet: %s\n", pg_sleet_message(&error));
    append_gauge(page, "sleet_postgresql_ready", ready, "1 while the server can mint IDs.");
    append_gauge(page, "sleet_postgresql_standby", RecoveryInProgress(),
                 "1 while the server is in recovery, and so mints none.");
    PG_RETURN_TEXT_P(cstring_to_text_with_len(page->data, page->len));
}
