/* sleet verify: finds duplicates in files of IDs. */
#include "audit/audit.h"
#include "audit/spill.h"
#include "common/report.h"
#include "input/source.h"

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
        .temporary_directory =
            audit_temporary_directory(cli_value(arguments, "temporary-directory")),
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
