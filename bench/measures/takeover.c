/* What a member's calls suffer when the keeper, another process, is killed or stopped. */
#include "measures.h"

#include "harness/process.h"
#include "harness/team.h"
#include "harness/timer.h"

#include <signal.h>

enum { PAUSE_NS = 10000 };

typedef struct {
    pid_t keeper;
    int signal;
    int64_t failures;
    int64_t longest_call_ns; /* with the host's preemptions in it */
    int64_t longest_wait_ns; /* of the calls that sleet_try_next could not serve */
} ordeal;

static void keep_larger(int64_t *largest, int64_t value)
{
    *largest = value > *largest ? value : *largest;
}

/* It goes on until the mark that the keeper left has passed, however short --duration is. */
static int64_t mint_through(const bench_worker *worker)
{
    ordeal *seen = worker->context;
    sleet *library = worker->generator->library;
    sleet_description description;
    sleet_describe(library, &description, sizeof description);
    kill(seen->keeper, seen->signal);
    int64_t now_ns = bench_now_ns(), end_ns = worker->end_ns, calls = 0;
    keep_larger(&end_ns, now_ns + description.window_ns * 5 / 4);
    for (; now_ns < end_ns; calls++) {
        bool waited = sleet_try_next(library) < 0;
        seen->failures += waited && sleet_next(library) < 0;
        int64_t took_ns = bench_now_ns() - now_ns;
        keep_larger(&seen->longest_call_ns, took_ns);
        keep_larger(&seen->longest_wait_ns, waited ? took_ns : 0);
        for (int64_t due_ns = now_ns + PAUSE_NS; (now_ns = bench_now_ns()) < due_ns;)
            continue;
    }
    return calls;
}

static void mint_beside(bench_run *run, const bench_generator *member, ordeal *seen)
{
    sleet_statistics before, after;
    sleet_stats(member->library, &before, sizeof before);
    bench_outcome outcome;
    if (before.keeper_pid != seen->keeper) {
        bench_fail(run, "the first member is not the keeper");
        return;
    }
    if (!bench_team_run(run, member, 1, mint_through, seen, &outcome))
        return;
    sleet_stats(member->library, &after, sizeof after);
    bench_count(run, "calls", (double)outcome.ids);
    bench_count(run, "failures", (double)seen->failures);
    bench_count(run, "longest_call", (double)seen->longest_call_ns);
    bench_count(run, "longest_wait", (double)seen->longest_wait_ns);
    bench_count(run, "takeovers", (double)(after.takeovers - before.takeovers));
}

static void measure(bench_run *run, const void *signal)
{
    const bench_subject *subject = bench_subject_named("sleet_shared");
    ordeal seen = {.signal = *(const int *)signal};
    bench_options options;
    if (!bench_spell_options(&options, run, subject, BENCH_STANDARD, "") ||
        !(seen.keeper = bench_start_holder(run, &options)))
        return;
    bench_generator member;
    if (bench_generator_open(&member, run, subject, BENCH_STANDARD, "")) {
        mint_beside(run, &member, &seen);
        bench_generator_close(&member);
    }
    bench_kill(seen.keeper);
}

void bench_add_takeover(void)
{
    static const int none = 0, killing = SIGKILL, stopping = SIGSTOP;
    bench_register("keeper_well/sleet_shared/threads:1", BENCH_ONCE, measure, &none);
    bench_register("keeper_killed/sleet_shared/threads:1", BENCH_ONCE, measure, &killing);
    bench_register("keeper_stopped/sleet_shared/threads:1", BENCH_ONCE, measure, &stopping);
}
