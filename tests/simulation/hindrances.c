#include "hindrances.h"

#include "clocks.h"
#include "disk.h"
#include "seams/files.h"
#include "segments.h"

static int64_t faults_end_ns = LONG_AGO_NS, delays_end_ns = LONG_AGO_NS;

static void hinder(lineage *segment, int64_t ns)
{
    segment->hindered_until_ns = sleet_max(segment->hindered_until_ns, tasks_now_ns + ns);
}

void hindrances_note_fault(int64_t ns)
{
    faults_end_ns = sleet_max(faults_end_ns, tasks_now_ns + ns);
}

void hindrances_note_delay(const process *victim, int64_t ns)
{
    delays_end_ns = sleet_max(delays_end_ns, tasks_now_ns + ns);
    /* A keeper has three quarters of a window to spare, so a brief delay excuses nothing. */
    if (victim->life && victim->life->lineage && ns >= scenario.window_ns / 32)
        hinder(victim->life->lineage, ns);
}

void hindrances_note_displacing(const life *holder)
{
    if (holder && holder->lineage)
        hinder(holder->lineage, 0);
}

void hindrances_note_leaving(const life *leaver)
{
    hindrances_look();
    lineage *segment = leaver ? leaver->lineage : NULL;
    if (!segment || segment->keeper != leaver)
        return;
    if (tasks_now_ns - segment->keeper_left_ns < scenario.window_ns)
        hinder(segment, 0);
    segment->keeper_left_ns = tasks_now_ns;
    segment->keeper = NULL;
}

bool hindrances_has_keeper(const life *member)
{
    for (int i = 0; i < scenario.processes; i++) {
        const life *other = processes[i].life;
        if (other && other->lineage == member->lineage && other->gen && !other->idles &&
            !other->shuts_down && !(other->manual && other->closing))
            return true;
    }
    return false;
}

bool hindrances_leave_no_machine(const life *claimant, const bool taken[MACHINE_LIMIT])
{
    bool is_auto = claimant->machine < 0;
    int64_t end =
        is_auto ? 1 << scenario.bits[SLEET_FIELD_MACHINE] : claimant->machine + claimant->machines;
    for (int64_t machine = is_auto ? 0 : claimant->machine, free = 0; machine < end; machine++) {
        free = taken[machine] ? 0 : free + 1;
        if (free == claimant->machines)
            return false;
    }
    return true;
}

static bool has_rival(const life *claimant)
{
    bool taken[MACHINE_LIMIT] = {false};
    files_find_rival_locks(claimant->lineage, taken);
    disk_find_rival_marks(claimant->lineage, clocks_wall_ns() / SLEET_MS_NS, taken);
    return hindrances_leave_no_machine(claimant, taken);
}

void hindrances_look(void)
{
    for (int i = 0; i < scenario.processes; i++) {
        const life *each = processes[i].life;
        if (!each || !each->segment)
            continue;
        bool is_kept = hindrances_has_keeper(each);
        if (!is_kept)
            each->lineage->unkept_ns = tasks_now_ns;
        if (!is_kept || has_rival(each) || segments_is_stalled(each))
            hinder(each->lineage, 0);
    }
}

int64_t hindrances_slack_ns(void)
{
    return 2 * (scenario.tick_ms + 1) * SLEET_MS_NS;
}

int64_t hindrances_deadline_ns(const life *hindered)
{
    hindrances_look();
    int64_t own_end_ns = hindered->lineage ? hindered->lineage->hindered_until_ns : LONG_AGO_NS;
    return sleet_max(faults_end_ns, own_end_ns) + 2 * scenario.window_ns + hindrances_slack_ns();
}

int64_t hindrances_end_ns(void)
{
    return sleet_max(faults_end_ns, delays_end_ns);
}
