/* SQL's functions that read IDs. They need no generator, and so no preloading. Each serves both the
 * form that follows the database's layouts, and the form that takes a layout as its last argument.
 */
#include "extension.h"

#include <catalog/pg_type.h>
#include <common/int.h>
#include <fmgr.h>
#include <utils/builtins.h>
#include <utils/rangetypes.h>
#include <utils/timestamp.h>
#if PG_VERSION_NUM >= 160000
#include <varatt.h>
#endif

PG_FUNCTION_INFO_V1(pg_sleet_layout);
PG_FUNCTION_INFO_V1(pg_sleet_id_time);
PG_FUNCTION_INFO_V1(pg_sleet_id_datacenter);
PG_FUNCTION_INFO_V1(pg_sleet_id_machine);
PG_FUNCTION_INFO_V1(pg_sleet_id_sequence);
PG_FUNCTION_INFO_V1(pg_sleet_id_range);
PG_FUNCTION_INFO_V1(pg_sleet_shard);

/* The layout that one place in a query was last given. It is seldom given another. */
typedef struct {
    text *spelling;
    pg_sleet_history history;
    MemoryContextCallback at_end;
} given_layout;

static void forget_layout(void *given)
{
    sleet_layout_close(((given_layout *)given)->history.eras->layout);
}

static const pg_sleet_history *history_of(FunctionCallInfo fcinfo, int layout_argument)
{
    if (PG_NARGS() <= layout_argument)
        return pg_sleet_database_history();

    MemoryContext query = fcinfo->flinfo->fn_mcxt;
    given_layout *given = fcinfo->flinfo->fn_extra;
    if (!given) {
        given = fcinfo->flinfo->fn_extra = MemoryContextAllocZero(query, sizeof *given);
        given->at_end = (MemoryContextCallback){.func = forget_layout, .arg = given};
        MemoryContextRegisterResetCallback(query, &given->at_end);
    }
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    text *spelling = PG_GETARG_TEXT_PP(layout_argument);
    size_t size = VARSIZE_ANY(spelling);
    if (given->history.count && VARSIZE_ANY(given->spelling) == size &&
        memcmp(given->spelling, spelling, size) == 0)
        return &given->history;

    forget_layout(given);
    given->history = (pg_sleet_history){0};
    given->spelling =
        given->spelling ? repalloc(given->spelling, size) : MemoryContextAlloc(query, size);
    memcpy(given->spelling, spelling, size);
    given->history.eras->layout = pg_sleet_open_layout(text_to_cstring(spelling));
    given->history.count = 1;
    return &given->history;
}

Datum pg_sleet_layout(PG_FUNCTION_ARGS pg_attribute_unused())
{
    const pg_sleet_history *history = pg_sleet_database_history();
    const sleet_layout *newest = history->eras[history->count - 1].layout;
    PG_RETURN_TEXT_P(cstring_to_text(pg_sleet_spell_layout(newest)));
}

static int64 checked_id(int64 id)
{
    if (id < 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("sleet: %lld is no ID, as it is negative", (long long)id));
    return id;
}

static sleet_parts decode(FunctionCallInfo fcinfo)
{
    int64 id = checked_id(PG_GETARG_INT64(0));
    const pg_sleet_history *history = history_of(fcinfo, 1);
    const pg_sleet_era *era = &history->eras[history->count - 1];
    while (era > history->eras && id < era->lowest_id)
        era--;
    sleet_parts parts;
    if (sleet_decode(era->layout, id, &parts) != 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("sleet: %lld has more bits than the layout %s", (long long)id,
                       sleet_layout_describe(era->layout)->fields),
                errhint("If the ID has another layout, pass that as the last argument."));
    return parts;
}

Datum pg_sleet_id_time(PG_FUNCTION_ARGS)
{
    TimestampTz time;
    if (pg_mul_s64_overflow(decode(fcinfo).unix_ms - POSTGRES_EPOCH_MS, 1000, &time) ||
        !IS_VALID_TIMESTAMP(time))
        ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
                errmsg("sleet: the time of %lld is out of range", (long long)PG_GETARG_INT64(0)));
    PG_RETURN_TIMESTAMPTZ(time);
}

Datum pg_sleet_id_datacenter(PG_FUNCTION_ARGS)
{
    PG_RETURN_INT64(decode(fcinfo).datacenter);
}

Datum pg_sleet_id_machine(PG_FUNCTION_ARGS)
{
    PG_RETURN_INT64(decode(fcinfo).machine);
}

Datum pg_sleet_id_sequence(PG_FUNCTION_ARGS)
{
    PG_RETURN_INT64(decode(fcinfo).sequence);
}

/* IDs rise from one layout to the next, so the layouts' parts of a range make one range. */
static bool find_range(const pg_sleet_history *history, int64 from_ms, int64 to_ms, int64 *lowest,
                       int64 *highest)
{
    bool found = false;
    for (int i = 0; i < history->count; i++) {
        const pg_sleet_era *era = &history->eras[i];
        bool is_last = i == history->count - 1;
        int64_t low, high;
        if (sleet_range(era->layout, i == 0 ? from_ms : Max(from_ms, era->since_ms),
                        is_last ? to_ms : Min(to_ms, era[1].since_ms), &low, &high, NULL) != 0 ||
            (!is_last && low >= era[1].lowest_id))
            continue;
        *lowest = found ? *lowest : low;
        *highest = is_last ? high : Min(high, era[1].lowest_id - 1);
        found = true;
    }
    return found;
}

Datum pg_sleet_id_range(PG_FUNCTION_ARGS)
{
    TimestampTz from = PG_GETARG_TIMESTAMPTZ(0), to = PG_GETARG_TIMESTAMPTZ(1);
    if (from > to)
        ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
                errmsg("sleet: the range starts at %s, after its end", timestamptz_to_str(from)));
    TypeCacheEntry *type = lookup_type_cache(INT8RANGEOID, TYPECACHE_RANGE_INFO);
    int64 lowest = 0, highest = 0;
    if (!find_range(history_of(fcinfo, 2), pg_sleet_unix_ms(from), pg_sleet_unix_ms(to), &lowest,
                    &highest))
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
