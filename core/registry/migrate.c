/* Moving a registry to a new layout at a cut-over time.
 *
 * A keeper writes its mark, then reads the layout history, and only then lets the mark count. A
 * migration writes the layout history, then reads the marks. So one of the two sees the other:
 * either the keeper stops at the cut-over, or the migration finds a mark beyond it and takes its
 * layout history back. New generators are admitted only after that check. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/fork.h"
#include "base/system_clock.h"
#include "ids/spell.h"
#include "registry/registry.h"

static int make_plan(const sleet_layout *from, const sleet_layout *to, sleet_migration *plan,
                     sleet_error *error)
{
    if (strcmp(from->key, to->key) == 0)
        return sleet_fail(error, SLEET_EINVAL, "the new layout, epoch and tick equal the old ones");
    int64_t old_tick =
        sleet_min(sleet_layout_tick_before(from, plan->cut_over_ms), from->last_tick);
    int64_t new_tick = sleet_layout_tick_from(to, plan->cut_over_ms);
    if (old_tick < 0 || plan->cut_over_ms < to->info.epoch_ms || new_tick > to->last_tick)
        return sleet_fail(error, SLEET_EINVAL,
                          "the cut-over at %s must lie after both epochs, and before the new "
                          "layout's end at %s",
                          sleet_spell(plan->cut_over_ms).text, sleet_spell(to->info.end_ms).text);

    plan->highest_old_id =
        (int64_t)((((uint64_t)old_tick + 1) << from->shift[SLEET_FIELD_TIME]) - 1);
    plan->lowest_new_id = new_tick << to->shift[SLEET_FIELD_TIME];
    if (plan->lowest_new_id <= plan->highest_old_id)
        return sleet_fail(
            error, SLEET_EINVAL,
            "new IDs would start at %" PRId64 " and old ones reach %" PRId64
            ", so IDs could repeat; a later epoch needs more bits below the time field",
            plan->lowest_new_id, plan->highest_old_id);
    return 0;
}

int sleet_migration_plan(const sleet_layout *from, const sleet_layout *to, int64_t cut_over_ms,
                         sleet_migration *plan, size_t size, sleet_error *error)
{
    if (!from || !to || !plan)
        return sleet_fail(error, SLEET_EINVAL, "the layouts and the plan must not be NULL");
    sleet_migration ours = {.cut_over_ms = cut_over_ms};
    int status = make_plan(from, to, &ours, error);
    sleet_copy_out(plan, size, &ours, sizeof ours);
    return status;
}

/* `text` is the layout history as stored, before and after. */
static int store_history(sleet_registry *registry, const sleet_layout_history *history,
                         char text[SLEET_LAYOUT_HISTORY_SIZE], sleet_error *error)
{
    char fresh[SLEET_LAYOUT_HISTORY_SIZE];
    sleet_layout_history_write(history, fresh);
    int status = registry->operations->swap_layout_history(registry->store, text, fresh, error);
    if (status == SLEET_EAGAIN)
        return sleet_fail(error, SLEET_EBUSY, "another migration is changing the registry");
    if (status == 0)
        memcpy(text, fresh, sizeof fresh);
    return status;
}

static int check_marks(sleet_registry *registry, int64_t cut_over_ms, sleet_error *error)
{
    const sleet_layout *layout = &registry->options->layout;
    sleet_nodes nodes;
    int status = sleet_registry_nodes(registry, &nodes, error);
    for (size_t i = 0; status == 0 && i < nodes.count; i++) {
        const sleet_node *node = &nodes.nodes[i];
        if (node->state == SLEET_NODE_DAMAGED || node->unreadable)
            status = sleet_fail(
                error, SLEET_EIO,
                "datacenter=%" PRId64 " machine=%" PRId64 " has %s, so its mark is unknown",
                node->datacenter, node->machine,
                node->unreadable ? "a record that this user may not read" : "a damaged record");
        else if (sleet_layout_tick_at(layout, node->mark_ms) >
                 sleet_layout_tick_before(layout, cut_over_ms))
            status = sleet_fail(error, SLEET_EBUSY,
                                "datacenter=%" PRId64 " machine=%" PRId64
                                " may already mint until %s; choose a later cut-over",
                                node->datacenter, node->machine, sleet_spell(node->mark_ms).text);
    }
    free(nodes.nodes);
    return status;
}

static int add_era(sleet_registry *registry, const sleet_era *era, sleet_layout_history *history,
                   char text[SLEET_LAYOUT_HISTORY_SIZE], sleet_error *error)
{
    int64_t now_ns = sleet_wall_ns();
    if (era->from_ms <= sleet_max(now_ns / SLEET_MS_NS, registry->from_ms))
        return sleet_fail(error, SLEET_EINVAL,
                          "the cut-over at %s must lie in the future, and after any earlier one",
                          sleet_spell(era->from_ms).text);
    history->count = registry->era + 1; /* drops an unfinished migration */
    history->pending = 0;
    if (history->count == SLEET_ERAS_MAX ||
        sleet_layout_history_find(history, era->layout_key) >= 0)
        return sleet_fail(error, SLEET_EINVAL, "a registry takes at most %d layouts, each once",
                          SLEET_ERAS_MAX);

    /* Checking before the write too keeps generators from seeing a cut-over that is taken back. */
    int status = check_marks(registry, era->from_ms, error);
    if (status != 0)
        return status;
    history->eras[history->count++] = *era;
    history->pending = now_ns;
    status = store_history(registry, history, text, error);
    if (status != 0)
        return status;

    status = check_marks(registry, era->from_ms, error);
    history->pending = 0;
    history->count -= status != 0;
    int stored = store_history(registry, history, text, error);
    return stored != 0 ? stored : status;
}

static int migrate(sleet_registry *registry, const sleet_era *era, sleet_layout_history *history,
                   sleet_error *error)
{
    char text[SLEET_LAYOUT_HISTORY_SIZE];
    int status = sleet_registry_enter(registry, true, error);
    if (status == 0)
        status = sleet_registry_read_history(registry, history, text, error);
    if (status != 0)
        return status;
    if (sleet_layout_history_find(history, registry->options->layout.key) != registry->era)
        return sleet_fail(error, SLEET_EBUSY, "the registry changed meanwhile; try again");
    if (history->count - (history->pending != 0) == registry->era + 1)
        return add_era(registry, era, history, text, error);

    const sleet_era *next = &history->eras[registry->era + 1];
    if (next->from_ms == era->from_ms && strcmp(next->layout_key, era->layout_key) == 0)
        return 0;
    char options[128];
    sleet_layout_key_to_options(next->layout_key, options, sizeof options);
    return sleet_fail(error, SLEET_EINVAL, "this layout already gives way to %s at %s", options,
                      sleet_spell(next->from_ms).text);
}

/* `local` has a folder for each layout, and the new layout's must learn of the cut-over too. */
static int migrate_local(sleet_registry *registry, const sleet_era *era, sleet_error *error)
{
    sleet_registry successor = *registry;
    successor.operations = NULL;
    sleet_layout_history history;
    char text[SLEET_LAYOUT_HISTORY_SIZE];
    int status = sleet_address_resolve(&successor.address, "local", era->layout_key, error);
    if (status == 0)
        status = sleet_registry_connect(&successor, error);
    if (status == 0)
        status = sleet_registry_read_history(&successor, &history, text, error);
    if (status == 0 && *text &&
        sleet_layout_history_find(&history, registry->options->layout.key) < 0)
        status = sleet_fail(error, SLEET_EBUSY, "the new layout is in use already, in %.150s",
                            successor.address.text);
    if (status == 0)
        status = migrate(registry, era, &history, error);
    if (status == 0 && !*text)
        status = store_history(&successor, &history, text, error);
    sleet_registry_disconnect(&successor, false);
    return status;
}

int sleet_registry_migrate(sleet_registry *registry, const sleet_layout *to, int64_t cut_over_ms,
                           sleet_error *error)
{
    if (!registry || !to)
        return sleet_fail(error, SLEET_EINVAL, "the registry and the layout must not be NULL");
    sleet_migration plan = {.cut_over_ms = cut_over_ms};
    if (sleet_registry_require_lasting(registry, "migration", error) != 0 ||
        make_plan(&registry->options->layout, to, &plan, error) != 0)
        return SLEET_EINVAL;
    sleet_era era = {.from_ms = cut_over_ms};
    memcpy(era.layout_key, to->key, sizeof era.layout_key);
    sleet_layout_history history;
    int cancellation = sleet_hold_cancellation();
    int status = registry->address.place == SLEET_AT_LOCAL
                     ? migrate_local(registry, &era, error)
                     : migrate(registry, &era, &history, error);
    sleet_allow_cancellation(cancellation);
    return status;
}

int sleet_registry_next_layout(sleet_registry *registry, char *options, size_t size,
                               sleet_error *error)
{
    if (!registry || (!options && size))
        return sleet_fail(error, SLEET_EINVAL, "the registry and the text must not be NULL");
    sleet_layout_history history;
    char text[SLEET_LAYOUT_HISTORY_SIZE];
    int cancellation = sleet_hold_cancellation();
    int status = sleet_registry_enter(registry, false, error);
    if (status == 0)
        status = sleet_registry_read_history(registry, &history, text, error);
    sleet_allow_cancellation(cancellation);
    if (status != 0)
        return status;

    int next = sleet_layout_history_find(&history, registry->options->layout.key) + 1;
    *text = '\0';
    if (next > 0 && next < history.count - (history.pending != 0))
        sleet_layout_key_to_options(history.eras[next].layout_key, text, sizeof text);
    return snprintf(options, size, "%s", text);
}
