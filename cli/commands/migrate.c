/* sleet migrate: the move to another layout or epoch, at a cut-over time. */
#include <inttypes.h>

#include "common/arguments.h"
#include "common/report.h"
#include "output/output.h"

typedef struct {
    char text[192];
} layout_options;

static layout_options options_of(const sleet_layout *layout)
{
    const sleet_layout_info *info = sleet_layout_describe(layout);
    layout_options options;
    snprintf(options.text, sizeof options.text, "layout=%s epoch=%" PRId64 " tick=%" PRId64 "ms",
             info->fields, info->epoch_ms, info->tick_ms);
    return options;
}

/* A new layout brings its own epoch and tick, as it does for the generators. Without one, whatever
 * is not named stays. */
static int open_target(const cli_arguments *arguments, const sleet_layout *from, sleet_layout **to)
{
    const char *layout = cli_value(arguments, "to_layout");
    const char *epoch = cli_value(arguments, "to_epoch");
    const char *tick = cli_value(arguments, "to_tick");
    if (!layout && !epoch && !tick)
        return cli_fail(CLI_USAGE, "say what to move to: --to-layout, --to-epoch or --to-tick");

    char options[CLI_OPTIONS_SIZE];
    snprintf(options, sizeof options, "%s ", layout ? "" : options_of(from).text);
    if ((layout && cli_append_option(options, "layout", layout)) ||
        (epoch && cli_append_option(options, "epoch", epoch)) ||
        (tick && cli_append_option(options, "tick", tick)))
        return CLI_USAGE;
    sleet_error error;
    *to = sleet_layout_open(options, &error);
    return *to ? CLI_OK : cli_fail(CLI_USAGE, "the new layout: %s", error.message);
}

static int apply(const cli_arguments *arguments, const sleet_layout *to, int64_t cut_over_ms)
{
    sleet_error error;
    sleet_registry *registry = sleet_registry_open(arguments->options, &error);
    if (!registry)
        return cli_fail_with(&error);
    int status = sleet_registry_migrate(registry, to, cut_over_ms, &error);
    sleet_registry_close(registry);
    return status == 0 ? CLI_OK : cli_fail(CLI_FAILED, "not applied: %s", error.message);
}

static void print_json(const sleet_layout *from, const sleet_layout *to,
                       const sleet_migration *plan, bool applied)
{
    json_t *report = json_object();
    cli_put_text(report, "from", options_of(from).text);
    cli_put_text(report, "to", options_of(to).text);
    cli_put_text(report, "cut_over", output_time(plan->cut_over_ms).text);
    cli_put_number(report, "cut_over_ms", plan->cut_over_ms);
    cli_put_text(report, "highest_old_id",
                 output_id(plan->highest_old_id, SLEET_FORM_DECIMAL).text);
    cli_put_text(report, "lowest_new_id", output_id(plan->lowest_new_id, SLEET_FORM_DECIMAL).text);
    cli_put_text(report, "lasts_until", output_time(sleet_layout_describe(to)->end_ms).text);
    json_object_set_new(report, "applied", json_boolean(applied));
    cli_print_json(report);
}

static void print_text(const sleet_layout *from, const sleet_layout *to,
                       const sleet_migration *plan, bool applied)
{
    printf("from            %s\n", options_of(from).text);
    printf("to              %s\n", options_of(to).text);
    printf("cut-over        %s\n", output_time(plan->cut_over_ms).text);
    printf("highest old ID  %19" PRId64 "\n", plan->highest_old_id);
    printf("lowest new ID   %19" PRId64 "\n", plan->lowest_new_id);
    printf("lasts until     %s (the old layout: %s)\n",
           output_time(sleet_layout_describe(to)->end_ms).text,
           output_time(sleet_layout_describe(from)->end_ms).text);
    puts("\nEvery new ID is larger than every old one.");
    puts(applied ? "Applied: old generators stop at the cut-over, and new ones mint from then on."
                 : "Nothing has changed. With --apply, the registry enforces this plan.");
}

static int migrate(const cli_arguments *arguments, const sleet_layout *from, const sleet_layout *to,
                   int64_t cut_over_ms)
{
    sleet_error error;
    sleet_migration plan;
    if (sleet_migration_plan(from, to, cut_over_ms, &plan, sizeof plan, &error) != 0)
        return cli_fail(CLI_FAILED, "refused: %s", error.message);

    bool applied = cli_value(arguments, "apply") != NULL;
    int status = applied ? apply(arguments, to, plan.cut_over_ms) : CLI_OK;
    if (status != CLI_OK)
        return status;
    if (cli_value(arguments, "json"))
        print_json(from, to, &plan, applied);
    else
        print_text(from, to, &plan, applied);
    return CLI_OK;
}

static int run(const cli_arguments *arguments, const sleet_layout *from)
{
    const char *time = cli_value(arguments, "at");
    if (!time)
        return cli_fail(CLI_USAGE, "--at must give the cut-over, such as 2031-01-01T03:00:00Z");
    int64_t cut_over_ms;
    if (output_read_time(time, &cut_over_ms))
        return CLI_USAGE;

    sleet_layout *to = NULL;
    int status = open_target(arguments, from, &to);
    if (status == CLI_OK)
        status = migrate(arguments, from, to, cut_over_ms);
    sleet_layout_close(to);
    return status;
}

const cli_command cli_migrate_command = {
    .name = "sleet migrate",
    .summary = "plan or apply the move to a new layout or epoch",
    .details =
        "--layout, --epoch and --tick describe the layout in use. The plan shows that every\n"
        "new ID is larger than every old one, or is refused: a later epoch on its own would\n"
        "repeat old IDs. Only --apply touches the registry.\n",
    .flags =
        (const cli_flag[]){
            {"at", 0, "TIME", "the cut-over, in RFC 3339 or Unix ms"},
            {"to_layout", 0, "NAME|FIELDS", "the new layout, with its own epoch and tick"},
            {"to_epoch", 0, "TIME", "the new epoch"},
            {"to_tick", 0, "DURATION", "the new tick"},
            {"apply", 0, NULL, "have the registry stop old generators and admit new ones then"},
            {"json", 0, NULL, "print a JSON object"},
            {0},
        },
    .scope = SLEET_SCOPE_LAYOUT | SLEET_SCOPE_REGISTRY,
    .run_in = run,
};
