/* sleet info: what a generator would be like on this host. */
#include <inttypes.h>
#include <string.h>

#include "common/arguments.h"
#include "common/report.h"
#include "output/fields.h"
#include "output/holder.h"
#include "output/lanes.h"
#include "terminal/terminal.h"

/* A longer table does not fit on a screen with the rest. */
enum { TABLE_LANES_MAX = 32 };

/*  63  62      22 21      17
 * | 0 | 41: time | 5: machine | */
static void print_picture(const sleet_layout *layout)
{
    char numbers[160] = "   63", boxes[160] = "  | 0 |";
    const sleet_field *field = sleet_field_at(layout, 0);
    unsigned top = field->shift + field->bits;
    if (top < 63) {
        snprintf(numbers, sizeof numbers, "   63 %2u", top);
        snprintf(boxes, sizeof boxes, "  |  0  |");
    }
    for (size_t i = 0; (field = sleet_field_at(layout, i)); i++) {
        unsigned high = field->shift + field->bits - 1;
        high -= high == 63;
        size_t start = strlen(boxes);
        int width = snprintf(boxes + start, sizeof boxes - start, " %u: %-*s |",
                             high - field->shift + 1, i ? 0 : 16, field->name);
        size_t used = strlen(numbers);
        snprintf(numbers + used, sizeof numbers - used, "%*s%-3u%*u", (int)(start - used), "", high,
                 width - 4, field->shift);
    }
    printf("\n%s\n%s\n\n", numbers, boxes);
}

typedef struct {
    const sleet_description *about;
    json_t *list; /* or NULL, to print text */
} member_search;

static void show_if_shared(const sleet_node *node, void *context)
{
    const member_search *search = context;
    if (!output_is_shared_with(node, search->about))
        return;
    if (!search->list) {
        printf("           datacenter=%" PRId64 " machine=%" PRId64 " is shared, and kept by ",
               node->datacenter, node->machine);
        terminal_print(output_holder(node).text);
        putchar('\n');
        return;
    }
    json_t *entry = json_object();
    cli_put_number(entry, "datacenter", node->datacenter);
    cli_put_number(entry, "machine", node->machine);
    cli_put_number(entry, "keeper_pid", node->pid);
    cli_put_text(entry, "keeper_host", node->host);
    json_array_append_new(search->list, entry);
}

/* All else that is shown needs no registry, so one that fails is only remarked on. */
static bool show_shared(const cli_arguments *arguments, member_search search)
{
    sleet_error error;
    sleet_registry *registry = sleet_registry_open(arguments->options, &error);
    bool is_read = registry && sleet_registry_list(registry, show_if_shared, &search, &error) == 0;
    if (!is_read)
        cli_say("cannot tell who shares: %s", error.message);
    sleet_registry_close(registry);
    return is_read;
}

static void print_text(const cli_arguments *arguments, const sleet *gen,
                       const sleet_description *about)
{
    const sleet_layout_info *layout = sleet_layout_describe(sleet_layout_of(gen));
    printf("layout     %s (%s)\n", layout->name, layout->fields);
    print_picture(sleet_layout_of(gen));
    printf("epoch      %s (%" PRId64 ")\n", output_time(layout->epoch_ms).text, layout->epoch_ms);
    printf("tick       %" PRId64 " ms\n", layout->tick_ms);
    printf("end        %s\n", output_time(layout->end_ms).text);
    printf("nodes      %s x %s (datacenters x machines), ",
           cli_with_commas(layout->datacenters).text, cli_with_commas(layout->machines).text);
    printf("%s IDs a tick each\n", cli_with_commas(layout->ids_per_tick).text);
    printf("registry   %s\n", about->registry);
    if (strcmp(about->share, "off") != 0) {
        printf("share      %s\n", about->share);
        show_shared(arguments, (member_search){about, NULL});
    }
    printf("clock      %s (%s)\n", about->clock, about->clock_reason);
    printf("commit     %s (%s)\n", about->commit, about->commit_reason);
    printf("order      %s\n", about->order);
    printf("lanes      %" PRId64 "\n", about->lanes);
    printf("streams    %" PRId64 " (%s)\n", about->streams,
           about->streams ? "each with the same share as a CPU"
                          : "all keys give one stream, which has no assured share");
    printf("block      %" PRId64 " IDs, with %" PRId64 " spare blocks a tick\n", about->block,
           about->spares);
    printf("capacity   %s IDs/s assured per CPU%s\n",
           cli_with_commas(about->assured_per_second).text,
           about->streams ? " and per stream" : "");
    printf("           %s IDs/s for one busy thread\n",
           cli_with_commas(about->thread_per_second).text);
    printf("           %s IDs/s in all\n", cli_with_commas(about->total_per_second).text);
    if (strcmp(about->order, "strict") == 0)
        puts("\nAll CPUs share one word, so there are no sub-IDs.");
    else if (about->lanes <= TABLE_LANES_MAX || cli_value(arguments, "lanes"))
        output_lane_table(gen, about);
    else
        output_lane_summary(gen, about);
}

static void print_json(const cli_arguments *arguments, const sleet *gen,
                       const sleet_description *about)
{
    const sleet_layout_info *layout = sleet_layout_describe(sleet_layout_of(gen));
    json_t *info = json_object();
    cli_put_text(info, "layout", layout->name);
    cli_put_text(info, "fields", layout->fields);
    cli_put_number(info, "epoch_ms", layout->epoch_ms);
    cli_put_number(info, "tick_ms", layout->tick_ms);
    cli_put_text(info, "end", output_time(layout->end_ms).text);
    cli_put_number(info, "ids_per_tick", layout->ids_per_tick);
    cli_put_number(info, "machines", about->machines);
    cli_put_text(info, "registry", about->registry);
    if (strcmp(about->share, "off") != 0) {
        json_t *list = json_array();
        bool is_known = show_shared(arguments, (member_search){about, list});
        cli_put_text(info, "share", about->share);
        json_object_set(info, "shared", is_known ? list : json_null());
        json_decref(list);
    }
    cli_put_text(info, "clock", about->clock);
    cli_put_text(info, "clock_reason", about->clock_reason);
    cli_put_text(info, "commit", about->commit);
    cli_put_text(info, "commit_reason", about->commit_reason);
    cli_put_text(info, "order", about->order);
    cli_put_number(info, "lanes", about->lanes);
    cli_put_number(info, "streams", about->streams);
    cli_put_number(info, "block", about->block);
    cli_put_number(info, "spares", about->spares);
    cli_put_number(info, "assured_per_second", about->assured_per_second);
    cli_put_number(info, "thread_per_second", about->thread_per_second);
    cli_put_number(info, "total_per_second", about->total_per_second);
    json_t *lanes = json_array();
    const sleet_lane *lane;
    for (size_t i = 0; (lane = sleet_lane_at(gen, i)); i++)
        json_array_append_new(lanes, json_pack("{si si si si}", "sub_id", (int)i, "cpu", lane->cpu,
                                               "core", lane->core, "numa_node", lane->numa_node));
    json_object_set_new(info, "lane_map", lanes);
    cli_print_json(info);
}

static int run(const cli_arguments *arguments)
{
    sleet_error error;
    sleet *gen = sleet_inspect(arguments->options, &error);
    if (!gen)
        return cli_fail_with(&error);
    sleet_description about;
    sleet_describe(gen, &about, sizeof about);
    (cli_value(arguments, "json") ? print_json : print_text)(arguments, gen, &about);
    sleet_close(gen);
    return CLI_OK;
}

const cli_command cli_info_command = {
    .name = "sleet info",
    .summary = "show the layout, clock, commit, lanes, streams and capacity on this host",
    .details =
        "It claims no machine ID and changes nothing. With --share, it reads from the registry\n"
        "which machine IDs are shared in that directory, and who keeps them.\n",
    .flags =
        (const cli_flag[]){
            {"json", 0, NULL, "print one JSON object, with every lane"},
            {"lanes", 0, NULL,
             "list every lane; more than 32 are otherwise summed up by NUMA node"},
            {0},
        },
    .scope = SLEET_SCOPE_LAYOUT | SLEET_SCOPE_REGISTRY | SLEET_SCOPE_GENERATOR,
    .run = run,
};
