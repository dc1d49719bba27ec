/* What SQL calls: see sleet--1.0.sql. */
#include "extension.h"

#include <catalog/pg_type.h>
#include <common/int.h>
#include <fmgr.h>
#include <utils/builtins.h>
#include <utils/rangetypes.h>
#include <utils/timestamp.h>

/* PostgreSQL counts microseconds from 2000. */
#define POSTGRES_EPOCH_MS ((int64)(POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * SECS_PER_DAY * 1000)

PG_FUNCTION_INFO_V1(pg_sleet_next_id);
PG_FUNCTION_INFO_V1(pg_sleet_id_time);
PG_FUNCTION_INFO_V1(pg_sleet_id_range);
PG_FUNCTION_INFO_V1(pg_sleet_shard);
PG_FUNCTION_INFO_V1(pg_sleet_metrics);

Datum pg_sleet_next_id(PG_FUNCTION_ARGS pg_attribute_unused())
{
    PG_RETURN_INT64(pg_sleet_mint());
}

static int64 checked_id(int64 id)
{
    if (id < 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("sleet: %lld is no ID, as it is negative", (long long)id));
    return id;
}

Datum pg_sleet_id_time(PG_FUNCTION_ARGS)
{
    int64 id = checked_id(PG_GETARG_INT64(0));
    const sleet_layout *layout = pg_sleet_layout();
    sleet_parts parts;
    if (sleet_decode(layout, id, &parts) != 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("sleet: %lld has more bits than the layout %s", (long long)id,
                       sleet_layout_describe(layout)->fields),
                errhint("Check layout in sleet.options."));
    TimestampTz time;
    if (pg_mul_s64_overflow(parts.unix_ms - POSTGRES_EPOCH_MS, 1000, &time) ||
        !IS_VALID_TIMESTAMP(time))
        ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
                errmsg("sleet: the time of %lld is out of range", (long long)id));
    PG_RETURN_TIMESTAMPTZ(time);
}

/* Ticks start on whole milliseconds, so rounding both ends up selects the same ones. The
 * infinities are the least and the greatest integer, and need no case of their own. */
static int64 unix_ms_rounded_up(TimestampTz time)
{
    return time / 1000 + (time % 1000 > 0) + POSTGRES_EPOCH_MS;
}

Datum pg_sleet_id_range(PG_FUNCTION_ARGS)
{
    TimestampTz from = PG_GETARG_TIMESTAMPTZ(0), to = PG_GETARG_TIMESTAMPTZ(1);
    if (from > to)
        ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
                errmsg("sleet: the range starts at %s, after its end", timestamptz_to_str(from)));
    TypeCacheEntry *type = range_get_typcache(fcinfo, INT8RANGEOID);
    int64_t lowest, highest;
    if (sleet_range(pg_sleet_layout(), unix_ms_rounded_up(from), unix_ms_rounded_up(to), &lowest,
                    &highest, NULL) != 0)
        PG_RETURN_RANGE_P(make_empty_range(type));

    /* An int8range that holds 2^63 - 1 has no upper bound, and `id < upper(range)` would then find
     * no row at all. Leaving that one ID out is the lesser harm. */
    RangeBound lower = {.val = Int64GetDatum(lowest), .inclusive = true, .lower = true};
    RangeBound upper = {.val = Int64GetDatum(Min(highest, PG_INT64_MAX - 1) + 1)};
#if PG_VERSION_NUM >= 160000
    PG_RETURN_RANGE_P(make_range(type, &lower, &upper, false, NULL));
#else
    PG_RETURN_RANGE_P(make_range(type, &lower, &upper, false));
#endif
}

Datum pg_sleet_shard(PG_FUNCTION_ARGS)
{
    int32 shards = PG_GETARG_INT32(1);
    int32 shard = sleet_shard(checked_id(PG_GETARG_INT64(0)), shards);
    if (shard < 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("sleet: %d shards: expected 1 or more", shards));
    PG_RETURN_INT32(shard);
}

Datum pg_sleet_metrics(PG_FUNCTION_ARGS pg_attribute_unused())
{
    /* The text can grow between two calls, as its numbers do. */
    for (size_t size = 4096;; size *= 2) {
        char *page = palloc(size);
        int length = sleet_metrics(pg_sleet_member(), page, size);
        if (length < 0)
            elog(ERROR, "sleet: %s", sleet_strerror(length));
        if ((size_t)length < size)
            PG_RETURN_TEXT_P(cstring_to_text_with_len(page, length));
    }
}
