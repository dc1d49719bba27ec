#include "outcome.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "common/stopwatch.h"

const figure outcome_percentiles[PERCENTILES] = {
    {"p50", "p50", 500000},     {"p90", "p90", 900000},       {"p99", "p99", HISTOGRAM_P99},
    {"p99_9", "p99.9", 999000}, {"p99_99", "p99.99", 999900}, {"max", "max", 1000000},
};

static const figure fault_names[FAULT_KINDS] = {
    [FAULT_DUPLICATE] = {"duplicates", "duplicates", 0},
    [FAULT_ORDER] = {"out_of_order", "out of order", 0},
    [FAULT_MACHINE] = {"wrong_machine", "wrong machine", 0},
    [FAULT_TIME] = {"wrong_time", "wrong time", 0},
    [FAULT_UNCHECKED] = {"unchecked", "unchecked", 0},
};

__attribute__((format(printf, 2, 3))) static void fail(stress_outcome *outcome, const char *format,
                                                       ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(outcome->failures[outcome->failure_count++], FAILURE_SIZE, format, arguments);
    va_end(arguments);
}

static int64_t per_second(int64_t count, int64_t duration_ns)
{
    return duration_ns > 0 ? (int64_t)((double)count * 1e9 / (double)duration_ns + 0.5) : 0;
}

int64_t outcome_thread_rate(const stress_outcome *outcome, size_t thread)
{
    const stress_run *run = outcome->run;
    const shared_thread *shared = &run->arena->threads[thread];
    int64_t end_ns =
        shared->finished_ns > run->arena->end_ns ? shared->finished_ns : run->arena->end_ns;
    return per_second(run->judge.threads[thread].ids,
                      end_ns - run->arena->start_ns - shared->held_ns);
}

typedef struct {
    char text[64];
} phrase;

/* Life 0 stands for all of them. */
static phrase name_thread(const stress_settings *settings, size_t thread, uint32_t life)
{
    phrase name;
    size_t threads = (size_t)settings->threads;
    int length = sprintf(name.text, "process %zu thread %zu", thread / threads, thread % threads);
    if (settings->chaos && life > 0)
        sprintf(name.text + length, " (life %" PRIu32 ")", life);
    return name;
}

static phrase name_node(const id_shape *shape, int64_t node)
{
    phrase name;
    unsigned bits = shape->bits[SLEET_FIELD_MACHINE];
    sprintf(name.text, "datacenter %" PRId64 " machine %" PRId64, node >> bits,
            node & ((INT64_C(1) << bits) - 1));
    return name;
}

static void explain(stress_outcome *outcome, fault_kind kind, const fault_example *example)
{
    const stress_settings *settings = outcome->run->settings;
    const id_shape *shape = &settings->shape;
    char why[192];
    if (kind == FAULT_DUPLICATE)
        sprintf(why, "and so did %s",
                name_thread(settings, example->other_thread, example->other_life).text);
    else if (kind == FAULT_ORDER)
        sprintf(why, "after %" PRId64, example->detail);
    else if (kind == FAULT_MACHINE)
        sprintf(why, "of %s, from the generator of %s",
                name_node(shape, shape_node(shape, example->id)).text,
                name_node(shape, example->detail).text);
    else
        sprintf(why, "whose time is %lld ms %s the call", llabs(example->detail),
                example->detail < 0 ? "before" : "after");
    fail(outcome, "%s: %s got %" PRId64 " %s", fault_names[kind].words,
         name_thread(settings, example->thread, example->life).text, example->id, why);
}

static void judge_ids(stress_outcome *outcome)
{
    const stress_run *run = outcome->run;
    for (int kind = 0; kind < FAULT_KINDS; kind++) {
        const fault_tally *tally = &run->judge.faults[kind];
        outcome->faults[kind] = fault_names[kind];
        outcome->faults[kind].value = tally->count;
        for (int i = 0; i < tally->example_count && kind != FAULT_UNCHECKED; i++)
            explain(outcome, (fault_kind)kind, &tally->examples[i]);
    }

    int64_t unchecked = run->judge.faults[FAULT_UNCHECKED].count;
    int64_t mistimed = run->judge.faults[FAULT_TIME].count;
    if (unchecked > 0)
        fail(outcome, "unchecked: %" PRId64 " IDs were not compared with the others, for %s",
             unchecked, unchecked > mistimed ? "lack of memory" : "their wrong time");
    int64_t stepped_ms = (stopwatch_to_wall_ns() - run->arena->to_wall_ns) / MILLISECOND;
    if (mistimed > 0 && stepped_ms != 0)
        fail(outcome,
             "the host's clock was stepped by %+" PRId64 " ms in the run; --tolerance can "
             "allow for that",
             stepped_ms);
    if (run->judge.ids == 0)
        fail(outcome, "no ID was minted");
}

static void judge_streams(stress_outcome *outcome)
{
    const stress_run *run = outcome->run;
    int examples = 0;
    for (size_t i = 0; i < run->judge.thread_count; i++) {
        const stream_falls *falls = &run->arena->threads[i].falls;
        outcome->faults[FAULT_ORDER].value += falls->count;
        if (falls->count > 0 && examples++ < EXAMPLES_MAX)
            fail(outcome,
                 "out of order: %s got %" PRId64 " from a stream that had returned %" PRId64
                 " before the call",
                 name_thread(run->settings, i, 0).text, falls->id, falls->earlier);
    }
}

static void judge_threads(stress_outcome *outcome)
{
    const stress_run *run = outcome->run;
    size_t slowest = 0;
    size_t slow_count = 0;
    int last_error = 0;
    int64_t end_ns = run->arena->end_ns;
    for (size_t i = 0; i < run->judge.thread_count; i++) {
        const shared_thread *thread = &run->arena->threads[i];
        outcome->errors += thread->errors;
        outcome->refusals += thread->refusals;
        outcome->missed_calls += thread->missed_calls;
        outcome->held_ns += thread->held_ns;
        last_error = thread->errors ? thread->last_error : last_error;
        end_ns = thread->finished_ns > end_ns ? thread->finished_ns : end_ns;
        if (run->settings->rate > 0)
            histogram_add(&outcome->latency, &thread->latency);
        slow_count += outcome_thread_rate(outcome, i) < run->settings->min_rate;
        if (outcome_thread_rate(outcome, i) < outcome_thread_rate(outcome, slowest))
            slowest = i;
    }
    outcome->duration_ns = end_ns - run->arena->start_ns;
    outcome->rate = per_second(run->judge.ids, outcome->duration_ns);
    outcome->min_thread_rate = outcome_thread_rate(outcome, slowest);

    if (outcome->errors > 0)
        fail(outcome, "errors: %" PRId64 " calls failed, one of them with: %s", outcome->errors,
             sleet_strerror(last_error));
    if (slow_count > 0)
        fail(outcome,
             "too slow: %zu of %zu threads stayed under %" PRId64 " IDs/s; %s had %" PRId64,
             slow_count, run->judge.thread_count, run->settings->min_rate,
             name_thread(run->settings, slowest, 0).text, outcome->min_thread_rate);
}

static const char *blame(const stress_outcome *outcome)
{
    const stress_settings *settings = outcome->run->settings;
    if (settings->control_ns == 0)
        return "";
    return outcome->control_p99_ns > settings->max_p99_ns
               ? ". A control that mints nothing was late too, so the host's own jitter is above "
                 "the limit: run sleet doctor, and isolate the CPUs"
               : ". A control that mints nothing met the limit just before the run";
}

/* A call that was never made is later than any limit. */
static void judge_latency(stress_outcome *outcome)
{
    const stress_run *run = outcome->run;
    size_t worst = 0;
    size_t late_count = 0;
    for (size_t i = 0; i < run->judge.thread_count; i++) {
        const shared_thread *thread = &run->arena->threads[i];
        int64_t p99_ns = histogram_percentile(&thread->latency, HISTOGRAM_P99);
        late_count += p99_ns > run->settings->max_p99_ns ||
                      99 * thread->missed_calls > histogram_count(&thread->latency);
        if (p99_ns > outcome->max_thread_p99_ns) {
            outcome->max_thread_p99_ns = p99_ns;
            worst = i;
        }
        if (thread->control_p99_ns > outcome->control_p99_ns)
            outcome->control_p99_ns = thread->control_p99_ns;
    }
    if (late_count > 0)
        fail(outcome,
             "too late: %zu of %zu threads had a p99 above %" PRId64 " ns%s; %s had %" PRId64
             " ns%s",
             late_count, run->judge.thread_count, run->settings->max_p99_ns,
             outcome->missed_calls ? ", or missed over 1% of their calls" : "",
             name_thread(run->settings, worst, 0).text, outcome->max_thread_p99_ns, blame(outcome));
}

static void count_sharing(stress_outcome *outcome)
{
    const stress_run *run = outcome->run;
    int64_t pause_ms = 0;
    for (size_t i = 0; i < run->judge.thread_count; i++)
        if (run->judge.threads[i].longest_wait_ms > pause_ms)
            pause_ms = run->judge.threads[i].longest_wait_ms;
    const figure figures[SHARE_FIGURES] = {
        {"keeper_kills", "kills of the keeper", run->chaos.counts.keeper_kills},
        {"keeper_stops", "stops of the keeper", run->chaos.counts.keeper_stops},
        {"keeper_takeovers", "changes of keeper", run->arena->keeper_takeovers},
        {"struck_flat_out", "struck while flat out", run->chaos.counts.sprints},
        {"machine_ids", "machine IDs used", (int64_t)run->chaos.used_node_count},
        {"pause_ms", "longest pause, in ms", pause_ms},
    };
    memcpy(outcome->share, figures, sizeof figures);
}

static void judge_processes(stress_outcome *outcome)
{
    const stress_run *run = outcome->run;
    int64_t refused_opens = 0;
    int64_t steps_seen = run->arena->shared_steps_seen;
    int64_t fork_faults = 0;
    for (int64_t i = 0; i < run->settings->processes; i++) {
        const shared_seat *seat = &run->arena->seats[i];
        outcome->migrations += seat->migrations;
        refused_opens += seat->refused_opens;
        steps_seen += seat->steps_seen;
        fork_faults += seat->fork_faults;
    }
    const chaos_counts *counts = &run->chaos.counts;
    const figure figures[CHAOS_FIGURES] = {
        {"lives", "lives", run->crew.lives},
        {"kills", "kills", counts->kills},
        {"cycles", "kills while minting", counts->cycles},
        {"restarts", "clean restarts", counts->restarts},
        {"stops", "stops", counts->stops},
        {"forks", "forks", run->crew.forks},
        {"steps_back", "clock steps back", counts->steps_back},
        {"steps_forward", "clock steps forward", counts->steps_forward},
        {"steps_seen", "steps the library saw", steps_seen},
        {"takeovers", "machine ID takeovers", counts->takeovers},
        {"refused_opens", "refused opens", refused_opens},
    };
    memcpy(outcome->chaos, figures, sizeof figures);

    if (fork_faults > 0)
        fail(outcome, "fork: %" PRId64 " children did not get %s from their parent's generator",
             fork_faults,
             run->settings->shares ? "an ID above the forking thread's last, and of their own,"
                                   : "SLEET_EFORKED");
    if (run->crew.failure.code)
        fail(outcome, "%s", run->crew.failure.message);
}

void outcome_of(const stress_run *run, stress_outcome *outcome)
{
    outcome->run = run;
    outcome->timer_cost_ns = stopwatch_cost_ns();
    judge_processes(outcome);
    judge_ids(outcome);
    judge_streams(outcome);
    judge_threads(outcome);
    if (run->settings->max_p99_ns > 0)
        judge_latency(outcome);
    count_sharing(outcome);
}
