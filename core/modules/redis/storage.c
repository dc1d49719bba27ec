/* A registry as one hash, so that Redis evicts all of it or nothing. A field's value is its
 * version, a space and its text. docs/internals/formats.md describes them. */
#include <stdlib.h>

#include "base/common.h"
#include "client.h"

/* Each script replies with the time, the incarnation, and then its own results. */
#define SCRIPT(body)                                                                         \
    "local about = redis.call('INFO', 'server') .. redis.call('INFO', 'replication')\n"      \
    "if about:find('_mode:cluster', 1, true) then return {err = 'CLUSTERDOWN here'} end\n"   \
    "if not about:find('\\nrole:master', 1, true) then return {err = 'READONLY here'} end\n" \
    "local incarnation = about:match('\\nrun_id:(%x+)') .. '/' ..\n"                         \
    "                    about:match('\\nmaster_replid:(%x+)')\n"                            \
    "local time = redis.call('TIME')\n"                                                      \
    "local function reply(results)\n"                                                        \
    "  return {time[1] * 1000 + math.floor(time[2] / 1000), incarnation, results}\n"         \
    "end\n" body

/* The arguments are fields. The results are fields and values in turn. */
static const char get_script[] =
    SCRIPT("local found = {}\n"
           "for _, field in ipairs(ARGV) do\n"
           "  local value = redis.call('HGET', KEYS[1], field)\n"
           "  if value then found[#found + 1] = field; found[#found + 1] = value end\n"
           "end\n"
           "return reply(found)");

static const char list_script[] = SCRIPT("return reply(redis.call('HGETALL', KEYS[1]))");

/* The arguments are the incarnation, and for each field its name, its version, and its new value or
 * "". There is one result if it has written, and else none. */
static const char swap_script[] =
    SCRIPT("if ARGV[1] ~= incarnation then return reply({}) end\n"
           "for i = 2, #ARGV, 3 do\n"
           "  local value = redis.call('HGET', KEYS[1], ARGV[i]) or '0'\n"
           "  if value:match('^%S*') ~= ARGV[i + 1] then return reply({}) end\n"
           "end\n"
           "for i = 2, #ARGV, 3 do\n"
           "  if ARGV[i + 2] ~= '' then redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 2]) end\n"
           "end\n"
           "return reply({'done'})");

enum { FIRST_ARGUMENT = 4 };

static bool is_scripts_reply(const redisReply *reply)
{
    if (reply->elements != 3 || reply->element[0]->type != REDIS_REPLY_INTEGER ||
        reply->element[1]->type != REDIS_REPLY_STRING)
        return false;
    for (size_t i = 0; i < reply->element[2]->elements; i++)
        if (reply->element[2]->element[i]->type != REDIS_REPLY_STRING)
            return false;
    return true;
}

/* `command` has room for the words before FIRST_ARGUMENT. */
static int run(redis_client *client, const char *script, redis_command command, sleet_batch *batch,
               sleet_error *error)
{
    char key[sizeof "sleet:" + SLEET_DATABASE_NAME_MAX];
    snprintf(key, sizeof key, "sleet:%s", client->database.name);
    memcpy(command.words, (const char *[]){"EVAL", script, "1", key},
           FIRST_ARGUMENT * sizeof *command.words);
    int status = sleet_database_ask(&client->database, &command, script == swap_script, error);
    if (status == 0 && !is_scripts_reply(client->reply))
        return sleet_fail(error, SLEET_EIO, "Redis gave a reply that is not the script's");
    if (status == 0)
        batch->now_ms = client->reply->element[0]->integer;
    return status;
}

static int list(sleet_storage *storage, sleet_batch *batch, sleet_record_visitor *visit,
                void *context, sleet_error *error)
{
    redis_client *client = (redis_client *)storage;
    *batch->header = (sleet_header){0};
    sleet_row *rows = sleet_rows_of(batch, NULL);
    redis_command command = {FIRST_ARGUMENT,
                             calloc(FIRST_ARGUMENT + 1 + batch->count, sizeof(char *))};
    for (size_t i = 0; rows && command.words && i <= batch->count; i++)
        command.words[command.count++] = rows[i].key;
    int status = rows && command.words
                     ? run(client, visit ? list_script : get_script, command, batch, error)
                     : sleet_fail(error, SLEET_EIO, "out of memory");
    free(command.words);
    free(rows);
    if (status != 0)
        return status;

    snprintf(batch->incarnation, sizeof batch->incarnation, "%s", client->reply->element[1]->str);
    const redisReply *found = client->reply->element[2];
    for (size_t i = 0; i + 1 < found->elements && status == 0; i += 2) {
        char *text;
        int64_t version = strtoll(found->element[i + 1]->str, &text, 10);
        status = sleet_take_row(batch, found->element[i]->str, version, text + (*text == ' '),
                                visit, context, error);
    }
    return status;
}

static int get(sleet_storage *storage, sleet_batch *batch, sleet_error *error)
{
    return list(storage, batch, NULL, NULL, error);
}

static int swap(sleet_storage *storage, const sleet_batch *before, sleet_batch *after,
                sleet_error *error)
{
    redis_client *client = (redis_client *)storage;
    sleet_row *rows = sleet_rows_of(before, after);
    size_t count = before->count + 1;
    redis_command command = {FIRST_ARGUMENT,
                             calloc(FIRST_ARGUMENT + 1 + 3 * count, sizeof(char *))};
    char *texts = NULL;
    size_t length;
    FILE *out = rows && command.words ? open_memstream(&texts, &length) : NULL;
    for (const sleet_row *row = rows; out && row < rows + count; row++) {
        fprintf(out, "%s\n%" PRId64 "\n", row->key, row->old_version);
        if (row->text)
            fprintf(out, "%" PRId64 " %s", row->new_version, row->text);
        fputc('\n', out);
    }
    bool is_whole = out && !ferror(out);
    int status = sleet_fail(error, SLEET_EIO, "out of memory");
    if (out && fclose(out) == 0 && is_whole) {
        command.words[command.count++] = after->header->incarnation;
        for (char *rest = texts; *rest;) /* no text has a line's end in it */
            command.words[command.count++] = strsep(&rest, "\n");
        status = run(client, swap_script, command, after, error);
    }
    free(texts);
    free(command.words);
    free(rows);
    return status == 0 && client->reply->element[2]->elements == 0 ? SLEET_CONFLICT : status;
}

/* Nothing in Redis outlives a loss of its data, so this goes by the address. */
static int identify(sleet_storage *storage, char identity[SLEET_IDENTITY_SIZE], sleet_error *error)
{
    (void)error;
    const redis_client *client = (redis_client *)storage;
    const sleet_database *database = &client->database;
    const char *lowest = database->hosts[0].name;
    for (unsigned i = 1; i < database->host_count; i++)
        if (strcmp(database->hosts[i].name, lowest) < 0)
            lowest = database->hosts[i].name;
    snprintf(identity, SLEET_IDENTITY_SIZE, "redis %s/%s/%s", lowest, client->number,
             database->name);
    return 0;
}

static int check(sleet_storage *storage, int era, sleet_finding_visitor *visit, void *context,
                 sleet_error *error)
{
    (void)era;
    redis_client *client = (redis_client *)storage;
    /* A script finds the primary, whereas any host would answer INFO. */
    sleet_header header;
    int status = get(storage, &(sleet_batch){.header = &header}, error);
    if (status == 0)
        status = sleet_database_ask(&client->database,
                                    &(redis_command){1, (const char *[]){"INFO"}}, false, error);
    if (status != 0 || client->reply->type != REDIS_REPLY_STRING)
        return status;

    static const sleet_registry_finding findings[] = {
        {0, "Redis has no append-only file, so a restart loses writes",
         "keep the hosts' clocks right, and expect new generators to wait 11 s then"},
        {0, "Redis may evict the registry when it is full",
         "set maxmemory-policy to noeviction, or to a volatile one"},
        {0, "Redis replicates asynchronously, so a failover loses writes",
         "keep the hosts' clocks right, and see that a replaced primary takes no more writes"}};
    const char *about = client->reply->str;
    bool applies[] = {strstr(about, "\naof_enabled:0"),
                      strstr(about, "\nmaxmemory_policy:allkeys") &&
                          !strstr(about, "\nmaxmemory:0\r"),
                      !strstr(about, "\nconnected_slaves:0")};
    for (size_t i = 0; i < SLEET_COUNT(findings); i++)
        if (applies[i])
            visit(&findings[i], context);
    return 0;
}

static void close_storage(sleet_storage *storage)
{
    sleet_redis_close((redis_client *)storage);
    free(storage);
}

static int open_storage(const sleet_store_settings *settings, sleet_storage **storage,
                        sleet_error *error)
{
    redis_client *client = calloc(1, sizeof *client);
    if (!client)
        return sleet_fail(error, SLEET_EIO, "out of memory");
    *storage = (sleet_storage *)client;
    int status = sleet_redis_open(client, settings, error);
    if (status != 0)
        close_storage(*storage);
    return status;
}

__attribute__((visibility("default"))) const sleet_storage_operations sleet_redis_store_4 = {
    .name = "Redis",
    .forgets = SLEET_FORGETS_EVERYTHING,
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
