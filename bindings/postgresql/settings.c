/* Loading, the setting sleet.options, and errors that say what to set. */
#include "extension.h"

#include <fmgr.h>
#include <mb/pg_wchar.h>
#include <miscadmin.h>
#include <storage/ipc.h>
#include <utils/guc.h>

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

static char *options; /* NULL unless preloaded */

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

void _PG_init(void)
{
    /* Loading late is no error yet: a dump restores without the preload, and shard needs none. */
    if (!process_shared_preload_libraries_in_progress)
        return;
    DefineCustomStringVariable("sleet.options", "Options of the cluster's ID generator.",
                               "Pairs such as machine=9, apart by spaces: see sleet-options(7).",
                               &options, "", PGC_POSTMASTER, GUC_SUPERUSER_ONLY, check_options,
                               NULL, NULL);
    MarkGUCPrefixReserved("sleet");
    pg_sleet_register_worker();
}

void pg_sleet_require_preload(void)
{
    if (!options)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("sleet is not preloaded"),
                errhint("Add sleet to shared_preload_libraries, set sleet.options, for example to "
                        "'machine=9', and restart the server."));
}

const sleet_layout *pg_sleet_layout(void)
{
    static const sleet_layout *layout;
    if (layout)
        return layout;
    pg_sleet_require_preload();
    sleet_error error;
    layout = sleet_layout_open(options, &error);
    if (!layout)
        pg_sleet_report(ERROR, &error);
    return layout;
}

static void close_at_exit(int status pg_attribute_unused(), Datum gen)
{
    sleet_close((sleet *)DatumGetPointer(gen)); /* NOLINT(performance-no-int-to-ptr) */
}

/* The setting comes after our own options, so that it may name a directory to share in. It could
 * thereby also undo them. */
static const char *objection_to(sleet *gen)
{
    sleet_description description;
    if (sleet_describe(gen, &description, sizeof description) == 0 &&
        strcmp(description.share, "off") == 0)
        return "share=off: backends must share their lanes; leave it out, or name a directory";
    /* Only a manual keeper may be maintained. */
    if (sleet_maintain(gen) == SLEET_EINVAL)
        return "keeper: backends may start no thread, and a background worker keeps; leave it out";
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
        error->code = SLEET_EINVAL;
        strlcpy(error->message, objection, sizeof error->message);
        return NULL;
    }
    on_proc_exit(close_at_exit, PointerGetDatum(gen));
    return gen;
}

void pg_sleet_report(int level, const sleet_error *error)
{
    static const struct {
        int sqlstate;
        const char *hint;
    } advice[] = {
        [-SLEET_EINVAL] = {ERRCODE_CONFIG_FILE_ERROR,
                           "Correct sleet.options and restart the server. The least it needs is a "
                           "machine ID, as in sleet.options = 'machine=9'."},
        [-SLEET_EAGAIN] = {ERRCODE_CONFIGURATION_LIMIT_EXCEEDED,
                           "Try again. If this recurs, raise machines or timeout in "
                           "sleet.options."},
        [-SLEET_EBUSY] = {ERRCODE_OBJECT_IN_USE,
                          "Stop the holder, which \"sleet nodes\" lists, or set another machine "
                          "or machine=auto in sleet.options."},
        [-SLEET_ECLOCK] = {ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                           "Check the host's clock. IDs come again once it is past the last one's "
                           "time and within max_skew."},
        [-SLEET_ELEASE] = {ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                           "Check the registry with \"sleet doctor\". IDs come again once it takes "
                           "writes."},
        [-SLEET_EFORKED] = {ERRCODE_INTERNAL_ERROR, "Mint in the backend, not in a child of it."},
        [-SLEET_EEXHAUSTED] = {ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED,
                               "Move to another layout with \"sleet migrate\", and set it in "
                               "sleet.options."},
        [-SLEET_EIO] = {ERRCODE_IO_ERROR,
                        "Check registry and share in sleet.options: the server's user must be able "
                        "to write to both."},
    };
    int row = error->code < 0 && -error->code < (int)lengthof(advice) ? -error->code : -SLEET_EIO;

    /* A path may be in any encoding, and a client that converts would lose the whole message. */
    char message[sizeof error->message];
    int length = (int)strlcpy(message, error->message, sizeof message);
    if (!pg_verifymbstr(message, length, true))
        for (char *letter = message; *letter; letter++)
            if (IS_HIGHBIT_SET(*letter))
                *letter = '?';

    ereport(level, errcode(advice[row].sqlstate), errmsg("sleet: %s", message),
            errhint("%s", advice[row].hint));
}
