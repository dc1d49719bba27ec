#include "calls.h"

#include <inttypes.h>

#include "chance.h"
#include "clocks.h"
#include "hindrances.h"
#include "journal.h"
#include "ledger.h"

enum { BATCH_MAX = 300, POINTS_MAX = 200000 };

static const struct {
    const char *name;
    bool never_waits, is_batch, takes_time;
} kinds[CALL_KINDS] = {
    [CALL_NEXT] = {.name = "next"},
    [CALL_TRY_NEXT] = {"try_next", .never_waits = true},
    [CALL_NEXT_AFTER] = {.name = "next_after"},
    [CALL_NEXT_BATCH] = {"next_batch", .is_batch = true},
    [CALL_NEXT_AT] = {"next_at", .takes_time = true},
    [CALL_TRY_NEXT_BATCH] = {"try_next_batch", .never_waits = true, .is_batch = true},
    [CALL_TRY_NEXT_AT] = {"try_next_at", .never_waits = true, .takes_time = true},
    [CALL_STREAM_NEXT] = {.name = "stream_next"},
    [CALL_STREAM_TRY_NEXT] = {"stream_try_next", .never_waits = true},
    [CALL_STREAM_NEXT_BATCH] = {"stream_next_batch", .is_batch = true},
    [CALL_STREAM_TRY_NEXT_BATCH] = {"stream_try_next_batch", .never_waits = true, .is_batch = true},
    [CALL_STREAM_NEXT_AT] = {"stream_next_at", .takes_time = true},
    [CALL_STREAM_NEXT_AFTER] = {.name = "stream_next_after"},
};

/* Each is for the kinds of call that take it. */
typedef struct {
    int64_t after;
    int64_t at_ns;
    sleet_stream *stream;
    size_t count;
} arguments;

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

/* A call that was itself held up may have read the mark long before the clock. */
static bool may_meet_fence(const call *made)
{
    return made->start_ns <= hindrances_deadline_ns(this_task->process->life) ||
           made->start_ns <= this_task->stall_end_ns;
}

static void fail_refusal(const call *made, int64_t code)
{
    sleet_statistics statistics = {0};
    scenario.phase = PHASE_EXAMINATION; /* no fault may cut the report short */
    sleet_stats(this_task->process->life->gen, &statistics, sizeof statistics);
    FAIL("refusal: sleet_%s gives %" PRId64
         " without a recent cause in process %d; its last error: %s",
         kinds[made->kind].name, code, process_number(this_task->process), statistics.last_error);
}

/* Each code needs its cause. */
static void check_refusal(const call *made, int64_t code)
{
    bool may_stall = scenario.max_skew_ns && clocks_last_step_ns() >= 0;
    if (code == SLEET_ECLOSED && this_task->process->life->shuts_down)
        REACHED(CALL_CLOSED);
    else if (code == SLEET_EAGAIN)
        REACHED(CALL_AGAIN);
    else if (code == SLEET_ECLOCK &&
             (!kinds[made->kind].never_waits || kinds[made->kind].takes_time || may_stall))
        REACHED(CALL_CLOCK);
    else if (code == SLEET_ELEASE && may_meet_fence(made))
        REACHED(CALL_LEASE);
    else if (code == SLEET_EEXHAUSTED && scenario.runs_out)
        REACHED(CALL_EXHAUSTED);
    else
        fail_refusal(made, code);
}

/* Whatever the faults, a pinned thread that is not ahead of its lane is turned away only at the end
 * of a block. With one machine ID, the sequence shows that. */
static void check_share(const call *made)
{
    const sleet_description *description = &this_task->process->life->description;
    if (made->kind != CALL_TRY_NEXT || !made->word_at_loan || !this_task->pinned ||
        this_task->process->life->shuts_down || description->machines > 1)
        return;
    REACHED(BLOCK_USED_UP);
    int64_t sequence = scenario_field(made->word_at_loan, SLEET_FIELD_SEQUENCE);
    REQUIRE((sequence + 1) % description->block == 0,
            "share: a pinned thread is refused, though its lane is at %" PRId64,
            made->word_at_loan);
}

static void count_branches(const call *made, int64_t id)
{
    if (this_task->process->life->shuts_down)
        REACHED(ID_IN_SHUTDOWN);
    if (made->kind >= CALL_STREAM_NEXT) {
        journal->counts[made->latch_word ? EVENT_STREAM_SLOW : EVENT_STREAM_QUICK]++;
        return;
    }
    if (!scenario_has_lane(this_task->cpu))
        REACHED(GUEST);
    if (kinds[made->kind].is_batch)
        return;
    if (!made->latch_word && made->read_scale)
        REACHED(SCALED);
    if (made->borrowed_tick && made->borrowed_tick < scenario_field(id, SLEET_FIELD_TIME))
        REACHED(SPARE_DROPPED);
}

/* Mostly the macro, and else the function. */
#define EITHER(name, ...) (chance_one_in(4) ? (name)(__VA_ARGS__) : name(__VA_ARGS__))

/* An ID, the count of a batch, or the code. */
static int64_t invoke(sleet *gen, call_kind kind, const arguments *given, int64_t *ids)
{
    switch (kind) {
    case CALL_NEXT:
        return EITHER(sleet_next, gen);
    case CALL_TRY_NEXT:
        return EITHER(sleet_try_next, gen);
    case CALL_NEXT_AFTER:
        return sleet_next_after(gen, given->after);
    case CALL_NEXT_BATCH:
        return sleet_next_batch(gen, ids, given->count);
    case CALL_NEXT_AT:
        return EITHER(sleet_next_at, gen, given->at_ns);
    case CALL_TRY_NEXT_BATCH:
        return sleet_try_next_batch(gen, ids, given->count);
    case CALL_TRY_NEXT_AT:
        return EITHER(sleet_try_next_at, gen, given->at_ns);
    case CALL_STREAM_NEXT:
        return EITHER(sleet_stream_next, gen, given->stream);
    case CALL_STREAM_TRY_NEXT:
        return EITHER(sleet_stream_try_next, gen, given->stream);
    case CALL_STREAM_NEXT_BATCH:
        return sleet_stream_next_batch(gen, given->stream, ids, given->count);
    case CALL_STREAM_TRY_NEXT_BATCH:
        return sleet_stream_try_next_batch(gen, given->stream, ids, given->count);
    case CALL_STREAM_NEXT_AT:
        return EITHER(sleet_stream_next_at, gen, given->stream, given->at_ns);
    default:
        return sleet_stream_next_after(gen, given->stream, given->after);
    }
}

static void begin(call *made, call_kind kind)
{
    *made = (call){.kind = kind,
                   .after_shutdown = this_task->process->life->has_shut_down,
                   .interrupted = this_task->call,
                   .start_ns = tasks_now_ns};
    this_task->call = made;
}

/* Returns how many IDs it wrote, or the code. */
static int64_t mint(call *made, call_kind kind, const arguments *given, int64_t *ids)
{
    ids[0] = ids[given->count] = -1;
    begin(made, kind);
    int64_t result = invoke(this_task->process->life->gen, kind, given, ids);
    this_task->call = made->interrupted;
    REQUIRE(!made->after_shutdown || result == SLEET_ECLOSED,
            "shutdown: sleet_%s still gives %" PRId64, kinds[kind].name, result);
    if (!kinds[kind].is_batch) {
        *ids = result;
        return result < 0 ? result : 1;
    }
    REQUIRE(result != 0 && result <= (int64_t)given->count && ids[given->count] == -1,
            "a batch of %zu gave %" PRId64 ", or wrote past its end", given->count, result);
    if (result > 0 && result < (int64_t)given->count)
        REACHED(SHORT_BATCH);
    return result;
}

static size_t stream_index(const life *own, uint64_t key)
{
    return key % (uint64_t)sleet_max(own->description.streams, 1);
}

/* A program keeps what it has found. Finding a stream may wait and fail as a call does. */
static int find_stream(life *own, uint64_t key, sleet_stream **stream)
{
    sleet_stream **known = &own->streams[stream_index(own, key)];
    if ((*stream = *known))
        return 0;
    call made;
    begin(&made, CALL_STREAM_NEXT);
    int status = sleet_stream_find(own->gen, key, stream);
    this_task->call = made.interrupted;
    if (status != 0) {
        check_refusal(&made, status);
        return status;
    }
    if (made.latch_word)
        REACHED(STREAM_RAISED);
    *known = *stream;
    return 0;
}

static void require_above(int64_t id, int64_t bound, const char *rule)
{
    REQUIRE(id > bound, "%s: %" PRId64 " is not above %" PRId64, rule, id, bound);
}

/* Streams stand apart from it, and a signal handler's order is not promised. */
static void check_thread_order(const call *made, int64_t first, int64_t last)
{
    task *self = this_task;
    if (made->interrupted || made->kind >= CALL_STREAM_NEXT)
        return;
    require_above(first, self->warm_for == self->process->life ? self->last_id : 0, "thread order");
    self->warm_for = self->process->life;
    self->last_id = last;
}

/* A thread leaves no more IDs of a tick unused than it has used. A handler's IDs may be of another
 * tick than the call's, and would upset the count. */
static void check_run(const call *made, int64_t last)
{
    task *self = this_task;
    const life *own = self->process->life;
    if (made->kind >= CALL_STREAM_NEXT || scenario.faults & FAULT_SIGNAL || own->shuts_down)
        return;
    int64_t tick = scenario_field(last, SLEET_FIELD_TIME);
    self->used_in_tick = tick == self->counted_tick ? self->used_in_tick + 1 : 1;
    self->counted_tick = tick;
    int64_t left =
        (int64_t)sleet_thread_cache_find(&own->gen->minter)->run & ((1 << SLEET_RUN_BITS) - 1);
    REQUIRE(left <= self->used_in_tick, "run: %" PRId64 " IDs are held after %" PRId64 " were used",
            left, self->used_in_tick);
}

static void check_time(const call *made, int64_t at_ns, int64_t earlier, int64_t first,
                       int64_t last)
{
    bool takes_time = kinds[made->kind].takes_time;
    if (takes_time && !scenario.runs_out)
        require_above((scenario_tick_start_ms(last) + scenario.tick_ms) * SLEET_MS_NS, at_ns,
                      "sleet_next_at");
    /* A thread may finish its tick whatever the clock does, and sleet_next_at need read none. */
    if (!takes_time || made->latch_word)
        punctuality_check(earlier, takes_time ? 0 : first, last, made->start_ns);
}

int64_t calls_make_on(call_kind kind, uint64_t key)
{
    life *current = this_task->process->life;
    arguments given = {.count = 1};
    if (kind == CALL_NEXT_AFTER || kind == CALL_STREAM_NEXT_AFTER)
        given.after = draw_id_to_exceed(current);
    if (kinds[kind].takes_time)
        given.at_ns = draw_time_ns();
    if (kinds[kind].is_batch)
        given.count =
            (size_t)chance_spread(1, sleet_min(3 * current->description.block, BATCH_MAX));
    int status = kind >= CALL_STREAM_NEXT ? find_stream(current, key, &given.stream) : 0;
    if (status != 0)
        return status;

    int64_t *stream_highest = &current->lineage->highest_of_stream[stream_index(current, key)];
    int64_t highest_before = current->lineage->highest_id, stream_before = *stream_highest;
    call made;
    int64_t ids[BATCH_MAX + 1], count = mint(&made, kind, &given, ids);
    journal_digest(count);
    if (count <= 0) {
        TRACE("sleet_%s on CPU %u: %s", kinds[kind].name, this_task->cpu,
              sleet_strerror((int)count));
        check_refusal(&made, count);
        check_share(&made);
        return count;
    }
    int64_t last = ids[count - 1];
    TRACE("sleet_%s on CPU %u: %" PRId64 " to %" PRId64, kinds[kind].name, this_task->cpu, ids[0],
          last);
    for (int64_t i = 0; i < count; i++) {
        ledger_enter(current, ids[i]);
        require_above(ids[i], i ? ids[i - 1] : current->after, i ? "batch order" : "option after");
    }
    /* A later tick than that may belong to a later claim, of another machine ID. */
    REQUIRE(!made.latch_word || scenario_field(last, SLEET_FIELD_TIME) <= made.mark,
            "fence: %" PRId64 " is past the mark of the snapshot that its call read", last);
    require_above(ids[0], given.after, "sleet_next_after");
    if (strcmp(current->description.order, "strict") == 0)
        require_above(ids[0], highest_before, "strict order");
    if (given.stream) {
        require_above(ids[0], stream_before, "stream order");
        *stream_highest = sleet_max(*stream_highest, last);
    }
    check_thread_order(&made, ids[0], last);
    check_run(&made, last);
    current->lineage->highest_id = sleet_max(current->lineage->highest_id, last);
    check_time(&made, given.at_ns, highest_before, ids[0], last);
    count_branches(&made, last);
    return last;
}

static uint64_t draw_key(void)
{
    return (uint64_t)chance_between(0, INT32_MAX);
}

int64_t calls_make(call_kind kind)
{
    return calls_make_on(kind, kind >= CALL_STREAM_NEXT ? draw_key() : 0);
}

static call_kind draw_kind(void)
{
    if (this_task->process->life->only_streams || chance_one_in(4))
        return (call_kind)CHANCE_PICK(CALL_STREAM_NEXT, CALL_STREAM_NEXT, CALL_STREAM_TRY_NEXT,
                                      CALL_STREAM_NEXT, CALL_STREAM_NEXT_AT, CALL_STREAM_NEXT_AFTER,
                                      CALL_STREAM_NEXT_BATCH, CALL_STREAM_TRY_NEXT_BATCH);
    if (chance_one_in(10))
        return (call_kind)CHANCE_PICK(CALL_TRY_NEXT_BATCH, CALL_TRY_NEXT_AT);
    return (call_kind)CHANCE_PICK(CALL_NEXT, CALL_NEXT, CALL_NEXT, CALL_TRY_NEXT, CALL_TRY_NEXT,
                                  CALL_NEXT_AFTER, CALL_NEXT_BATCH, CALL_NEXT_AT);
}

int64_t calls_make_any(void)
{
    return calls_make(draw_kind());
}

void calls_handle_signal(void)
{
    const life *own = this_task->process->life;
    call_kind kind = draw_kind();
    uint64_t key = draw_key();
    bool is_warm = kind >= CALL_STREAM_NEXT ? own->streams[stream_index(own, key)] != NULL
                                            : this_task->warm_for == own;
    if (!this_task->call->interrupted && is_warm && calls_make_on(kind, key) > 0)
        REACHED(SIGNAL);
}

void calls_count_point(void)
{
    call *made = this_task->call;
    REQUIRE(++made->points < POINTS_MAX, "sleet_%s spins", kinds[made->kind].name);
}

void calls_count_load(const uint64_t *word)
{
    call *made = this_task->call;
    if (!made || made->kind >= CALL_STREAM_NEXT || this_task->process->life->shuts_down ||
        !scenario_has_lane(this_task->cpu))
        return;
    const sleet_minter *minter = &this_task->process->life->gen->minter;
    const sleet_lane_state *lane = sleet_lane_of(&minter->lanes, this_task->cpu);
    made->read_scale |= word == &lane->line.limit;
    if (word == &minter->lanes.shared->spares && !minter->lanes.geometry.strict)
        made->word_at_loan =
            sleet_thread_cache_find(minter)->last <= (uint64_t)made->lane_word && !made->interrupted
                ? made->lane_word
                : 0;
    if (word != &lane->line.word)
        return;
    made->lane_word = (int64_t)*word;
    if (made->latch_word && scenario_field(made->lane_word, SLEET_FIELD_TIME) > made->mark)
        REACHED(FENCE_STALE);
}

void calls_count_wait(int64_t ns)
{
    call *made = this_task->call;
    REQUIRE(!kinds[made->kind].never_waits, "sleet_%s waits", kinds[made->kind].name);
    made->points = 0;
    made->waited_ns += ns;
    REQUIRE(made->waited_ns <= this_task->process->life->timeout_ns,
            "sleet_%s waits for longer than its timeout", kinds[made->kind].name);
}
