#include "run.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "common/report.h"
#include "common/stopwatch.h"

/* Seldom, since each look may take a CPU from a thread whose latency is measured. */
#define LOOK_NS (10 * MILLISECOND)
#define CHAOS_LOOK_NS MILLISECOND
#define PROGRESS_NS (250 * MILLISECOND)

static _Atomic int interruptions;

static void note_interruption(int number)
{
    (void)number;
    interruptions++;
}

static void catch_interruptions(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (signal(numbers[i], note_interruption) == SIG_IGN)
            signal(numbers[i], SIG_IGN); /* as under nohup */
}

static void fail_output(stress_run *run)
{
    crew_fail(&run->crew, "cannot write %s: %s", run->settings->output, strerror(errno));
}

static void write_ids(const streak *seen, void *context)
{
    stress_run *run = context;
    int64_t step = INT64_C(1) << run->settings->shape.shift[SLEET_FIELD_SEQUENCE];
    char line[SLEET_ID_TEXT_SIZE];
    for (int64_t offset = 0; offset <= seen->last - seen->first && !ferror_unlocked(run->output);
         offset += step) {
        size_t length =
            (size_t)sleet_format(seen->first + offset, SLEET_FORM_DECIMAL, line, sizeof line);
        line[length++] = '\n';
        if (fwrite_unlocked(line, 1, length, run->output) != length)
            fail_output(run);
    }
}

int supervisor_init(stress_run *run, const stress_settings *settings)
{
    run->settings = settings;
    run->arena = arena_create(settings);
    judge_rules rules = {
        .shape = settings->shape,
        .machines = settings->description.machines,
        .tolerance_ms = settings->tolerance_ms + settings->step_ms,
        .backlog = (size_t)settings->backlog,
    };
    if (!run->arena || !judge_init(&run->judge, rules, settings_all_threads(settings)) ||
        !crew_init(&run->crew, run->arena, &run->judge) ||
        (settings->chaos && !chaos_init(&run->chaos, &run->crew)))
        return cli_fail(CLI_FAILED, "cannot prepare the run: %s", strerror(errno));

    if (!settings->output)
        return CLI_OK;
    if (!(run->output = fopen(settings->output, "we")))
        return cli_fail(CLI_FAILED, "cannot write %s: %s", settings->output, strerror(errno));
    static char buffer[1 << 16];
    setvbuf(run->output, buffer, _IOFBF, sizeof buffer);
    run->judge.witness = write_ids;
    run->judge.witness_context = run;
    return CLI_OK;
}

typedef struct {
    int64_t lives;
    int64_t ready_threads;
    bool any_is_stopped;
} roll_call;

static roll_call call_roll(const stress_run *run)
{
    roll_call roll = {0};
    for (int seat = 0; seat < run->settings->processes; seat++) {
        roll.lives += run->crew.members[seat].state != SEAT_VACANT;
        roll.ready_threads += run->arena->seats[seat].ready_threads;
        roll.any_is_stopped |= run->crew.members[seat].is_stopped;
    }
    return roll;
}

static void start(stress_run *run, int64_t start_ns)
{
    if (run->settings->duration_ns != INT64_MAX)
        run->arena->end_ns = start_ns + run->settings->duration_ns;
    run->arena->start_ns = start_ns;
}

static void kill_all(stress_run *run)
{
    for (int seat = 0; seat < run->settings->processes; seat++)
        crew_kill(&run->crew, seat);
}

static void end_if_due(stress_run *run, int64_t now_ns)
{
    int signals = interruptions;
    if (signals > (run->settings->until_signal ? 1 : 0))
        crew_fail(&run->crew, "interrupted before the end");
    if (signals > 1)
        kill_all(run);
    bool is_due = signals > 0 || run->crew.failure.code || run->judge.ids >= run->settings->ids ||
                  run->chaos.counts.cycles >= run->settings->cycles ||
                  run->chaos.counts.kills >= run->settings->kills;
    if (!is_due || now_ns >= run->arena->end_ns)
        return;
    run->arena->end_ns = now_ns;
    for (int seat = 0; seat < run->settings->processes; seat++)
        arena_ring(&run->arena->seats[seat]);
}

typedef struct {
    int64_t ids;
    int64_t looked_ns;
    int64_t idle_ns;
} watchdog;

/* Time in which a worker or this process was stopped is nobody's hang. */
static void watch_for_hang(stress_run *run, watchdog *watch, bool any_is_stopped, int64_t now_ns)
{
    int64_t passed_ns = now_ns - watch->looked_ns;
    if (run->judge.ids != watch->ids || now_ns < run->arena->start_ns)
        watch->idle_ns = 0;
    else if (!any_is_stopped && passed_ns < SECOND / 2)
        watch->idle_ns += passed_ns;
    watch->ids = run->judge.ids;
    watch->looked_ns = now_ns;
    /* A slow schedule pauses between calls, and the judge counts one's IDs after the next. */
    const stress_settings *settings = run->settings;
    int64_t per_call = settings->call >= CALL_BATCH ? settings->batch : 1;
    int64_t pause_ns = settings->rate > 0 ? 2 * per_call * SECOND / settings->rate : 0;
    if (watch->idle_ns < settings->patience_s * SECOND + pause_ns)
        return;
    crew_fail(&run->crew, "no ID came for %" PRId64 " s (--patience), so the workers were killed",
              settings->patience_s);
    kill_all(run);
}

static void show_progress(const stress_run *run, int64_t now_ns)
{
    int64_t start_ns = run->arena->start_ns;
    if (!start_ns || now_ns <= start_ns)
        return;
    int64_t faults = 0;
    for (int kind = 0; kind < FAULT_UNCHECKED; kind++)
        faults += run->judge.faults[kind].count;
    double seconds = (double)(now_ns - start_ns) / 1e9;
    fprintf(stderr, "\r%.1f s  %" PRId64 " IDs  %.0f a second  %" PRId64 " faults", seconds,
            run->judge.ids, (double)run->judge.ids / seconds, faults);
    if (run->settings->chaos)
        fprintf(stderr, "  %" PRId64 " cycles", run->chaos.counts.cycles);
    fputs("\033[K", stderr);
}

/* Returns false once nothing is left to wait for. */
static bool look(stress_run *run, watchdog *watch, int64_t now_ns)
{
    crew_poll(&run->crew);
    end_if_due(run, now_ns);
    if (run->settings->chaos)
        chaos_work(&run->chaos, now_ns);

    roll_call roll = call_roll(run);
    /* A little ahead, so that every thread has heard of the start when it comes. */
    if (!run->arena->start_ns && now_ns < run->arena->end_ns &&
        roll.ready_threads == (int64_t)settings_all_threads(run->settings))
        start(run, stopwatch_ns() + LOOK_NS + run->settings->control_ns);
    watch_for_hang(run, watch, roll.any_is_stopped, now_ns);
    if (roll.lives == 0 && now_ns < run->arena->end_ns)
        crew_fail(&run->crew, "the workers exited before the end");
    return roll.lives > 0;
}

void supervisor_run(stress_run *run)
{
    const stress_settings *settings = run->settings;
    catch_interruptions();
    if (settings->chaos)
        start(run, stopwatch_ns());
    else
        for (int seat = 0; seat < settings->processes; seat++)
            crew_spawn(&run->crew, seat);

    bool shows_progress = isatty(STDERR_FILENO);
    int64_t shown_ns = stopwatch_ns();
    watchdog watch = {.looked_ns = shown_ns};
    for (int64_t now_ns; look(run, &watch, now_ns = stopwatch_ns());) {
        if (shows_progress && now_ns - shown_ns >= PROGRESS_NS) {
            shown_ns = now_ns;
            show_progress(run, now_ns);
        }
        if (!judge_work(&run->judge, arena_unix_ms(run->arena, now_ns)))
            stopwatch_sleep(settings->chaos ? CHAOS_LOOK_NS * (1 + settings->processes / 200)
                                            : LOOK_NS);
    }
    if (shows_progress)
        fputs("\r\033[K", stderr);

    judge_finish(&run->judge);
    if (settings->output && fclose(run->output) != 0)
        fail_output(run);
}
