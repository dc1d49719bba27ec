/* The database's layouts. An ID does not say which layout it has, and sleet.options does not travel
 * with a dump. So the first transaction that mints writes the layout to the table sleet.layouts,
 * and every later session holds sleet.options against that.
 *
 * Each backend keeps a copy of the table, which goes stale with the table's relcache entry. */
#include "extension.h"

#include <access/genam.h>
#include <access/htup_details.h>
#include <access/table.h>
#include <access/xact.h>
#include <catalog/dependency.h>
#include <catalog/indexing.h>
#include <catalog/namespace.h>
#include <commands/trigger.h>
#include <storage/lmgr.h>
#include <utils/builtins.h>
#include <utils/inval.h>
#include <utils/lsyscache.h>
#include <utils/rel.h>

enum { COLUMN_SINCE, COLUMN_LAYOUT, COLUMNS };

#define SINCE_EVER_MS pg_sleet_unix_ms(DT_NOBEGIN)

static Oid table; /* InvalidOid in a database at version 1.0 */
static pg_sleet_history history;
static int recorded; /* how many of the history's eras are in the table */

/* Counts, not flags: a change may come while the table is being read, and so may an error. */
static uint64 changes = 1, loaded_at, checked_at;

/* ---- One layout ------------------------------------------------------------------------------ */

sleet_layout *pg_sleet_open_layout(const char *text)
{
    text += strspn(text, " \t\r\n");
    bool is_bare = text[strcspn(text, " \t\r\n=")] != '=';
    sleet_error error;
    sleet_layout *layout = sleet_layout_open(psprintf(is_bare ? "layout=%s" : "%s", text), &error);
    if (!layout)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("sleet: %s", pg_sleet_message(&error)),
                errhint("Give a layout such as 'twitter' or 'twitter epoch=2024-01-01'. "
                        "SELECT sleet.layout() shows this database's."));
    return layout;
}

char *pg_sleet_spell_layout(const sleet_layout *layout)
{
    const sleet_layout_info *info = sleet_layout_describe(layout);
    return psprintf("layout=%s epoch=%lld tick=%lldms", info->fields, (long long)info->epoch_ms,
                    (long long)info->tick_ms);
}

/* What the fields are called makes no difference. */
static bool are_equal(const sleet_layout *one, const sleet_layout *other)
{
    const sleet_field *ours, *theirs;
    size_t index = 0;
    do {
        ours = sleet_field_at(one, index);
        theirs = sleet_field_at(other, index++);
    } while (ours && theirs && ours->role == theirs->role && ours->bits == theirs->bits);
    const sleet_layout_info *a = sleet_layout_describe(one), *b = sleet_layout_describe(other);
    return !ours && !theirs && a->epoch_ms == b->epoch_ms && a->tick_ms == b->tick_ms;
}

/* NULL unless the library was preloaded. */
static const sleet_layout *server_layout(void)
{
    static const sleet_layout *layout;
    sleet_error error;
    if (!layout && pg_sleet_options() && !(layout = sleet_layout_open(pg_sleet_options(), &error)))
        pg_sleet_report(ERROR, &error);
    return layout;
}

/* ---- The history ----------------------------------------------------------------------------- */

static pg_sleet_era *last_era(void)
{
    return &history.eras[history.count - 1];
}

static void keep_eras(int count)
{
    while (history.count > count)
        sleet_layout_close(history.eras[--history.count].layout);
}

static void add_era(const char *text, int64 since_ms)
{
    if (history.count == lengthof(history.eras))
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("sleet: the database has more than %d layouts", history.count),
                errhint("Delete the rows of sleet.layouts that describe no stored IDs."));
    pg_sleet_era era = {pg_sleet_open_layout(text), since_ms, PG_INT64_MAX};
    int64_t lowest, highest;
    if (sleet_range(era.layout, since_ms, PG_INT64_MAX, &lowest, &highest, NULL) == 0)
        era.lowest_id = lowest;
    history.eras[history.count++] = era;
}

typedef struct {
    int64 since_ms;
    char *text;
} row;

static int compare_rows(const ListCell *one, const ListCell *other)
{
    const row *a = lfirst(one), *b = lfirst(other);
    return (a->since_ms > b->since_ms) - (a->since_ms < b->since_ms);
}

static List *read_rows(void)
{
    List *rows = NIL;
    Relation relation = table_open(table, AccessShareLock);
    /* As for a catalog: it sees the latest rows, whatever the transaction's snapshot. */
    SysScanDesc scan = systable_beginscan(relation, InvalidOid, false, NULL, 0, NULL);
    for (HeapTuple tuple; (tuple = systable_getnext(scan));) {
        bool is_null;
        TupleDesc columns = RelationGetDescr(relation);
        Datum since = heap_getattr(tuple, COLUMN_SINCE + 1, columns, &is_null);
        Datum layout = heap_getattr(tuple, COLUMN_LAYOUT + 1, columns, &is_null);
        row *found = palloc(sizeof *found);
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        *found = (row){pg_sleet_unix_ms(DatumGetInt64(since)), TextDatumGetCString(layout)};
        rows = lappend(rows, found);
    }
    systable_endscan(scan);
    table_close(relation, AccessShareLock);
    list_sort(rows, compare_rows);
    return rows;
}

/* Two rows have one time when data has been restored into a database that has minted already. */
static void add_row(const row *found)
{
    add_era(found->text, found->since_ms);
    const pg_sleet_era *era = last_era();
    if (history.count == 1 || era[-1].since_ms != era->since_ms)
        return;
    if (!are_equal(era[-1].layout, era->layout))
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("sleet: this database has IDs of two layouts: %s, and %s",
                       pg_sleet_spell_layout(era[-1].layout), pg_sleet_spell_layout(era->layout)),
                errdetail("Data from a server with another layout was restored into it."),
                errhint("Remove the IDs of one layout, and delete its row from sleet.layouts."));
    keep_eras(history.count - 1);
}

/* Asks the registry when a layout began, and which came next: "" if none. False if the registry has
 * never served the layout. */
static bool ask_registry(const sleet_layout *layout, int64_t *since_ms, char *next, size_t size)
{
    /* The server's machine ID need not fit an earlier layout. */
    char *options = psprintf("%s datacenter=0 machine=0 machines=1 %s", pg_sleet_options(),
                             pg_sleet_spell_layout(layout));
    sleet_error error;
    int64_t until_ms;
    sleet_registry *registry = sleet_registry_open(options, &error);
    bool known = registry && sleet_registry_span(registry, since_ms, &until_ms, &error) == 0 &&
                 sleet_registry_next_layout(registry, next, size, &error) >= 0;
    sleet_registry_close(registry);
    if (!known && error.code != SLEET_EINVAL)
        pg_sleet_report(ERROR, &error);
    return known;
}

/* Adds the registry's migrations, if they lead from the database's layout to the server's. */
static void follow_migrations(const sleet_layout *server)
{
    char next[256];
    int64_t since_ms;
    while (ask_registry(last_era()->layout, &since_ms, next, sizeof next)) {
        if (history.count > recorded) {
            char *text = pg_sleet_spell_layout(last_era()->layout);
            keep_eras(history.count - 1);
            add_era(text, since_ms);
        }
        if (are_equal(last_era()->layout, server))
            return;
        if (!*next)
            break;
        add_era(next, SINCE_EVER_MS); /* the next turn learns its time */
    }
    keep_eras(recorded);
}

static void assume_default_layout(void)
{
    static bool has_warned;
    if (!has_warned)
        ereport(WARNING, errmsg("sleet: no layout is known, so IDs are read with layout=twitter"),
                errdetail("This database has recorded none, and sleet is not preloaded."),
                errhint("Pass the layout as the last argument, or insert it into sleet.layouts."));
    has_warned = true;
    add_era("twitter", SINCE_EVER_MS);
}

static void note_change(Datum argument pg_attribute_unused(), Oid relation)
{
    if (!OidIsValid(relation) || !OidIsValid(table) || relation == table)
        changes++;
}

static Oid find_table(void)
{
    Oid found = get_relname_relid("layouts", get_namespace_oid("sleet", true));
    /* At version 1.0, a table of that name is the user's own. */
    bool is_ours = OidIsValid(found) && OidIsValid(getExtensionOfObject(RelationRelationId, found));
    return is_ours ? found : InvalidOid;
}

static void load(void)
{
    static bool is_listening;
    if (!is_listening)
        CacheRegisterRelcacheCallback(note_change, 0);
    is_listening = true;

    uint64 seen = changes;
    keep_eras(0);
    table = find_table();
    List *rows = OidIsValid(table) ? read_rows() : NIL;
    for (int i = 0; i < list_length(rows); i++)
        add_row(list_nth(rows, i));
    recorded = history.count;

    const sleet_layout *server = server_layout();
    if (recorded == 0 && server)
        add_era(pg_sleet_spell_layout(server), SINCE_EVER_MS);
    else if (recorded == 0)
        assume_default_layout();
    else if (server && !are_equal(last_era()->layout, server))
        follow_migrations(server);
    loaded_at = seen;
}

const pg_sleet_history *pg_sleet_database_history(void)
{
    if (loaded_at != changes)
        load();
    return &history;
}

/* ---- Checking and recording ------------------------------------------------------------------ */

static void refuse_another_layout(void)
{
    pg_sleet_database_history();
    if (!are_equal(last_era()->layout, server_layout()))
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("sleet: this database's IDs have %s, but the server has %s",
                       pg_sleet_spell_layout(last_era()->layout),
                       pg_sleet_spell_layout(server_layout())),
                errdetail("New IDs could repeat the stored ones, or sort below them."),
                errhint("Put the database's layout in sleet.options, and restart the server. If "
                        "the database holds no such IDs, run DELETE FROM sleet.layouts instead."));
}

/* Not by way of SQL, since whoever may mint need not have the right to write to the table. */
static void record(void)
{
    Relation relation = table_open(table, RowExclusiveLock);
    for (const pg_sleet_era *era = &history.eras[recorded]; era <= last_era(); era++) {
        TimestampTz since =
            era == history.eras ? DT_NOBEGIN : (era->since_ms - POSTGRES_EPOCH_MS) * 1000;
        Datum values[COLUMNS] = {Int64GetDatum(since),
                                 CStringGetTextDatum(pg_sleet_spell_layout(era->layout))};
        bool nulls[COLUMNS] = {false};
        CatalogTupleInsert(relation, heap_form_tuple(RelationGetDescr(relation), values, nulls));
    }
    CacheInvalidateRelcache(relation);
    table_close(relation, NoLock);
    /* This backend hears of the change now, and hears again if the transaction is rolled back. */
    CommandCounterIncrement();
}

static bool lacks_rows(void)
{
    return OidIsValid(table) && recorded < history.count;
}

static pg_noinline void check(void)
{
    refuse_another_layout();
    if (!lacks_rows()) {
        checked_at = loaded_at;
        return;
    }
    /* A call that cannot write, or that finds another at it, leaves the work to a later call. */
    if (XactReadOnly || IsInParallelMode() ||
        !ConditionalLockRelationOid(table, ShareUpdateExclusiveLock))
        return;
    refuse_another_layout(); /* the lock has brought in the others' changes */
    if (lacks_rows())
        record();
}

void pg_sleet_check_layout(void)
{
    if (unlikely(checked_at != changes))
        check();
}

PG_FUNCTION_INFO_V1(pg_sleet_layouts_changed);

Datum pg_sleet_layouts_changed(PG_FUNCTION_ARGS)
{
    if (!CALLED_AS_TRIGGER(fcinfo))
        elog(ERROR, "sleet: layouts_changed may only be called as a trigger");
    CacheInvalidateRelcache(((TriggerData *)fcinfo->context)->tg_relation);
    PG_RETURN_POINTER(NULL);
}
