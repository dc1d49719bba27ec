#include "segment/settings.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/cpu_list.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "base/system_clock.h"

#define BOOT_ID "/proc/sys/kernel/random/boot_id"

/* The snapshot counts in time since boot, which a time namespace shifts. False if there is no
 * telling: a kernel without such namespaces, or a jail without /proc. */
static bool read_boot_offset(char *offset, size_t size)
{
    char text[256];
    sleet_sysfs_read_all("/proc/self/timens_offsets", text, sizeof text);
    char *line = strchr(text, '\n'); /* the second is the boot clock's: a name and two numbers */
    long long seconds = line ? strtoll(line + strcspn(line, " "), &line, 10) : 0;
    snprintf(offset, size, "%lld.%09lds", seconds, line ? strtol(line, NULL, 10) : 0);
    return line != NULL;
}

/* The same for every spelling of one set. */
static bool spell_cpus(const char *cpus, char *text, size_t size)
{
    sleet_cpus set = {0};
    return !cpus || (sleet_scan_cpu_list(cpus, &set) && sleet_spell_cpu_list(&set, text, size));
}

static void spell_duration(int64_t ns, char *text, size_t size)
{
    bool whole = ns % SLEET_MS_NS == 0;
    snprintf(text, size, "%" PRId64 "%s", whole ? ns / SLEET_MS_NS : ns, whole ? "ms" : "ns");
}

int sleet_settings_write(sleet_segment_header *header, const sleet_options *options,
                         const char *identity, int64_t window_ns, sleet_error *error)
{
    sleet_sysfs_read(BOOT_ID, header->boot_id, sizeof header->boot_id);
    if (!*header->boot_id)
        return sleet_fail(error, SLEET_EIO, "share needs to read " BOOT_ID ": %s",
                          errno == ENOENT ? "is /proc mounted?" : strerror(errno));
    read_boot_offset(header->boot_offset, sizeof header->boot_offset);
    snprintf(header->key, sizeof header->key, "%s %" PRId64 " %" PRId64 " %" PRId64 "\n%s",
             options->layout.key, options->datacenter, options->machine, options->machines,
             identity);

    char cpus[1024] = "all", window[32], max_skew[32] = "off";
    if (!spell_cpus(options->cpus, cpus, sizeof cpus))
        return sleet_fail(error, SLEET_EINVAL,
                          "cpus=%.64s...: with share, expected at most %zu bytes", options->cpus,
                          sizeof cpus - 1);
    spell_duration(window_ns, window, sizeof window);
    if (options->max_skew_ns != INT64_MAX)
        spell_duration(options->max_skew_ns, max_skew, sizeof max_skew);
    snprintf(header->options, sizeof header->options, "order=%s window=%s max_skew=%s cpus=%s",
             options->order == SLEET_ORDER_STRICT ? "strict" : "thread", window, max_skew, cpus);
    return 0;
}

/* Each text is shown up to its first space. */
static int refuse(const char *what, const char *theirs, const char *ours, sleet_error *error)
{
    return sleet_fail(error, SLEET_EINVAL, "its members have %s%.*s, and this one has %s%.*s", what,
                      (int)sleet_min((int64_t)strcspn(theirs, " "), 48), theirs, what,
                      (int)sleet_min((int64_t)strcspn(ours, " "), 48), ours);
}

static int compare_offsets(const char *theirs, const char *ours, sleet_error *error)
{
    return strcmp(theirs, ours) == 0
               ? 0
               : refuse("a time namespace with the offset ", theirs, ours, error);
}

int sleet_settings_compare_time(const sleet_segment_header *theirs, sleet_error *error)
{
    char ours[sizeof theirs->boot_offset];
    return read_boot_offset(ours, sizeof ours) ? compare_offsets(theirs->boot_offset, ours, error)
                                               : 0;
}

int sleet_settings_compare(const sleet_segment_header *theirs, const sleet_segment_header *ours,
                           const sleet_options *options, sleet_error *error)
{
    if (strcmp(theirs->key, ours->key) != 0)
        return sleet_fail(error, SLEET_EINVAL, "it is for another registry or machine ID");
    if (theirs->stream_count != ours->stream_count)
        return sleet_fail(error, SLEET_EINVAL,
                          "its members have streams=%" PRIu32 ", and this one has streams=%" PRIu32,
                          theirs->stream_count, ours->stream_count);
    for (size_t at = 0, word = 0; theirs->options[at] || ours->options[at]; at++) {
        if (theirs->options[at] != ours->options[at])
            return refuse("", theirs->options + word, ours->options + word, error);
        word = ours->options[at] == ' ' ? at + 1 : word;
    }
    /* With `auto` a member follows the segment. */
    if (options->clock == (theirs->uses_counter ? SLEET_CLOCK_KERNEL : SLEET_CLOCK_TSC))
        return refuse("clock=", theirs->uses_counter ? "tsc" : "kernel",
                      theirs->uses_counter ? "kernel" : "tsc", error);
    return compare_offsets(theirs->boot_offset, ours->boot_offset, error);
}

/* ---- The segment's contents ------------------------------------------------------------------ */

static bool within(int64_t value, int64_t lowest, int64_t highest)
{
    return lowest <= value && value <= highest;
}

static bool claim_is_sound(const sleet_keeper_state *state, const sleet_options *options)
{
    const sleet_layout *layout = &options->layout;
    const sleet_fence *fence = &state->snapshot.fence;
    if (!state->claims)
        return !state->has_claim && !fence->mark && !fence->floor && !state->asked_ms;
    return state->has_claim <= 1 && state->claims < INT64_MAX &&
           within(state->datacenter, 0, layout->info.datacenters - 1) &&
           within(state->machine, 0, layout->info.machines - options->machines) &&
           (options->datacenter < 0 || state->datacenter == options->datacenter) &&
           (options->machine < 0 || state->machine == options->machine) &&
           fence->node == sleet_layout_node(layout, state->datacenter, state->machine) &&
           within(fence->floor, 0, layout->last_tick) &&
           within(fence->mark, 0, layout->last_tick) &&
           within(fence->last_tick, -2, layout->last_tick) &&
           within(state->found_ms, 0, state->asked_ms) &&
           fence->mark <= sleet_max(sleet_layout_tick_at(layout, state->asked_ms), fence->floor);
}

/* Each time is one that the keeper can calculate with. */
static bool clock_is_sound(const sleet_keeper_state *state, const sleet_segment_header *header,
                           const sleet_options *options)
{
    const sleet_timeline *timeline = &state->timeline;
    const int64_t latest_ns = INT64_C(9100000000) * SLEET_SECOND_NS, longest_ns = INT64_MAX / 8;
    if (!sleet_state_is_started(state))
        return !state->claims && !timeline->max_skew_ns;
    return timeline->max_skew_ns == options->max_skew_ns && timeline->stall <= SLEET_WALL_AHEAD &&
           timeline->end_ms == options->layout.info.end_ms &&
           within(timeline->behind_since_ns, 0, timeline->map.boot_ns) &&
           state->calibration.wanted == header->uses_counter &&
           within(timeline->map.boot_ns, 0, longest_ns) &&
           within(timeline->map.time_ns, 0, latest_ns) &&
           within(timeline->map.lead_ns, 0, latest_ns) && within(timeline->now_ns, 0, latest_ns) &&
           within(timeline->wall_ns, 0, latest_ns) &&
           within(state->keeping_since_ns, 0, longest_ns) &&
           within(state->next_extension_ns, 0, longest_ns) &&
           within(state->extension_took_ns, 0, longest_ns) &&
           memcmp(&state->snapshot.map, &timeline->map, sizeof timeline->map) == 0 &&
           memcmp(&state->snapshot.scale, &state->calibration.scale, sizeof(sleet_counter_scale)) ==
               0 &&
           (state->snapshot.fence.refusal == 0) == (state->has_claim && !timeline->stall) &&
           within(state->snapshot.fence.since, -1,
                  latest_ns / SLEET_MS_NS / options->layout.info.tick_ms);
}

/* Every stream has a word. Every CPU in the table has its lane, and no other CPU has one. */
static bool lanes_are_sound(const sleet_segment *segment, const sleet_lanes *lanes)
{
    const sleet_segment_header *header = &segment->start->header;
    const sleet_lane *table =
        (const void *)((const char *)segment->start + sleet_segment_table_offset(header));
    for (uint32_t i = 0; i < lanes->stream_count; i++) {
        uint64_t word = sleet_arch_load(&lanes->streams[i].line.word);
        if (word == SLEET_WORD_FORKED || word == SLEET_WORD_SEALED)
            return false;
    }
    uint32_t found = 0;
    for (uint32_t cpu = 0; cpu < lanes->cpu_limit; cpu++) {
        const sleet_lane_state *lane = sleet_lane_of(lanes, cpu);
        uint64_t word = sleet_arch_load(&lane->line.word);
        if (word == SLEET_WORD_NO_LANE)
            continue;
        if (word == SLEET_WORD_FORKED || lane->sub_id >= header->lane_count ||
            table[lane->sub_id].cpu != (int)cpu)
            return false;
        found++;
    }
    return found == header->lane_count &&
           sleet_arch_load(&lanes->shared->lane.line.word) != SLEET_WORD_FORKED;
}

/* An ID under the present claim has one of its machine IDs. */
static bool id_is_sound(uint64_t id, const sleet_keeper_state *state, const sleet_options *options)
{
    const sleet_fence *fence = &state->snapshot.fence;
    uint64_t tick = id >> options->layout.shift[SLEET_FIELD_TIME];
    sleet_parts parts;
    return tick <= (uint64_t)fence->mark &&
           (tick <= (uint64_t)fence->floor ||
            (sleet_decode(&options->layout, (int64_t)id, &parts) == 0 &&
             parts.datacenter == state->datacenter &&
             within(parts.machine - state->machine, 0, options->machines - 1)));
}

int sleet_segment_check(const sleet_segment *segment, const sleet_options *options,
                        int64_t window_ns, sleet_error *why)
{
    /* The words first: the state that is read after them covers all that they hold. */
    sleet_lanes lanes = sleet_segment_lanes(segment);
    uint64_t last_id = sleet_lanes_last_id(&lanes);
    uint64_t spares_tick =
        sleet_arch_load(&lanes.shared->spares) >> options->layout.shift[SLEET_FIELD_TIME];
    sleet_arch_acquire(); /* pairs with the release before the mark was published */
    sleet_keeper_state state;
    sleet_latch_read(&segment->start->latch, &state, sizeof state);
    const sleet_fence *fence = &state.snapshot.fence;
    if (sleet_arch_load(&segment->start->members) > SLEET_MEMBERS_MAX ||
        !claim_is_sound(&state, options) ||
        !clock_is_sound(&state, &segment->start->header, options) ||
        !lanes_are_sound(segment, &lanes) || !id_is_sound(last_id, &state, options) ||
        spares_tick > (uint64_t)fence->mark)
        return sleet_fail(why, SLEET_EIO,
                          "it is damaged; stop all of its members, and the next open replaces it");
    if (!state.claims)
        return 0;

    int64_t tick = sleet_max(sleet_max(fence->mark, fence->floor), fence->since);
    int64_t marked_ms =
        sleet_layout_tick_start_ms(&options->layout, tick) - window_ns / SLEET_MS_NS;
    int64_t ahead_ms = sleet_max(marked_ms, sleet_state_now_ns(&state) / SLEET_MS_NS) -
                       sleet_wall_ns() / SLEET_MS_NS;
    /* A new segment asks the registry afresh where the layout ends. */
    bool has_ended = sleet_layout_tick_at(&options->layout, sleet_state_now_ns(&state) /
                                                                SLEET_MS_NS) > fence->last_tick;
    return has_ended || ahead_ms > SLEET_FAR_AHEAD_NS / SLEET_MS_NS
               ? sleet_fail(why, SLEET_ECLOCK, "its time is far ahead, or has run out")
               : 0;
}
