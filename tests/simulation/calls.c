#include "calls.h"

#include <inttypes.h>

#include "chance.h"
#include "clocks.h"
#include "faults.h"
#include "journal.h"
#include "ledger.h"
#include "punctuality.h"

enum { BATCH_MAX = 300, POINTS_MAX = 200000 };

static const char *const names[] = {"next", "try_next", "next_after", "next_batch", "next_at"};

int64_t calls_draw_foreign_id(int64_t wall_ns)
{
    int shift = scenario.shift[SLEET_FIELD_TIME];
    int64_t tick = (wall_ns / SLEET_MS_NS - scenario.epoch_ms) / scenario.tick_ms;
    tick = sleet_min(tick, (INT64_C(1) << scenario.bits[SLEET_FIELD_TIME]) - 1);
    return tick << shift | chance_between(0, (INT64_C(1) << shift) - 1);
}

static int64_t draw_id_to_exceed(const life *current)
{
    if (scenario.phase != PHASE_FAULTS || chance_one_in(2))
        return current->lineage->highest_id;
    int64_t ticks_ahead = chance_one_in(10) ? chance_spread(1, 100) : chance_between(-1, 0);
    return calls_draw_foreign_id(clocks_wall_ns() + ticks_ahead * scenario.tick_ms * SLEET_MS_NS);
}

/* Mostly of a backlog, or just now. */
static int64_t draw_time_ns(void)
{
    if (scenario.phase != PHASE_FAULTS)
        return clocks_wall_ns();
    int64_t ns = chance_spread(1, 2 * scenario.window_ns);
    return clocks_wall_ns() + (chance_one_in(10) ? ns : -ns);
}

/* A takeover fits into a window, but a series of them need not. And a program with keeper=manual
 * stops maintaining once it means to close. */
static bool may_lack_keeper(const call *made)
{
    const life *own = this_task->process->life;
    return (own->manual && own->closing) ||
           (own->shares && faults_crashed_twice_since(made->start_ns - 2 * scenario.window_ns));
}

/* Each code needs its cause. */
static void check_refusal(const call *made, int64_t code)
{
    bool may_stall = scenario.max_skew_ns && clocks_last_step_ns() >= 0;
    if (code == SLEET_EAGAIN)
        REACHED(CALL_AGAIN);
    else if (code == SLEET_ECLOCK && (made->kind != CALL_TRY_NEXT || may_stall))
        REACHED(CALL_CLOCK);
    else if (code == SLEET_ELEASE &&
             (scenario.faults & FAULTS_THAT_CLOSE_THE_FENCE || may_stall || may_lack_keeper(made)))
        REACHED(CALL_LEASE);
    else if (code == SLEET_EEXHAUSTED && scenario.runs_out)
        REACHED(CALL_EXHAUSTED);
    else
        FAIL("sleet_%s without cause: %s", names[made->kind], sleet_strerror((int)code));
}

/* Whatever the faults, a pinned thread that is not ahead of its lane is turned away only at the end
 * of a block. With one machine ID, the sequence shows that. */
static void check_share(const call *made)
{
    const sleet_description *description = &this_task->process->life->description;
    if (made->kind != CALL_TRY_NEXT || !made->word_at_loan || !this_task->pinned ||
        description->machines > 1)
        return;
    REACHED(BLOCK_USED_UP);
    int64_t sequence = scenario_field(made->word_at_loan, SLEET_FIELD_SEQUENCE);
    REQUIRE((sequence + 1) % description->block == 0,
            "share: a pinned thread is refused, though its lane is at %" PRId64,
            made->word_at_loan);
}

static void count_branches(const call *made, int64_t id)
{
    if (!scenario_has_lane(this_task->cpu))
        REACHED(GUEST);
    if (made->kind == CALL_NEXT_BATCH)
        return;
    if (!made->latch_word)
        journal->counts[made->read_scale ? EVENT_SCALED : EVENT_QUICK]++;
    if (made->borrowed_tick && made->borrowed_tick < scenario_field(id, SLEET_FIELD_TIME))
        REACHED(SPARE_DROPPED);
}

/* Returns how many IDs it wrote, or the code. */
static int64_t invoke(sleet *gen, call_kind kind, int64_t after, int64_t at_ns, int64_t *ids)
{
    if (kind != CALL_NEXT_BATCH) {
        *ids = kind == CALL_NEXT       ? sleet_next(gen)
               : kind == CALL_TRY_NEXT ? sleet_try_next(gen)
               : kind == CALL_NEXT_AT  ? sleet_next_at(gen, at_ns)
                                       : sleet_next_after(gen, after);
        return *ids < 0 ? *ids : 1;
    }
    int64_t block = this_task->process->life->description.block;
    int64_t wanted = chance_spread(1, sleet_min(3 * block, BATCH_MAX));
    ids[wanted] = -1;
    int64_t count = sleet_next_batch(gen, ids, (size_t)wanted);
    REQUIRE(count != 0 && count <= wanted && ids[wanted] == -1,
            "a batch of %" PRId64 " gave %" PRId64 ", or wrote past its end", wanted, count);
    if (count > 0 && count < wanted)
        REACHED(SHORT_BATCH);
    return count;
}

static void require_above(int64_t id, int64_t bound, const char *rule)
{
    REQUIRE(id > bound, "%s: %" PRId64 " is not above %" PRId64, rule, id, bound);
}

int64_t calls_make(call_kind kind)
{
    task *self = this_task;
    life *current = self->process->life;
    int64_t after = kind == CALL_NEXT_AFTER ? draw_id_to_exceed(current) : 0;
    int64_t at_ns = kind == CALL_NEXT_AT ? draw_time_ns() : 0;
    int64_t highest_before = current->lineage->highest_id;
    call made = {.kind = kind, .interrupted = self->call, .start_ns = tasks_now_ns};
    int64_t ids[BATCH_MAX + 1];

    self->call = &made;
    int64_t count = invoke(current->gen, kind, after, at_ns, ids);
    self->call = made.interrupted;

    journal_digest(count);
    if (count < 0) {
        TRACE("sleet_%s on CPU %u: %s", names[kind], self->cpu, sleet_strerror((int)count));
        check_refusal(&made, count);
        check_share(&made);
        return count;
    }
    int64_t last = ids[count - 1];
    TRACE("sleet_%s on CPU %u: %" PRId64 " to %" PRId64, names[kind], self->cpu, ids[0], last);
    for (int64_t i = 0; i < count; i++) {
        ledger_enter(current, ids[i]);
        require_above(ids[i], i ? ids[i - 1] : current->after, i ? "batch order" : "option after");
    }
    /* A later tick than that may belong to a later claim, of another machine ID. */
    REQUIRE(!made.latch_word || scenario_field(last, SLEET_FIELD_TIME) <= made.mark,
            "fence: %" PRId64 " is past the mark of the snapshot that its call read", last);
    require_above(ids[0], after, "sleet_next_after");
    if (strcmp(current->description.order, "strict") == 0)
        require_above(ids[0], highest_before, "strict order");
    if (!made.interrupted) { /* a signal handler's order is not promised */
        require_above(ids[0], self->warm_for == current ? self->last_id : 0, "thread order");
        self->warm_for = current;
        self->last_id = last;
    }
    current->lineage->highest_id = sleet_max(current->lineage->highest_id, last);
    if (kind == CALL_NEXT_AT && !scenario.runs_out)
        require_above((scenario_tick_start_ms(last) + scenario.tick_ms) * SLEET_MS_NS, at_ns,
                      "sleet_next_at");
    /* A thread may finish its tick whatever the clock does, and sleet_next_at need read none. */
    if (kind != CALL_NEXT_AT || made.latch_word)
        punctuality_check(highest_before, kind == CALL_NEXT_AT ? 0 : ids[0], last, made.start_ns);
    count_branches(&made, last);
    return last;
}

int64_t calls_make_any(void)
{
    return calls_make((call_kind)CHANCE_PICK(CALL_NEXT, CALL_NEXT, CALL_NEXT, CALL_TRY_NEXT,
                                             CALL_TRY_NEXT, CALL_NEXT_AFTER, CALL_NEXT_BATCH,
                                             CALL_NEXT_AT));
}

void calls_handle_signal(void)
{
    if (this_task->call->interrupted || this_task->warm_for != this_task->process->life)
        return;
    if (calls_make_any() > 0)
        REACHED(SIGNAL);
}

void calls_count_point(void)
{
    call *made = this_task->call;
    if (made)
        REQUIRE(++made->points < POINTS_MAX, "sleet_%s spins", names[made->kind]);
}

void calls_count_load(const uint64_t *word)
{
    call *made = this_task->call;
    if (!made || !scenario_has_lane(this_task->cpu))
        return;
    const sleet_minter *minter = &this_task->process->life->gen->minter;
    const sleet_lane_state *lane = sleet_lane_of(&minter->lanes, this_task->cpu);
    made->read_scale |= word == &lane->scale.limit;
    if (word == &minter->lanes.shared->spares && minter->lanes.commit != SLEET_BY_SHARED_WORD)
        made->word_at_loan =
            sleet_thread_cache_find(minter)->last <= (uint64_t)made->lane_word && !made->interrupted
                ? made->lane_word
                : 0;
    if (word != &lane->word)
        return;
    made->lane_word = (int64_t)*word;
    if (made->latch_word && scenario_field(made->lane_word, SLEET_FIELD_TIME) > made->mark)
        REACHED(FENCE_STALE);
}

void calls_count_wait(int64_t ns)
{
    call *made = this_task->call;
    if (!made)
        return;
    REQUIRE(made->kind != CALL_TRY_NEXT, "sleet_try_next waits");
    made->points = 0;
    made->waited_ns += ns;
    REQUIRE(made->waited_ns <= this_task->process->life->timeout_ns,
            "sleet_%s waits for longer than its timeout", names[made->kind]);
}
