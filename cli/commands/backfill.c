/* sleet backfill: IDs for rows that already have a time. It sorts the times, replays them through a
 * generator on a manual clock, takes that stretch from the registry, and only then prints. */
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "backfill/table.h"
#include "common/radix.h"
#include "common/report.h"
#include "common/scratch.h"
#include "input/input.h"
#include "output/output.h"

/* ---- Taking a stretch of one machine ID's past from the registry ----------------------------- */

enum { ADVISED_MAX = 8 };

typedef struct {
    sleet_parts first;
    sleet_node own;
    int64_t unseen; /* the lowest machine ID that the listing has not come to */
    size_t fitting;
    int64_t advised[ADVISED_MAX]; /* the highest of those, which `auto` takes last; a ring */
} survey;

/* The registry knows nothing of the IDs that another generator minted under its reservation. So we
 * trust the user who names a reserved machine ID, but advise only one that says it is for this. */
static bool is_for_backfill(const sleet_node *node)
{
    return strcasestr(node->label, "backfill") || strcasestr(node->label, "back-fill");
}

/* Those with no record have never been used. */
static void pass_unused(survey *seen, int64_t until)
{
    int64_t machine = until - seen->unseen > ADVISED_MAX ? until - ADVISED_MAX : seen->unseen;
    for (; machine < until; machine++)
        seen->advised[seen->fitting++ % ADVISED_MAX] = machine;
    seen->unseen = until + 1;
}

static void note_node(const sleet_node *node, void *context)
{
    survey *seen = context;
    if (node->datacenter != seen->first.datacenter)
        return;
    pass_unused(seen, node->machine);
    bool is_available = node->state == SLEET_NODE_FREE ||
                        (node->state == SLEET_NODE_RESERVED && is_for_backfill(node));
    if (node->machine == seen->first.machine)
        seen->own = *node;
    else if (is_available && (node->mark_ms == 0 || node->mark_ms < seen->first.unix_ms))
        seen->advised[seen->fitting++ % ADVISED_MAX] = node->machine;
}

static void advise(const survey *seen, const sleet_layout_info *layout)
{
    char list[ADVISED_MAX * sizeof ", 4294967295"] = "";
    size_t used = 0;
    for (size_t i = 0; i < seen->fitting && i < ADVISED_MAX; i++)
        used += (size_t)snprintf(list + used, sizeof list - used, "%s%" PRId64, i ? ", " : "",
                                 seen->advised[(seen->fitting - 1 - i) % ADVISED_MAX]);
    if (used > 0)
        cli_say("these machine IDs would do: %s", list);
    else if (layout->machines == 1)
        cli_say("this layout has no field for a machine ID, so nothing could keep these IDs apart "
                "from those minted under this registry; back-fill before the first ID is minted, "
                "oldest table first");
    else if (layout->datacenters == 1)
        cli_say("no machine ID would do; name one that you reserved and nothing has used");
    else
        cli_say(
            "no machine ID of datacenter %" PRId64
            " would do; try another --datacenter, or one that you reserved and nothing has used",
            seen->first.datacenter);
}

/* `first` and `last` are the lowest and the highest ID to be printed. Returns the exit status; a
 * refusal names machine IDs that would do. */
static int claim_stretch(sleet_registry *registry, const sleet_layout *layout, int64_t first,
                         int64_t last)
{
    survey seen = {0};
    sleet_parts end;
    sleet_decode(layout, first, &seen.first);
    sleet_decode(layout, last, &end);
    sleet_error error;
    if (sleet_registry_list(registry, note_node, &seen, &error) != 0)
        return cli_fail_with(&error);
    pass_unused(&seen, sleet_layout_describe(layout)->machines);

    int status = sleet_registry_backfill(registry, end.datacenter, end.machine, seen.first.unix_ms,
                                         end.unix_ms, &error);
    if (status != 0)
        cli_say("%s", error.message);
    if (status == SLEET_EBUSY ||
        (status != 0 && (seen.own.state == SLEET_NODE_DAMAGED || seen.own.unreadable)))
        advise(&seen, sleet_layout_describe(layout));
    if (status == 0 && seen.own.state == SLEET_NODE_RESERVED && !is_for_backfill(&seen.own))
        cli_say("machine %" PRId64 " is reserved%s%s; if another generator has used it, these IDs "
                "may repeat that one's",
                end.machine, *seen.own.label ? " for " : "", seen.own.label);
    return status == 0 ? CLI_OK : CLI_FAILED;
}

/* ---- The command ----------------------------------------------------------------------------- */

typedef struct {
    sleet *gen;
    sleet_registry *registry;
    sleet_form form;
    input_times times;
    backfill_table table;
    void *scratch;
} job;

static bool is_given(const char *value, const char *but)
{
    return value && *value && strcmp(value, but) != 0;
}

static int check_usage(const cli_arguments *arguments, const sleet_layout *layout)
{
    const sleet_layout_info *info = sleet_layout_describe(layout);
    const char *registry = cli_value(arguments, "registry");
    const char *datacenter = cli_value(arguments, "datacenter");
    const char *append = cli_value(arguments, "append");
    if (!is_given(registry ? registry : getenv("SLEET_REGISTRY"), "none"))
        return cli_fail(CLI_USAGE, "name the registry of your live generators, in --registry or "
                                   "$SLEET_REGISTRY: only it can keep these IDs apart from theirs");
    if (info->machines > 1 && !is_given(cli_value(arguments, "machine"), "auto"))
        return cli_fail(CLI_USAGE, "give the machine ID by number, as in --machine %" PRId64,
                        info->machines - 1);
    if (info->datacenters > 1 && datacenter && !is_given(datacenter, "auto"))
        return cli_fail(CLI_USAGE, "give the datacenter by number, as in --datacenter 0");
    if (is_given(cli_value(arguments, "machines"), "1"))
        return cli_fail(CLI_USAGE, "--machines: a back-fill uses one machine ID");
    return append && !*append ? cli_fail(CLI_USAGE, "--append needs the new column's name")
                              : CLI_OK;
}

static int open_generator(job *work, const cli_arguments *arguments)
{
    static const char *const passed[] = {"layout", "epoch", "tick", "datacenter", "machine"};
    char options[CLI_OPTIONS_SIZE] = "clock=manual ";
    for (size_t i = 0; i < sizeof passed / sizeof *passed; i++) {
        const char *value = cli_value(arguments, passed[i]);
        if (value && cli_append_option(options, passed[i], value))
            return CLI_USAGE;
    }
    sleet_error error;
    input_times *span = &work->times;
    if (!(work->gen = sleet_open(options, &error)) ||
        !(work->registry = sleet_registry_open(arguments->options, &error)) ||
        sleet_registry_span(work->registry, &span->from_ms, &span->until_ms, &error) != 0)
        return cli_fail_with(&error);
    return CLI_OK;
}

static int read_table(backfill_table *table, const cli_arguments *arguments)
{
    table->append = cli_value(arguments, "append");
    const char *directory = cli_temporary_directory(cli_value(arguments, "temporary-directory"));
    int descriptor = table->append ? cli_temporary_file(directory) : -1;
    if (table->append && (descriptor < 0 || !(table->copy = fdopen(descriptor, "w+"))))
        return cli_fail(CLI_FAILED, "cannot create a temporary file in %s: %s", directory,
                        strerror(errno));
    static char buffers[2][1 << 16];
    setvbuf(stdout, buffers[0], _IOFBF, sizeof *buffers);
    if (table->copy)
        setvbuf(table->copy, buffers[1], _IOFBF, sizeof *buffers);

    for (int i = 0; i < arguments->operand_count || i == 0; i++)
        if (!backfill_read(table, arguments->operand_count ? arguments->operands[i] : "-"))
            return CLI_FAILED;
    return CLI_OK;
}

static int fill(job *work)
{
    backfill_table *table = &work->table;
    if (table->count == 0)
        return backfill_print(table, NULL, work->form) ? CLI_OK : CLI_FAILED;
    if (!(work->scratch = malloc(table->count * sizeof *table->rows)))
        return cli_fail(CLI_FAILED, "out of memory for %zu rows", table->count);
    backfill_row *sorted = radix_sort(table->rows, work->scratch, table->count, sizeof *sorted);

    const sleet_layout *layout = sleet_layout_of(work->gen);
    int64_t id = 0;
    for (size_t i = 0; i < table->count && id >= 0; i++)
        id = sorted[i].id = sleet_next_at(work->gen, sorted[i].unix_ns);
    if (id < 0 && id != SLEET_EEXHAUSTED)
        return cli_fail(CLI_FAILED, "%s", sleet_strerror((int)id));
    sleet_parts last;
    if (sleet_decode(layout, id, &last) != 0 || last.unix_ms >= work->times.until_ms)
        return cli_fail(CLI_FAILED, "so many rows spill past %s, where the layout's time ends",
                        output_time(work->times.until_ms).text);

    /* A loop of its own, so that its cache misses overlap. */
    int64_t *ids = sorted == work->scratch ? (void *)table->rows : work->scratch;
    for (size_t i = 0; i < table->count; i++)
        ids[sorted[i].index] = sorted[i].id;
    int status = claim_stretch(work->registry, layout, sorted->id, id);
    return status != CLI_OK || backfill_print(table, ids, work->form) ? status : CLI_FAILED;
}

static int run(const cli_arguments *arguments, const sleet_layout *layout)
{
    job work = {.form = SLEET_FORM_DECIMAL};
    int status = cli_form(arguments, "format", &work.form);
    status = status ? status : check_usage(arguments, layout);
    status = status ? status : input_settings_from(arguments, NULL, &work.table.input);
    status = status ? status : input_times_from(arguments, work.table.input.times = &work.times);
    status = status ? status : open_generator(&work, arguments);
    status = status ? status : read_table(&work.table, arguments);
    status = status ? status : fill(&work);
    free(work.scratch);
    backfill_free(&work.table);
    sleet_registry_close(work.registry);
    sleet_close(work.gen);
    return status;
}

const cli_command cli_backfill_command = {
    .name = "sleet backfill",
    .operands = "[--machine N] [FILE...]",
    .summary = "make IDs for old rows from their times",
    .details =
        "Reads times from a list, or from --column of a table or JSON, and prints one ID a line "
        "in\n"
        "the same order. IDs rise with time, and equal times rise in the input's order. A time is\n"
        "RFC 3339, a date or Unix ms, unless the flags say otherwise. If one row cannot be read, "
        "or\n"
        "can be read in two ways, no ID is printed. - or no FILE is standard input.\n"
        "\n"
        "--registry or $SLEET_REGISTRY must name the registry of the live generators. The machine\n"
        "ID, --machine N in --datacenter or 0, must be free or reserved, with its mark before the\n"
        "earliest time. (A machine ID's mark is the latest time that its IDs may bear.) The mark "
        "is\n"
        "raised past the last ID before any is printed. A layout with no machine field takes no "
        "N.\n",
    .flags =
        (const cli_flag[]){
            INPUT_PLACE_FLAGS("times", "data.created"),
            {"unit", 0, "s|ms|us|ns",
             "what a number counts since 1970 (default: ms, from 12 digits on)"},
            {"zone", 0, "NAME",
             "the zone of times that have no offset, such as Asia/Shanghai (default: UTC)"},
            {"time-format", 0, "FORMAT",
             "how the times are written, as for strptime(3), and %f for a fraction"},
            {"append", 0, "NAME", "print the table with the IDs as a last column of this name"},
            {"format", 0, "FORM", CLI_FORMS},
            {"temporary-directory", 'T', "DIR",
             "where --append keeps the table (default: $TMPDIR, else /tmp)"},
            {0},
        },
    .scope = SLEET_SCOPE_LAYOUT | SLEET_SCOPE_REGISTRY,
    .run_in = run,
};
