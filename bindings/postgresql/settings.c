/* The setting sleet.options, the generator that it opens, and errors that say what to set. */
#include "extension.h"

#include <mb/pg_wchar.h>
#include <miscadmin.h>
#include <storage/ipc.h>
#include <sys/stat.h>
#include <utils/guc.h>

static char *options; /* NULL unless preloaded */
static sleet *opened;

/* Lets ALTER SYSTEM refuse a mistake. At start-up a refusal would put the default in its place, and
 * id_time would quietly read IDs by the wrong layout; so there the mistake stays, to be reported.
 */
static bool check_options(char **value, void **extra pg_attribute_unused(),
                          GucSource source pg_attribute_unused())
{
    if (process_shared_preload_libraries_in_progress)
        return true;
    sleet_error error;
    sleet_layout *layout = sleet_layout_open(*value, &error);
    if (!layout) {
        GUC_check_errdetail("%s", error.message);
        return false;
    }
    sleet_layout_close(layout);
    return true;
}

void pg_sleet_define_settings(void)
{
    DefineCustomStringVariable("sleet.options", "Options of the cluster's ID generator.",
                               "Pairs such as machine=9, apart by spaces: see sleet-options(7).",
                               &options, "", PGC_POSTMASTER, GUC_SUPERUSER_ONLY, check_options,
                               NULL, NULL);
    MarkGUCPrefixReserved("sleet");
}

const char *pg_sleet_options(void)
{
    return options;
}

void pg_sleet_close(void)
{
    sleet_close(opened);
    opened = NULL;
}

static void close_at_exit(int status pg_attribute_unused(), Datum argument pg_attribute_unused())
{
    pg_sleet_close();
}

/* The setting comes after our own options, so that it may name a directory to share in. It could
 * thereby also undo them. */
static const char *objection_to(sleet *gen)
{
    sleet_description description;
    if (sleet_describe(gen, &description, sizeof description) == 0 &&
        strcmp(description.share, "off") == 0)
        return "share=off: backends must share one machine ID; leave it out, or name a directory";
    /* Only a manual keeper may be maintained. */
    if (sleet_maintain(gen) == SLEET_EINVAL)
        return "keeper: a background worker does that work, in place of a thread; leave it out";
    return NULL;
}

sleet *pg_sleet_open(sleet_error *error)
{
    char *text = psprintf("share=host keeper=manual %s", options);
    sleet *gen = sleet_open(text, error);
    pfree(text);
    if (!gen)
        return NULL;
    const char *objection = objection_to(gen);
    if (objection) {
        sleet_close(gen);
        pg_sleet_fail(error, SLEET_EINVAL, "%s", objection);
        return NULL;
    }
    static bool closes_at_exit;
    if (!closes_at_exit)
        on_proc_exit(close_at_exit, 0);
    closes_at_exit = true;
    return opened = gen;
}

ino_t pg_sleet_segment_of(sleet *gen)
{
    sleet_description description;
    struct stat file;
    bool known = sleet_describe(gen, &description, sizeof description) == 0 &&
                 stat(description.share, &file) == 0;
    return known ? file.st_ino : 0;
}

bool pg_sleet_fail(sleet_error *error, int code, const char *format, ...)
{
    error->code = code;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

char *pg_sleet_message(const sleet_error *error)
{
    /* A path may be in any encoding, and a client that converts would lose the whole message. */
    char *message = pstrdup(error->message);
    bool is_valid = pg_verifymbstr(message, (int)strlen(message), true);
    for (char *letter = message; *letter; letter++)
        if (*letter == '\n' || (!is_valid && IS_HIGHBIT_SET(*letter)))
            *letter = '?';
    return message;
}

void pg_sleet_report(int level, const sleet_error *error)
{
    static const struct {
        int code;
        int sqlstate;
        const char *hint;
    } advice[] = {
        {PG_SLEET_NOT_PRELOADED, ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
         "Add sleet to shared_preload_libraries, set sleet.options, for example to 'machine=9', "
         "and restart the server."},
        {PG_SLEET_STANDBY, ERRCODE_READ_ONLY_SQL_TRANSACTION,
         "Connect to the primary, or promote this server."},
        {PG_SLEET_SEGMENT_GONE, ERRCODE_OBJECT_IN_USE,
         "Restart the server. If systemd deleted the file at a logout, set RemoveIPC=no in "
         "logind.conf, or run PostgreSQL as a system user."},
        {PG_SLEET_BEHIND, ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
         "Correct the clock, or wait. If it was the primary's clock that was wrong, set another "
         "machine in sleet.options, delete sleet_not_before from the data directory while the "
         "server is stopped, and start it."},
        {SLEET_EINVAL, ERRCODE_CONFIG_FILE_ERROR,
         "Correct sleet.options and restart the server. The least it needs is a machine ID, as in "
         "sleet.options = 'machine=9'."},
        {SLEET_EAGAIN, ERRCODE_CONFIGURATION_LIMIT_EXCEEDED,
         "Try again. If this recurs, raise machines or timeout in sleet.options."},
        {SLEET_EBUSY, ERRCODE_OBJECT_IN_USE,
         "Stop the holder, which \"sleet nodes\" lists, or set another machine or machine=auto in "
         "sleet.options. If the holder is a process of this server, restart the server."},
        {SLEET_ECLOCK, ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
         "Check the host's clock. If it is wrong, correct it, and IDs come again. If it is right "
         "and the machine ID's mark is far ahead, set another machine or machine=auto in "
         "sleet.options, and restart the server. If it has stepped forward by more than max_skew, "
         "restart the server."},
        {SLEET_ELEASE, ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
         "Check the registry with \"sleet doctor\". IDs come again once it takes writes."},
        {SLEET_EFORKED, ERRCODE_INTERNAL_ERROR, "Mint in the backend, not in a child of it."},
        {SLEET_EEXHAUSTED, ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED,
         "If the host's clock is wrong, correct it and restart the server. Otherwise move to "
         "another "
         "layout with \"sleet migrate\", if that has not been done. Then put the new layout in "
         "sleet.options, and restart the server."},
        /* The last row serves for any other code. */
        {SLEET_EIO, ERRCODE_IO_ERROR,
         "Check registry and share in sleet.options: the server's user must be able to write to "
         "both."},
    };
    size_t row = 0;
    while (row < lengthof(advice) - 1 && advice[row].code != error->code)
        row++;
    ereport(level, errcode(advice[row].sqlstate), errmsg("sleet: %s", pg_sleet_message(error)),
            errhint("%s", advice[row].hint));
}
