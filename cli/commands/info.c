/* sleet info: what a generator would be like on this host. */
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "common/arguments.h"
#include "common/report.h"
#include "output/output.h"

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
        output_escaped(output_holder(node).text);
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

typedef struct {
    char text[48];
} span;

static span span_of(int64_t first, int64_t end)
{
    span result;
    snprintf(result.text, sizeof result.text, "%" PRId64 "-%" PRId64, first, end - 1);
    return result;
}

static span slots_of(const sleet_description *about, int64_t first, int64_t end)
{
    return span_of(first * about->block, end * about->block);
}

static const sleet_lane *lane_at(const sleet *gen, int64_t sub_id)
{
    return sleet_lane_at(gen, (size_t)sub_id);
}

/* The streams' blocks follow the lanes', and the spares come last. */
static void print_other_blocks(const sleet_description *about, bool is_summary)
{
    int64_t ends[] = {about->lanes, about->lanes + about->streams,
                      about->lanes + about->streams + about->spares};
    for (int i = about->streams ? 0 : 1; i < 2; i++) {
        const char *name = i ? "spares" : "streams";
        span slots = slots_of(about, ends[i], ends[i + 1]);
        if (is_summary)
            printf("%9s %6s %6s   %-15s any\n", name, "", "", slots.text);
        else
            printf("%-7s %5s %6s %6s   %s\n", name, "any", "", "", slots.text);
    }
}

static void print_lane_table(const sleet *gen, const sleet_description *about)
{
    puts("\nsub-ID    CPU   core   node   slots");
    const sleet_lane *lane;
    for (int64_t i = 0; (lane = lane_at(gen, i)); i++)
        printf("%6" PRId64 " %6d %6d %6d   %s\n", i, lane->cpu, lane->core, lane->numa_node,
               slots_of(about, i, i + 1).text);
    print_other_blocks(about, false);
}

/* Of the lanes from `first` to before `end`; INT_MAX if there is none. */
static int cpu_above(const sleet *gen, int64_t first, int64_t end, int cpu)
{
    int lowest = INT_MAX;
    for (int64_t i = first; i < end; i++)
        if (lane_at(gen, i)->cpu > cpu && lane_at(gen, i)->cpu < lowest)
            lowest = lane_at(gen, i)->cpu;
    return lowest;
}

/* As the option `cpus` takes them. */
static void print_cpus(const sleet *gen, int64_t first, int64_t end)
{
    for (int next = cpu_above(gen, first, end, -1); next != INT_MAX;) {
        int start = next, last = next;
        while ((next = cpu_above(gen, first, end, last)) == last + 1)
            last = next;
        printf("%d", start);
        if (last > start)
            printf("-%d", last);
        putchar(next == INT_MAX ? '\n' : ',');
    }
}

/* A row for each NUMA node. Sub-IDs follow the topology, so the lanes of a node, and those of a
 * core, lie together. */
static void print_lane_summary(const sleet *gen, const sleet_description *about)
{
    printf("\n%9s %6s %6s   %-15s %s\n", "sub-IDs", "node", "cores", "slots", "CPUs");
    for (int64_t first = 0, end; first < about->lanes; first = end) {
        int node = lane_at(gen, first)->numa_node, cores = 1;
        for (end = first + 1; end < about->lanes && lane_at(gen, end)->numa_node == node; end++)
            cores += lane_at(gen, end)->core != lane_at(gen, end - 1)->core;
        printf("%9s %6d %6d   %-15s ", span_of(first, end).text, node, cores,
               slots_of(about, first, end).text);
        print_cpus(gen, first, end);
    }
    print_other_blocks(about, true);
    puts("\nWith --lanes, each lane has a row.");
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
        print_lane_table(gen, about);
    else
        print_lane_summary(gen, about);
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
    .summary = "show the layout, clock, lanes, streams and capacity on this host",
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
