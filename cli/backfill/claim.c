#include "backfill.h"

#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

#include "common/report.h"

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

int backfill_claim(sleet_registry *registry, const sleet_layout *layout, int64_t first,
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
