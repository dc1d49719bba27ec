/* A registry as rows of one table. docs/internals/formats.md describes them. */
#include <stdlib.h>

#include "base/common.h"
#include "client.h"

/* With its schema, since users with different search paths must still meet in one table. */
#define TABLE "public.sleet_registry"

/* Every query that gives rows begins them with READ_ONLY, for the client to judge. */
#define READ_ONLY "current_setting('transaction_read_only')"
#define NOW "(extract(epoch FROM clock_timestamp()) * 1000)::int8"
#define INCARNATION "(extract(epoch FROM pg_postmaster_start_time()) * 1000000)::int8::text"

/* A swap first takes some of 64 advisory locks, until its commit: those of its machine IDs, or all
 * if it writes the header. Locks on rows would not cover the rows that do not exist yet. The first
 * number is "slee" in ASCII. */
#define LOCK "SELECT pg_advisory_xact_lock(1936483685, n)"

enum { LOCKS = 64 };

static void write_text(FILE *sql, const postgresql_client *client, const postgresql_query *query)
{
    (void)client;
    fputs(query->text, sql);
}

static int run(postgresql_client *client, const char *text, sleet_error *error)
{
    return sleet_database_ask(&client->database, &(postgresql_query){write_text, .text = text},
                              false, error);
}

static const char *cell(const postgresql_client *client, int row, int column)
{
    const char *value = row < PQntuples(client->result) && column < PQnfields(client->result)
                            ? PQgetvalue(client->result, row, column)
                            : NULL;
    return value ? value : "";
}

static void write_read(FILE *sql, const postgresql_client *client, const postgresql_query *query)
{
    fputs("SELECT " READ_ONLY "," NOW "," INCARNATION ", key, version, value "
          "FROM (SELECT) one LEFT JOIN " TABLE " ON registry = ",
          sql);
    sleet_postgresql_quote(sql, client, client->database.name);
    for (size_t i = 0; i < query->row_count; i++)
        fprintf(sql, "%s'%s'%s", i ? "," : " AND key IN (", query->rows[i].key,
                i + 1 < query->row_count ? "" : ")");
}

/* A promotion starts a new timeline. A server that does not tell may have had one. */
static bool never_failed_over(postgresql_client *client, const char *incarnation)
{
    return run(client,
               "SELECT " READ_ONLY "," INCARNATION
               ", left(pg_walfile_name(pg_current_wal_lsn()), 8)",
               NULL) == 0 &&
           strcmp(cell(client, 0, 1), incarnation) == 0 &&
           strcmp(cell(client, 0, 2), "00000001") == 0;
}

static int list(sleet_storage *storage, sleet_batch *batch, sleet_record_visitor *visit,
                void *context, sleet_error *error)
{
    postgresql_client *client = (postgresql_client *)storage;
    *batch->header = (sleet_header){0};
    sleet_row *rows = sleet_rows_of(batch, NULL);
    postgresql_query query = {write_read, .rows = rows, .row_count = visit ? 0 : batch->count + 1};
    int status = rows ? 0 : sleet_fail(error, SLEET_EIO, "out of memory");
    /* The query that follows a missing table may reach another host, or find it made. */
    for (bool is_read = false; status == 0 && !is_read; is_read = PQntuples(client->result) > 0) {
        status = sleet_database_ask(&client->database, &query, false, error);
        if (status == 0 && client->lacks_table)
            status = run(client,
                         "SELECT " READ_ONLY "," NOW "," INCARNATION " WHERE to_regclass('" TABLE
                         "') IS NULL",
                         error);
    }
    free(rows);
    if (status != 0)
        return status;

    batch->now_ms = strtoll(cell(client, 0, 1), NULL, 10);
    snprintf(batch->incarnation, sizeof batch->incarnation, "%s", cell(client, 0, 2));
    for (int i = 0; i < PQntuples(client->result) && status == 0; i++)
        status = sleet_take_row(batch, cell(client, i, 3), strtoll(cell(client, i, 4), NULL, 10),
                                cell(client, i, 5), visit, context, error);
    batch->empty_is_new = !batch->header->version && never_failed_over(client, batch->incarnation);
    return status;
}

static int get(sleet_storage *storage, sleet_batch *batch, sleet_error *error)
{
    return list(storage, batch, NULL, NULL, error);
}

/* The last statement takes its snapshot after the locks, and so sees every earlier swap. */
static void write_swap(FILE *sql, const postgresql_client *client, const postgresql_query *query)
{
    uint64_t locks = query->rows[0].text ? UINT64_MAX : 0;
    for (size_t i = 0; i < query->after->count; i++)
        locks |= UINT64_C(1) << query->after->records[i].node.machine % LOCKS;
    fprintf(sql,
            "SET LOCAL synchronous_commit = on;" LOCK " FROM generate_series(0, 63) n "
            "WHERE ('%" PRId64 "'::int8 >> n) & 1 = 1;"
            "WITH wanted (registry, key, old, new, value) AS (VALUES ",
            (int64_t)locks);
    for (const sleet_row *row = query->rows; row < query->rows + query->row_count; row++) {
        fputs(row == query->rows ? "(" : ",(", sql);
        sleet_postgresql_quote(sql, client, client->database.name);
        fprintf(sql, ",'%s',%" PRId64 ",%" PRId64 ",", row->key, row->old_version,
                row->new_version);
        sleet_postgresql_quote(sql, client, row->text ? row->text : "");
        fputs(")", sql);
    }
    fputs(
        "), verdict AS (SELECT bool_and(old = coalesce((SELECT version FROM " TABLE " found"
        " WHERE (found.registry, found.key) = (wanted.registry, wanted.key)), 0)) AND " INCARNATION
        " = ",
        sql);
    sleet_postgresql_quote(sql, client, query->after->header->incarnation);
    fputs(" AS holds FROM wanted), written AS (INSERT INTO " TABLE
          " (registry, key, version, value)"
          " SELECT registry, key, new, value FROM wanted, verdict WHERE holds AND value <> ''"
          " ON CONFLICT (registry, key) DO UPDATE SET version = excluded.version,"
          " value = excluded.value) SELECT " READ_ONLY "," NOW ", holds FROM verdict",
          sql);
}

static int swap(sleet_storage *storage, const sleet_batch *before, sleet_batch *after,
                sleet_error *error)
{
    postgresql_client *client = (postgresql_client *)storage;
    sleet_row *rows = sleet_rows_of(before, after);
    postgresql_query query = {write_swap, NULL, rows, before->count + 1, after};
    int status = rows ? sleet_database_ask(&client->database, &query, true, error)
                      : sleet_fail(error, SLEET_EIO, "out of memory");
    if (status == 0 && client->lacks_table) {
        status =
            run(client,
                LOCK " FROM (SELECT 0) one (n);"
                     "CREATE TABLE IF NOT EXISTS " TABLE " (registry text, key text,"
                     " version bigint NOT NULL, value text NOT NULL, PRIMARY KEY (registry, key))",
                error);
        if (status == 0)
            status = sleet_database_ask(&client->database, &query, true, error);
    }
    free(rows);
    if (status != 0)
        return status;
    if (!client->lacks_table)
        after->now_ms = strtoll(cell(client, 0, 1), NULL, 10);
    return strcmp(cell(client, 0, 2), "t") == 0 ? 0 : SLEET_CONFLICT;
}

/* A standby has its primary's system identifier. */
static int identify(sleet_storage *storage, char identity[SLEET_IDENTITY_SIZE], sleet_error *error)
{
    postgresql_client *client = (postgresql_client *)storage;
    int status = run(client,
                     "SELECT " READ_ONLY ", system_identifier, current_database() "
                     "FROM pg_control_system()",
                     error);
    if (status == 0)
        snprintf(identity, SLEET_IDENTITY_SIZE, "postgresql %s %s/%s", cell(client, 0, 1),
                 cell(client, 0, 2), client->database.name);
    return status;
}

static int check(sleet_storage *storage, int era, sleet_finding_visitor *visit, void *context,
                 sleet_error *error)
{
    (void)era;
    static const sleet_registry_finding findings[] = {
        {1, "this user can neither write " TABLE " nor create it",
         "create the table as docs/choosing-a-registry.md shows, and grant SELECT, INSERT and "
         "UPDATE on it"},
        {0, "PostgreSQL has fsync off, so a crash can lose reservations and back-fills",
         "set fsync = on"},
        {0,
         "PostgreSQL's standbys are asynchronous, so a failover can lose the last reservations "
         "and back-fills",
         "check those after a failover, or set synchronous_standby_names"},
        {1, TABLE " is unlogged, so a crash or a failover empties it",
         "ALTER TABLE " TABLE " SET LOGGED"}};
    postgresql_client *client = (postgresql_client *)storage;
    int status =
        run(client,
            "SELECT " READ_ONLY ", NOT coalesce(has_table_privilege(ours, 'INSERT') AND"
            " has_table_privilege(ours, 'UPDATE'), has_schema_privilege('public', 'CREATE')),"
            " current_setting('fsync') = 'off', current_setting('synchronous_standby_names') = ''"
            " AND EXISTS (SELECT FROM pg_stat_replication),"
            " (SELECT relpersistence = 'u' FROM pg_class WHERE oid = ours)"
            " FROM to_regclass('" TABLE "') ours",
            error);
    for (int i = 0; status == 0 && i < (int)SLEET_COUNT(findings); i++)
        if (strcmp(cell(client, 0, i + 1), "t") == 0)
            visit(&findings[i], context);
    return status;
}

static void close_storage(sleet_storage *storage)
{
    sleet_postgresql_close((postgresql_client *)storage);
    free(storage);
}

static int open_storage(const sleet_store_settings *settings, sleet_storage **storage,
                        sleet_error *error)
{
    postgresql_client *client = calloc(1, sizeof *client);
    if (!client)
        return sleet_fail(error, SLEET_EIO, "out of memory");
    *storage = (sleet_storage *)client;
    int status = sleet_postgresql_open(client, settings, error);
    if (status != 0)
        close_storage(*storage);
    return status;
}

__attribute__((visibility("default"))) const sleet_storage_operations sleet_postgresql_store_4 = {
    .name = "PostgreSQL",
    .forgets = SLEET_FORGETS_LAST_WRITES,
    .open = open_storage,
    .close = close_storage,
    .abandon = sleet_database_abandon,
    .allow = sleet_database_allow,
    .get = get,
    .list = list,
    .swap = swap,
    .identify = identify,
    .check = check,
};
