/* Any request may take effect twice, late, or without our hearing of it. So every write holds only
 * if what it replaces is as we last saw it, and a conflict decides nothing: the records are read
 * again, and tell whether it was a rival or a copy of our own request that got there first. Each
 * such loop ends when the storage's time is up.
 *
 * Some servers forget writes that they have confirmed. A holder that is cut off then mints on, up
 * to a mark that nobody can read. But that mark lies at most a lease beyond the loss. So whoever
 * finds another incarnation of the server, or no header, starts a new generation and puts the
 * registry in doubt for the longest lease. Until then only holders write, and no later floor is
 * lower. Every swap checks the header and the incarnation, so nobody writes without knowing. */
#include "registry/remote.h"

#include <stdlib.h>

#include "base/nonce.h"
#include "base/system_clock.h"

#define UNDATED INT64_MAX

static int64_t doubt_length_ms(const sleet_header *header)
{
    return (SLEET_MUTATED(short_doubt) ? 0 : header->longest_lease_ms) + SLEET_CLOCK_ALLOWANCE_MS;
}

/* Makes remote->header what the stored one should be, given this answer. */
static int review_header(sleet_remote *remote, const sleet_batch *answer, sleet_error *error)
{
    sleet_header *header = &remote->header;
    const sleet_header *stored = &remote->stored;
    bool is_new = answer->empty_is_new && !remote->holding &&
                  remote->operations->forgets == SLEET_FORGETS_LAST_WRITES;
    header->longest_lease_ms = sleet_max(header->longest_lease_ms, remote->lease_ms);
    bool is_lost = !stored->version && !is_new && !SLEET_MUTATED(no_doubt_when_empty);
    if (is_lost)
        header->longest_lease_ms = sleet_max(header->longest_lease_ms, SLEET_ASSUMED_LEASE_MS);
    bool has_changed = strcmp(stored->incarnation, answer->incarnation) != 0;
    int64_t end_ms = answer->now_ms + doubt_length_ms(header);
    bool has_failed_over =
        has_changed && stored->version && !SLEET_MUTATED(no_doubt_after_failover);
    bool is_misdated = stored->doubt_until_ms > end_ms && !SLEET_MUTATED(doubt_never_dated_again);

    /* A swap that creates the header may arrive late, after a second loss. So it is the next swap
     * that dates the doubt, since that one can check a version. */
    if (is_lost)
        header->doubt_until_ms = SLEET_MUTATED(doubt_dated_at_creation) ? end_ms : UNDATED;
    else if (has_failed_over || is_misdated || stored->doubt_until_ms == UNDATED)
        header->doubt_until_ms = end_ms;
    if (has_changed)
        memcpy(header->incarnation, answer->incarnation, sizeof header->incarnation);
    if (!*header->layout_history && remote->holding)
        memcpy(header->layout_history, remote->known_history, sizeof header->layout_history);

    if ((has_changed || !stored->version) && sleet_draw_nonce(&header->generation, error) != 0)
        return SLEET_EIO;
    return memcmp(header, stored, sizeof *header) ? sleet_draw_nonce(&header->version, error) : 0;
}

static void note_time(sleet_remote *remote, const sleet_batch *answer)
{
    remote->now_ms = answer->now_ms;
    remote->answered_ns = sleet_boot_ns();
}

static void note_header(sleet_remote *remote, const sleet_header *header)
{
    remote->header = remote->stored = *header;
    if (*header->layout_history)
        memcpy(remote->known_history, header->layout_history, sizeof remote->known_history);
}

static int note_answer(sleet_remote *remote, const sleet_batch *answer, sleet_error *error)
{
    note_time(remote, answer);
    if (answer->header)
        note_header(remote, answer->header);
    return remote->operations->forgets ? review_header(remote, answer, error) : 0;
}

static sleet_batch batch_of(const sleet_remote *remote, sleet_run run, sleet_header *header)
{
    bool has_header = remote->operations->forgets || !run.count;
    return (sleet_batch){has_header ? header : NULL, run.era, run.records, .count = run.count};
}

static int fail_for_memory(sleet_error *error)
{
    return sleet_fail(error, SLEET_EIO, "out of memory for the registry's records");
}

int sleet_remote_get(sleet_remote *remote, sleet_run run, sleet_error *error)
{
    sleet_record *found = calloc(run.count + 1, sizeof *found);
    if (!found)
        return fail_for_memory(error);
    for (size_t i = 0; i < run.count; i++) {
        found[i].node.datacenter = run.records[i].node.datacenter;
        found[i].node.machine = run.records[i].node.machine;
    }
    sleet_header header = {0};
    sleet_batch batch = batch_of(remote, (sleet_run){run.era, found, run.count}, &header);
    int status = remote->operations->get(remote->storage, &batch, error);
    if (status == 0)
        status = note_answer(remote, &batch, error);
    for (size_t i = 0; status == 0 && i < run.count; i++)
        run.records[i] = found[i];
    free(found);
    return status;
}

typedef struct {
    sleet_run *run;
    size_t room;
    bool out_of_memory;
} collector;

static void collect(const sleet_record *record, void *context)
{
    collector *into = context;
    sleet_run *run = into->run;
    if (run->count == into->room) {
        sleet_record *larger = reallocarray(run->records, 2 * into->room + 32, sizeof *larger);
        into->out_of_memory |= !larger;
        if (!larger)
            return;
        run->records = larger;
        into->room = 2 * into->room + 32;
    }
    run->records[run->count++] = *record;
}

int sleet_remote_list(sleet_remote *remote, sleet_run *run, sleet_error *error)
{
    sleet_header header = {0};
    sleet_batch batch = {remote->operations->forgets ? &header : NULL, .era = run->era};
    collector into = {.run = run};
    int status = remote->operations->list(remote->storage, &batch, collect, &into, error);
    if (status == 0)
        status = into.out_of_memory ? fail_for_memory(error) : note_answer(remote, &batch, error);
    return status;
}

/* `header` is what the header becomes. */
static int swap(sleet_remote *remote, sleet_run before, sleet_record *records, sleet_header header,
                sleet_error *error)
{
    sleet_batch old = batch_of(remote, before, &remote->stored);
    sleet_batch new = batch_of(remote, (sleet_run){before.era, records, before.count}, &header);
    int status = remote->operations->swap(remote->storage, &old, &new, error);
    if (status != 0)
        return status;
    note_time(remote, &new);
    if (new.header)
        note_header(remote, &header);
    return 0;
}

/* Records a doubt that only we know of so far, and reads the run again. */
static int settle(sleet_remote *remote, sleet_run run, sleet_error *error)
{
    int status = 0;
    while (status == 0 && (remote->header.generation != remote->stored.generation ||
                           remote->header.doubt_until_ms != remote->stored.doubt_until_ms ||
                           remote->stored.doubt_until_ms == UNDATED)) {
        status = swap(remote, (sleet_run){0}, NULL, remote->header, error);
        if (status >= 0)
            status = sleet_remote_get(remote, run, error);
    }
    return status;
}

/* One call of sleet_remote_change. */
typedef struct {
    sleet_run rest; /* the records that are still to be written or left */
    sleet_change change;
    sleet_run before; /* those of the next swap */
    sleet_record *after;
} changing;

/* It asks about all records before any is written, so that a refusal seldom comes half way. */
static int plan_swap(const sleet_remote *remote, changing *own, sleet_error *error)
{
    own->before.count = 0;
    for (size_t i = 0; i < own->rest.count; i++) {
        sleet_record record = own->rest.records[i];
        int status = own->change.plan(own->change.context, &record, error);
        if (status < 0)
            return status;
        if (status == SLEET_LEAVE || (remote->operations->swaps_singly && own->before.count))
            continue;
        record.node.datacenter = own->rest.records[i].node.datacenter;
        record.node.machine = own->rest.records[i].node.machine;
        record.generation = remote->header.generation;
        if (sleet_draw_nonce(&record.version, error) != 0)
            return SLEET_EIO;
        own->before.records[own->before.count] = own->rest.records[i];
        own->after[own->before.count++] = record;
    }
    return 0;
}

static sleet_record *place_of(sleet_run run, const sleet_record *record)
{
    return &run.records[record->node.machine - run.records->node.machine];
}

static void tell_written(const changing *own, bool is_confirmed)
{
    for (size_t i = 0; own->change.note && i < own->before.count; i++)
        own->change.note(own->change.context, &own->after[i], is_confirmed);
}

/* With a slow server, most conflicts are with another copy of the very same request. */
static bool finds_own_write(const changing *own)
{
    for (size_t i = 0; i < own->before.count; i++) {
        const sleet_record *sent = &own->after[i], *found = place_of(own->rest, sent);
        if (found->node.state != sent->node.state || found->node.mark_ms != sent->node.mark_ms ||
            found->nonce != sent->nonce || found->until_ms != sent->until_ms ||
            found->generation != sent->generation)
            return false;
    }
    return true;
}

/* Sends the planned swap, and moves past its records if it is done. */
static int send_swap(sleet_remote *remote, changing *own, sleet_error *error)
{
    sleet_run covered = own->rest;
    if (remote->operations->swaps_singly)
        covered = (sleet_run){covered.era, place_of(covered, own->after), 1};
    int result = swap(remote, own->before, own->after, remote->header, error);
    if (result == SLEET_EIO || result == SLEET_CONFLICT_OR_DONE)
        tell_written(own, false);
    int status = result > 0 ? sleet_remote_get(remote, covered, error) : result;
    if (status != 0 || result == SLEET_CONFLICT)
        return status;
    if (result != 0 && !SLEET_MUTATED(unheard_is_done) &&
        (!finds_own_write(own) || own->after->generation != remote->header.generation))
        return 0;

    for (size_t i = 0; result == 0 && i < own->before.count; i++)
        *place_of(own->rest, &own->after[i]) = own->after[i];
    tell_written(own, true);
    own->rest.count -= (size_t)(covered.records + covered.count - own->rest.records);
    own->rest.records = covered.records + covered.count;
    return 0;
}

int sleet_remote_change(sleet_remote *remote, sleet_run run, sleet_change change,
                        sleet_error *error)
{
    sleet_record *room = calloc(2 * run.count, sizeof *room);
    if (!room)
        return fail_for_memory(error);
    changing own = {run, change, {run.era, room, 0}, room + run.count};
    int status = 0;
    while (status == 0 && own.rest.count) {
        status = settle(remote, own.rest, error);
        if (status == 0)
            status = plan_swap(remote, &own, error);
        if (status != 0 || !own.before.count)
            break;
        status = send_swap(remote, &own, error);
    }
    free(room);
    return status;
}

int sleet_remote_swap_history(sleet_remote *remote, const char *expected, const char *text,
                              sleet_error *error)
{
    for (bool sent = false;; sent = true) {
        int status = sleet_remote_get(remote, (sleet_run){0}, error);
        if (status == 0)
            status = settle(remote, (sleet_run){0}, error);
        if (status != 0 || (sent && strcmp(remote->stored.layout_history, text) == 0))
            return status;
        if (strcmp(remote->stored.layout_history, expected) != 0)
            return sleet_fail(error, SLEET_EAGAIN, "the registry's layout history has changed");

        sleet_header header = remote->header;
        snprintf(header.layout_history, sizeof header.layout_history, "%s", text);
        status = sleet_remote_require_no_doubt(remote, error);
        if (status == 0)
            status = sleet_draw_nonce(&header.version, error);
        if (status == 0)
            status = swap(remote, (sleet_run){0}, NULL, header, error);
        if (status <= 0)
            return status;
    }
}

int64_t sleet_remote_lease_end_ms(const sleet_remote *remote)
{
    int64_t passed_ms = (sleet_boot_ns() - remote->answered_ns) / SLEET_MS_NS;
    return remote->now_ms + passed_ms + remote->lease_ms;
}

int64_t sleet_remote_doubt_ms(const sleet_remote *remote)
{
    return remote->now_ms < remote->header.doubt_until_ms ? doubt_length_ms(&remote->header) : 0;
}

int sleet_remote_require_no_doubt(const sleet_remote *remote, sleet_error *error)
{
    int64_t left_ms =
        sleet_min(remote->header.doubt_until_ms - remote->now_ms, sleet_remote_doubt_ms(remote));
    if (left_ms <= 0)
        return 0;
    return sleet_fail(error, SLEET_EBUSY,
                      "the registry was empty, or %s has restarted or failed over, so it may have "
                      "lost claims; it gives out no machine ID for another %" PRId64 " s",
                      remote->operations->name, (left_ms + 999) / 1000);
}
