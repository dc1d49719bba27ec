#include "accidents.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "chance.h"
#include "clocks.h"
#include "disk.h"
#include "faults.h"
#include "hindrances.h"
#include "journal.h"
#include "run.h"

/* The path of what has been moved away, or "". */
static char moved[PATH_MAX];

static const char *hiding_place(void)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/moved", scenario.scratch);
    return path;
}

void accidents_put_back(void)
{
    if (!*moved)
        return;
    REACHED(PUT_BACK);
    TRACE("%s is put back", moved);
    run_remove_tree(moved);
    REQUIRE(rename(hiding_place(), moved) == 0, "cannot put %s back", moved);
    *moved = '\0';
    disk_follow_names();
    hindrances_note_fault(0);
}

static void put_back_later(void)
{
    task_sleep(faults_draw_delay_ns(scenario.window_ns / 64));
    accidents_put_back();
}

void accidents_remove(void)
{
    const disk_file *record = disk_draw_record();
    if (!record || *moved)
        return;
    char path[PATH_MAX];
    bool whole = chance_one_in(2), moves = chance_one_in(2);
    snprintf(path, sizeof path, "%s%s%s", scenario.registry, whole ? "" : "/",
             whole ? "" : disk_name(record));
    TRACE("%s is %s", path, moves ? "moved away" : "deleted");
    journal->counts[whole ? EVENT_REGISTRY_REMOVED : EVENT_RECORD_REMOVED]++;
    if (moves) {
        REQUIRE(rename(path, hiding_place()) == 0, "cannot move %s", path);
        memcpy(moved, path, sizeof moved);
        task_start(NULL, 0, put_back_later);
    } else {
        run_remove_tree(path);
    }
    disk_follow_names();
    if (whole)
        disk_forget_folder_name();
    hindrances_note_fault(0);
}

typedef struct {
    disk_file *record;
    claim claim;
    viewpoint view;
} twin;

static void extend_as_clone(void)
{
    twin *own = this_task->context;
    int64_t end_ns = tasks_now_ns + chance_spread(scenario.window_ns / 4, 4 * scenario.window_ns);
    for (task_sleep(chance_spread(SLEET_US_NS, scenario.window_ns / 4));
         tasks_now_ns < end_ns && scenario.phase == PHASE_FAULTS;
         task_sleep(scenario.window_ns / 4)) {
        int64_t mark_ms = (clocks_wall_ns() + scenario.window_ns) / SLEET_MS_NS;
        if (!disk_extend_at_once(own->record, &own->view, mark_ms))
            return;
        REACHED(CLONE_WROTE);
        hindrances_note_fault(0);
    }
}

void accidents_clone(void)
{
    disk_file *record = disk_draw_record();
    const authorship *authors = record ? disk_authorship(record) : NULL;
    if (!authors || !authors->owner || authors->owner->is_shared)
        return;
    TRACE("the holder of %s is cloned", disk_name(record));
    twin *fresh = malloc(sizeof *fresh);
    REQUIRE(fresh, "no room for a clone");
    *fresh = (twin){record,
                    {.machine = authors->owner->machine},
                    {.claim = &fresh->claim, .changes = authors->changes}};
    task_start(NULL, 0, extend_as_clone)->context = fresh;
}
