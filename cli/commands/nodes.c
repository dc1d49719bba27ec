/* sleet nodes: who holds which machine ID, and reserving IDs for other generators. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "common/arguments.h"
#include "common/report.h"
#include "output/output.h"

/* Each change is a durable write, so a slip such as 0-4000000 would run for hours. */
enum { CHANGES_MAX = 65536, ANY = -1, HOST_WIDTH = 20, DEFAULT_WINDOW_MAX_MS = 10000 };

static const char *const state_names[] = {
    [SLEET_NODE_FREE] = "free",
    [SLEET_NODE_HELD] = "held",
    [SLEET_NODE_RESERVED] = "reserved",
    [SLEET_NODE_DAMAGED] = "damaged",
};

typedef struct {
    int64_t datacenter; /* or ANY */
    int64_t machine;    /* or ANY */
    bool json;
    int64_t now_ms;
    int64_t shown, unreadable, ahead;
    sleet_node first_ahead;
} listing;

static const char *state_of(const sleet_node *node)
{
    return node->unreadable ? "unreadable" : state_names[node->state];
}

static bool has_holder(const sleet_node *node)
{
    return node->since_ms != 0;
}

static void put_time(json_t *object, const char *key, const char *ms_key, int64_t unix_ms)
{
    cli_put_text(object, key, unix_ms ? output_time(unix_ms).text : NULL);
    json_object_set_new(object, ms_key, unix_ms ? json_integer(unix_ms) : json_null());
}

static void print_json(const sleet_node *node, bool is_ahead)
{
    json_t *row = json_object();
    cli_put_number(row, "datacenter", node->datacenter);
    cli_put_number(row, "machine", node->machine);
    cli_put_text(row, "state", state_of(node));
    put_time(row, "mark", "mark_ms", node->mark_ms);
    put_time(row, "since", "since_ms", node->since_ms);
    json_object_set_new(row, "pid", has_holder(node) ? json_integer(node->pid) : json_null());
    cli_put_text(row, "host", has_holder(node) ? node->host : NULL);
    cli_put_text(row, "label", has_holder(node) ? node->label : NULL);
    if (*node->share)
        cli_put_text(row, "share", node->share);
    if (is_ahead)
        json_object_set_new(row, "ahead", json_true());
    cli_print_json(row);
}

static void print_row(const sleet_node *node, int64_t ahead_ms)
{
    printf("%10" PRId64 " %7" PRId64 "  %-8s  ", node->datacenter, node->machine, state_of(node));
    printf(has_holder(node) ? "%-24s" : "%s",
           node->mark_ms ? output_time(node->mark_ms).text : "-");
    if (has_holder(node)) {
        printf("  %-24s %7" PRId64 "  ", output_time(node->since_ms).text, node->pid);
        int width = output_escaped(*node->host ? node->host : "-");
        printf("%*s", 2 + (width < HOST_WIDTH ? HOST_WIDTH - width : 0), "");
        output_escaped(*node->label ? node->label : "-");
    }
    if (*node->share) {
        fputs("  shared in ", stdout);
        output_escaped(node->share);
    }
    if (ahead_ms)
        printf("  mark %s ahead", cli_spell_duration((double)ahead_ms / 1000).text);
    putchar('\n');
}

static void show_node(const sleet_node *node, void *context)
{
    listing *list = context;
    if ((list->datacenter != ANY && node->datacenter != list->datacenter) ||
        (list->machine != ANY && node->machine != list->machine))
        return;
    if (list->shown++ == 0 && !list->json)
        printf("DATACENTER MACHINE  %-8s  %-24s  %-24s %7s  %-*s  LABEL\n", "STATE", "MARK",
               "SINCE", "PID", HOST_WIDTH, "HOST");
    bool is_ahead = output_is_ahead(node, list->now_ms, DEFAULT_WINDOW_MAX_MS);
    if (is_ahead && list->ahead++ == 0)
        list->first_ahead = *node;
    list->unreadable += node->unreadable;
    if (list->json)
        print_json(node, is_ahead);
    else
        print_row(node, is_ahead ? node->mark_ms - list->now_ms : 0);
}

static int list_nodes(sleet_registry *registry, const sleet_layout_info *layout, listing *list)
{
    sleet_error error;
    if (sleet_registry_list(registry, show_node, list, &error) != 0)
        return cli_fail_with(&error);
    if (list->shown == 0 && !list->json)
        cli_say("the registry has no record of %s machine ID",
                list->datacenter == ANY && list->machine == ANY ? "any" : "such a");
    fflush(stdout);
    if (list->unreadable)
        cli_say("unreadable records: %" PRId64 ". This user may not read them, and they may be in "
                "use; run this as their owner to see who holds them",
                list->unreadable);
    if (list->ahead)
        cli_say("machine %" PRId64 " has its mark at %s%s; %s", list->first_ahead.machine,
                output_time(list->first_ahead.mark_ms).text,
                list->ahead > 1 ? ", and others lie ahead too" : "", output_way_out(layout));
    return CLI_OK;
}

/* Reads "N" or "N-M" and any comma behind it. Returns the rest of the list, or NULL. */
static const char *read_range(const char *text, int64_t *first, int64_t *last)
{
    if (!isdigit((unsigned char)*text))
        return NULL;
    char *end;
    *first = *last = strtoll(text, &end, 10);
    if (*end == '-' && isdigit((unsigned char)end[1]))
        *last = strtoll(end + 1, &end, 10);
    if (*first > *last)
        return NULL;
    return *end == ',' && end[1] ? end + 1 : *end ? NULL : end;
}

static int check_list(const char *flag, const char *list, int64_t machines)
{
    int64_t first, last, count = 0;
    const char *rest = list;
    do {
        rest = read_range(rest, &first, &last);
        if (!rest || last >= machines)
            return cli_fail(CLI_USAGE,
                            "--%s %.64s: expected machine IDs from 0 to %" PRId64
                            ", in a list such as 2,8-11",
                            flag, list, machines - 1);
        count += last - first + 1;
    } while (*rest);
    if (count > CHANGES_MAX)
        return cli_fail(CLI_USAGE, "--%s takes at most %d machine IDs at a time", flag,
                        CHANGES_MAX);
    return CLI_OK;
}

/* A machine ID that is held stops no other. A registry that fails does. */
static int change_nodes(sleet_registry *registry, bool reserve, int64_t datacenter,
                        const char *list)
{
    int status = CLI_OK;
    int64_t first, last, changed = 0;
    bool stopped = false;
    while ((list = read_range(list, &first, &last))) {
        for (int64_t machine = first; machine <= last && !stopped; machine++) {
            sleet_error error;
            int result = reserve ? sleet_registry_reserve(registry, datacenter, machine, &error)
                                 : sleet_registry_unreserve(registry, datacenter, machine, &error);
            changed += result == 0;
            stopped = result != 0 && result != SLEET_EBUSY;
            if (result != 0)
                status = cli_fail(CLI_FAILED, "%s", error.message);
        }
    }
    cli_say("%s %" PRId64 " machine ID%s of datacenter %" PRId64, reserve ? "reserved" : "freed",
            changed, changed == 1 ? "" : "s", datacenter);
    return status;
}

static int check_arguments(const cli_arguments *arguments, const sleet_layout_info *layout,
                           listing *list)
{
    if (cli_number(arguments, "datacenter", 0, layout->datacenters - 1, &list->datacenter) ||
        cli_number(arguments, "machine", 0, layout->machines - 1, &list->machine))
        return CLI_USAGE;
    const char *reserve = cli_value(arguments, "reserve");
    const char *to_free = cli_value(arguments, "free");
    if (!reserve && !to_free)
        return CLI_OK;
    if ((reserve && to_free) || list->json || list->machine != ANY)
        return cli_fail(CLI_USAGE, "--reserve and --free go with neither each other, --json nor "
                                   "--machine");
    return check_list(reserve ? "reserve" : "free", reserve ? reserve : to_free, layout->machines);
}

static int list_or_change(const cli_arguments *arguments, const sleet_layout *layout)
{
    listing list = {.datacenter = ANY,
                    .machine = ANY,
                    .json = cli_value(arguments, "json"),
                    .now_ms = time(NULL) * 1000};
    int status = check_arguments(arguments, sleet_layout_describe(layout), &list);
    if (status != CLI_OK)
        return status;

    sleet_error error;
    sleet_registry *registry = sleet_registry_open(arguments->options, &error);
    if (!registry)
        return cli_fail_with(&error);
    const char *reserve = cli_value(arguments, "reserve");
    const char *changes = reserve ? reserve : cli_value(arguments, "free");
    int64_t datacenter = list.datacenter == ANY ? 0 : list.datacenter;
    status = changes ? change_nodes(registry, reserve != NULL, datacenter, changes)
                     : list_nodes(registry, sleet_layout_describe(layout), &list);
    sleet_registry_close(registry);
    return status;
}

const cli_command cli_nodes_command = {
    .name = "sleet nodes",
    .summary = "show who holds which machine ID; reserve and free IDs",
    .details =
        "Lists each machine ID that the registry has a record of. --datacenter and --machine\n"
        "narrow the list. The MARK is a time that no ID of that machine exceeds, and its next\n"
        "holder mints only after it. Where several processes share a machine ID, the list says in\n"
        "which directory, and shows the process that renews the claim for all.\n"
        "\n"
        "No sleet generator gets a reserved machine ID: reserve those that other generators\n"
        "use. --reserve and --free act on --datacenter, or 0. --label says what for.\n",
    .flags =
        (const cli_flag[]){
            {"json", 0, NULL, "print one JSON object a line"},
            {"reserve", 0, "LIST", "reserve these machine IDs, such as 2,8-11"},
            {"free", 0, "LIST", "end their reservation, and raise their marks to the present"},
            {0},
        },
    .scope = SLEET_SCOPE_LAYOUT | SLEET_SCOPE_REGISTRY,
    .run_in = list_or_change,
};
