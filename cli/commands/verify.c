/* sleet verify: finds duplicates in files of IDs. It reads them all, sorts, and compares
 * neighbours. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "audit/findings.h"
#include "audit/sorter.h"
#include "common/report.h"
#include "common/scratch.h"
#include "input/input.h"
#include "output/output.h"

/* ---- Progress, on standard error ------------------------------------------------------------- */

enum { MILLION = 1000000 };

static bool line_in_use;

typedef struct {
    uint64_t step;
    uint64_t due; /* the count at which to call show_progress */
    bool terminal;
} audit_progress;

/* A terminal gets one line that changes; a log gets a line now and then. */
static audit_progress start_progress(bool quiet)
{
    bool terminal = isatty(STDERR_FILENO);
    uint64_t step = quiet ? UINT64_MAX : terminal ? MILLION : 10 * MILLION;
    return (audit_progress){.step = step, .due = step, .terminal = terminal};
}

/* `total` is 0 while the files are being read. */
static void show_progress(audit_progress *progress, uint64_t done, uint64_t total)
{
    progress->due += progress->step;
    char text[64];
    if (total)
        snprintf(text, sizeof text, "compared %" PRIu64 " of %" PRIu64 " million IDs",
                 done / MILLION, total / MILLION);
    else
        snprintf(text, sizeof text, "read %" PRIu64 " million IDs", done / MILLION);
    /* The cursor goes back, so that a message from elsewhere writes over the line. */
    line_in_use = progress->terminal;
    if (progress->terminal)
        fprintf(stderr, "\033[K%s\r", text);
    else
        cli_say("%s", text);
}

static void clear_progress(void)
{
    if (line_in_use)
        fputs("\033[K", stderr);
    line_in_use = false;
}

/* ---- The audit ------------------------------------------------------------------------------- */

typedef struct {
    const char *const *paths;
    int path_count;
    const sleet_layout *layout;
    input_settings input;
    size_t memory;
    const char *temporary_directory;
    uint64_t places_max; /* to list for one ID; at least 2 */
    bool json;
    bool quiet;
} audit_request;

typedef struct {
    uint64_t lines_before; /* so that one number tells both file and line */
    bool is_rounded;
} audit_file;

typedef struct {
    const audit_request *request;
    audit_file *files;
    int file;
    uint64_t place; /* of the latest ID */
    uint64_t total;
    output_doubts doubts;
    uint64_t doubtful; /* duplicates that rounding may have made */
    audit_sorter sorter;
    audit_progress progress;
    audit_findings findings;

    uint64_t compared;
    audit_record current; /* the first record of the latest ID */
    uint64_t copies;      /* of that ID so far */
} audit;

static bool add_id(int64_t id, uint64_t line, void *context)
{
    audit *state = context;
    state->place = state->files[state->file].lines_before + line;
    output_watch(&state->doubts, id);
    if (++state->total == state->progress.due)
        show_progress(&state->progress, state->total, 0);
    return audit_sorter_add(&state->sorter, (audit_record){id, state->place});
}

static bool read_files(audit *state, input_sink *sink)
{
    const audit_request *request = state->request;
    for (; state->file < request->path_count; state->file++) {
        const char *path = request->paths[state->file];
        state->doubts = output_doubts_of(input_name(path), request->layout, request->input.lowest);
        if (!input_read(path, &request->input, sink))
            return false;
        state->files[state->file].is_rounded = output_report_doubts(&state->doubts);
        state->files[state->file + 1].lines_before = state->place;
    }
    return true;
}

static int file_at(const audit *state, uint64_t place)
{
    int low = 0, high = state->request->path_count;
    while (high - low > 1) {
        int middle = low + (high - low) / 2;
        if (state->files[middle].lines_before < place)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static void print_place(audit *state, uint64_t place)
{
    int file = file_at(state, place);
    audit_print_place(&state->findings, input_name(state->request->paths[file]),
                      place - state->files[file].lines_before);
}

static void note_copy(audit *state, audit_record record)
{
    state->doubtful += output_may_be_rounded(record.id) &&
                       (state->files[file_at(state, record.place)].is_rounded ||
                        state->files[file_at(state, state->current.place)].is_rounded);
    if (++state->copies == 2) {
        clear_progress();
        audit_start_duplicate(&state->findings, record.id);
        print_place(state, state->current.place);
    }
    if (state->copies <= state->request->places_max)
        print_place(state, record.place);
}

static void start_id(audit *state, audit_record record)
{
    if (state->copies > 1)
        audit_end_duplicate(&state->findings, state->copies);
    state->current = record;
    state->copies = 1;
}

static bool compare(const audit_record *records, size_t count, void *context)
{
    audit *state = context;
    for (size_t i = 0; i < count; i++) {
        bool is_duplicate = records[i].id == state->current.id;
        if (is_duplicate)
            note_copy(state, records[i]);
        else
            start_id(state, records[i]);
        audit_count(&state->findings, records[i].id, is_duplicate);
    }
    state->compared += count;
    if (state->compared >= state->progress.due)
        show_progress(&state->progress, state->compared, state->total);
    /* Once nobody listens, a duplicate has settled the exit status. */
    return !(ferror(stdout) && state->findings.repeated > 0);
}

static int run(audit *state)
{
    const audit_request *request = state->request;
    state->progress = start_progress(request->quiet);
    input_sink sink = {.visit = add_id, .context = state, .is_audit = true};
    if (!read_files(state, &sink))
        return CLI_FAILED;

    state->progress = start_progress(request->quiet);
    if (!audit_sorter_finish(&state->sorter, compare, state))
        return CLI_FAILED;
    int64_t highest = state->current.id;
    start_id(state, (audit_record){0});

    clear_progress();
    sleet_parts parts;
    if (sleet_decode(request->layout, highest, &parts) == 0)
        output_hint_future(highest, parts.unix_ms);
    audit_print_summary(&state->findings, request->path_count,
                        request->input.skip_bad ? &sink.bad_lines : NULL);
    fflush(stdout);
    if (state->doubtful > 0)
        cli_say("%" PRIu64 " of the duplicates may be false: the IDs may have been rounded by a "
                "double, which makes neighbours equal. Check them at their source",
                state->doubtful);
    return state->findings.repeated > 0 ? CLI_FAILED : CLI_OK;
}

static int audit_files(const audit_request *request)
{
    audit state = {
        .request = request,
        .files = calloc((size_t)request->path_count + 1, sizeof *state.files),
        .findings = audit_findings_of(request->layout, request->input.form, request->json),
        .current.id = -1,
    };
    int status = CLI_FAILED;
    if (audit_sorter_open(&state.sorter, request->memory, request->temporary_directory))
        status = state.files && state.findings.machines ? run(&state)
                                                        : cli_fail(CLI_FAILED, "out of memory");
    clear_progress();
    audit_sorter_close(&state.sorter);
    free(state.findings.machines);
    free(state.files);
    return status;
}

/* ---- The command ----------------------------------------------------------------------------- */

/* With the tables and buffers around it, the default stays under 512 MB. */
enum { DEFAULT_MEMORY_MIB = 384, MEMORY_MIB_MAX = 1024 * 1024, DEFAULT_PLACES = 10 };

static int verify(const cli_arguments *arguments, const sleet_layout *layout)
{
    static const char *const standard_input[] = {"-"};
    bool has_files = arguments->operand_count > 0;
    int64_t memory_mib = DEFAULT_MEMORY_MIB;
    input_settings input;
    if (input_settings_from(arguments, layout, &input) ||
        cli_number(arguments, "memory", 1, MEMORY_MIB_MAX, &memory_mib))
        return CLI_USAGE;

    return audit_files(&(audit_request){
        .paths = has_files ? (const char *const *)arguments->operands : standard_input,
        .path_count = has_files ? arguments->operand_count : 1,
        .layout = layout,
        .input = input,
        .memory = (size_t)memory_mib << 20,
        .temporary_directory = cli_temporary_directory(cli_value(arguments, "temporary-directory")),
        .places_max = cli_value(arguments, "all") ? UINT64_MAX : DEFAULT_PLACES,
        .json = cli_value(arguments, "json"),
        .quiet = cli_value(arguments, "quiet"),
    });
}

const cli_command cli_verify_command = {
    .name = "sleet verify",
    .operands = "[FILE...]",
    .summary = "find duplicates in files of IDs",
    .details = "Names each repeated ID with its time, machine, files and lines, and sums up by\n"
               "machine. A file is a list, a table or JSON, in gzip or not; for other text, give\n"
               "--match. - or no FILE is standard input. Exits with 1 if there is a duplicate, or\n"
               "if a line cannot be read; with --skip-bad, only if its file then holds no ID.\n",
    .flags =
        (const cli_flag[]){
            {"json", 0, NULL, "print one JSON object"},
            {"all", 'a', NULL, "list every place of a repeated ID, not just the first 10"},
            {"quiet", 'q', NULL, "show no progress"},
            {"memory", 0, "MIB", "memory for sorting, before the disk is used (default: 384)"},
            {"temporary-directory", 'T', "DIR", "where to spill (default: $TMPDIR, else /tmp)"},
            INPUT_FLAGS,
            {0},
        },
    .scope = SLEET_SCOPE_LAYOUT,
    .run_in = verify,
};
