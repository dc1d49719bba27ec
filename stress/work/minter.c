#include "work.h"

#include <string.h>
#include <sys/prctl.h>

#include "common/random.h"
#include "common/stopwatch.h"

enum { IDS_PER_READING = 128 };

/* A sleep ends late by tens of microseconds, so a thread with a CPU to itself spins this long. */
#define SPIN_NS (500 * MICROSECOND)
#define LONGEST_SLEEP_NS (200 * MILLISECOND)
#define CATCH_UP_NS SECOND

typedef struct {
    minter_task task;
    const stress_settings *settings;
    shared_thread *shared;
    trail_writer writer;
    int64_t owner;
    int64_t seen_ms;
    int64_t asked_ns;     /* the stopwatch's last reading before a call */
    sleet_stream *stream; /* NULL if this thread mints on lanes */
    _Atomic int64_t *stream_high;
} minter;

int64_t minter_owner(const stress_settings *settings, const shared_seat *seat, sleet *gen)
{
    sleet_description claim;
    sleet_describe(gen, &claim, sizeof claim);
    int64_t machine = seat->machine >= 0 ? seat->machine : settings->machine;
    return shape_node_from(&settings->shape,
                           settings->datacenter >= 0 ? settings->datacenter : claim.datacenter,
                           machine >= 0 ? machine : claim.machine);
}

static void begin_streak(minter *self, int64_t id)
{
    int64_t now_ns = stopwatch_ns();
    self->seen_ms = arena_unix_ms(self->task.arena, now_ns);

    /* `auto` may move after a lost claim. */
    int64_t node = shape_node(&self->settings->shape, id);
    if (node < self->owner || node >= self->owner + self->settings->description.machines)
        self->owner = minter_owner(self->settings, self->task.seat, self->task.gen);

    if (trail_begin(&self->writer, id, self->seen_ms, self->owner))
        return;
    do
        stopwatch_sleep(MILLISECOND);
    while (!trail_begin(&self->writer, id, self->seen_ms, self->owner));
    self->shared->held_ns += stopwatch_ns() - now_ns;
}

static call_kind choose_call(minter *self)
{
    call_kind kind = self->settings->call;
    return kind >= CALL_MIXED ? (call_kind)random_below(&self->task.random, CALL_MIXED) : kind;
}

static int64_t checked_count(const minter *self, int64_t count)
{
    return count == 0 || count > self->settings->batch ? SLEET_EINVAL : count;
}

static int64_t asked_unix_ns(const minter *self)
{
    return self->asked_ns + self->task.arena->to_wall_ns;
}

/* CALL_AFTER raises *earlier to an ID from the CPU's lane, which the stream must then exceed. */
static int64_t next_on_stream(const minter *self, call_kind kind, int64_t *earlier)
{
    sleet *gen = self->task.gen;
    int64_t other;
    switch (kind) {
    case CALL_TRY:
        return sleet_stream_try_next(gen, self->stream);
    case CALL_AT:
        return sleet_stream_next_at(gen, self->stream, asked_unix_ns(self));
    case CALL_AFTER:
        other = sleet_next(gen);
        *earlier = other > *earlier ? other : *earlier;
        return other < 0 ? other : sleet_stream_next_after(gen, self->stream, other);
    case CALL_LIBRARY:
        return (sleet_stream_next)(gen, self->stream);
    default:
        return sleet_stream_next(gen, self->stream);
    }
}

static inline int64_t next_on_lane(const minter *self, call_kind kind)
{
    sleet *gen = self->task.gen;
    switch (kind) {
    case CALL_TRY:
        return sleet_try_next(gen);
    case CALL_AT:
        return sleet_next_at(gen, asked_unix_ns(self));
    case CALL_AFTER:
        return sleet_next_after(gen, self->task.ids[0] > 0 ? self->task.ids[0] : 0);
    case CALL_LIBRARY:
        return (sleet_next)(gen);
    default:
        return sleet_next(gen);
    }
}

/* Returns how many IDs it left in task.ids, or an error. */
static inline int64_t call(minter *self, call_kind kind)
{
    sleet *gen = self->task.gen;
    int64_t *ids = self->task.ids;
    size_t batch = (size_t)self->settings->batch;
    int64_t earlier = self->stream ? *self->stream_high : 0, count = 1;
    if (kind != CALL_BATCH)
        ids[0] = self->stream ? next_on_stream(self, kind, &earlier) : next_on_lane(self, kind);
    else if (self->stream)
        count = checked_count(self, sleet_stream_next_batch(gen, self->stream, ids, batch));
    else
        count = checked_count(self, sleet_next_batch(gen, ids, batch));
    if (count < 0 || ids[0] < 0)
        return count < 0 ? count : ids[0];
    if (self->stream)
        stream_order_note(self->stream_high, earlier, ids[0], ids[count - 1], &self->shared->falls);
    return count;
}

static void note_error(minter *self, call_kind kind, int64_t code)
{
    /* A member that is stopped in the middle of a write holds up the mark. Waiting would do, but a
     * try at the fence is told of the registry. */
    bool is_held_up = code == SLEET_ELEASE && self->settings->chaos && self->settings->shares;
    if (kind == CALL_TRY && (code == SLEET_EAGAIN || is_held_up)) {
        self->shared->refusals++;
        return;
    }
    if (settings_excuse(self->settings, code)) {
        self->shared->refusals++;
    } else {
        self->shared->errors++;
        self->shared->last_error = (int)code;
    }
    stopwatch_sleep(MILLISECOND);
}

static inline void record(minter *self, call_kind kind, int64_t result)
{
    if (result < 0)
        note_error(self, kind, result);
    for (int64_t i = 0; i < result; i++) {
        int64_t id = self->task.ids[i];
        if (id < 0)
            note_error(self, kind, id);
        else if (!trail_lengthen(&self->writer, id))
            begin_streak(self, id);
    }
}

static bool is_over(const minter *self, int64_t at_ns)
{
    return at_ns >= self->task.arena->end_ns || self->task.seat->should_leave;
}

/* Mints as many IDs as one reading of the stopwatch can vouch for. They come close enough
 * together for the library to take runs, and the next burst, of any kind, meets what is left. */
static inline void mint_burst(minter *self, int64_t now_ns)
{
    int64_t asked_ms = arena_unix_ms(self->task.arena, now_ns);
    self->asked_ns = now_ns;
    trail_ask(&self->writer, asked_ms);
    call_kind kind = choose_call(self);
    int64_t minted = 0;
    int64_t result;
    do {
        result = call(self, kind);
        record(self, kind, result);
        minted += result;
    } while (result > 0 && minted < IDS_PER_READING && self->seen_ms <= asked_ms);
}

static void mint_flat_out(minter *self)
{
    for (int64_t now_ns; !is_over(self, now_ns = stopwatch_ns());)
        mint_burst(self, now_ns);
}

static void sprint_if_asked(minter *self)
{
    shared_seat *seat = self->task.seat;
    for (int64_t now_ns; seat->should_sprint && !is_over(self, now_ns = stopwatch_ns());) {
        seat->is_sprinting = true;
        mint_burst(self, now_ns);
    }
}

/* Returns the time, which is before `due_ns` only if the run ends before that. */
static int64_t wait_until(minter *self, int64_t due_ns)
{
    const stress_settings *settings = self->settings;
    bool shares_cpu = (int64_t)settings_all_threads(settings) > settings->cpu_count;
    int64_t now_ns;
    while ((now_ns = stopwatch_ns()) < due_ns && !is_over(self, now_ns)) {
        int64_t idle_ns = due_ns - now_ns - (shares_cpu ? 0 : SPIN_NS);
        int64_t left_ns = self->task.arena->end_ns - now_ns;
        idle_ns = left_ns < idle_ns ? left_ns : idle_ns;
        if (idle_ns > 0 && !self->task.seat->should_sprint)
            arena_await_order(self->task.seat,
                              idle_ns < LONGEST_SLEEP_NS ? idle_ns : LONGEST_SLEEP_NS);
        else
            sprint_if_asked(self);
    }
    return now_ns;
}

static int64_t due_after(const minter *self, int64_t start_ns, int64_t minted)
{
    int64_t rate = self->settings->rate;
    return start_ns + minted / rate * SECOND + minted % rate * SECOND / rate;
}

static void note_missed_calls(minter *self, int64_t due_ns)
{
    const stress_settings *settings = self->settings;
    double ids = (double)(self->task.arena->end_ns - due_ns) * (double)settings->rate / 1e9;
    self->shared->missed_calls +=
        1 + (int64_t)(settings->call == CALL_BATCH ? ids / (double)settings->batch : ids);
}

/* Threads take turns within the interval, as independent callers would on average. */
static int64_t turn_ns(const minter *self)
{
    return SECOND / self->settings->rate * (int64_t)self->task.index /
           (int64_t)settings_all_threads(self->settings);
}

/* Keeps the schedule but makes no call, which shows how late the host alone makes this thread. */
static void run_control(minter *self, int64_t end_ns)
{
    histogram lateness = {0};
    int64_t start_ns = end_ns - self->settings->control_ns + turn_ns(self);
    int64_t per_call = self->settings->call == CALL_BATCH ? self->settings->batch : 1;
    for (int64_t count = 0;; count += per_call) {
        int64_t due_ns = due_after(self, start_ns, count);
        if (due_ns >= end_ns - SPIN_NS || is_over(self, wait_until(self, due_ns)))
            break;
        int64_t now_ns = stopwatch_ns();
        histogram_record(&lateness, now_ns - due_ns);
        if (now_ns >= end_ns - SPIN_NS)
            break;
    }
    self->shared->control_p99_ns = histogram_percentile(&lateness, HISTOGRAM_P99);
}

/* Latency runs from when a call was due, not from when it was made. So a stall counts against every
 * call that it delays, and calls that are overdue at the end are still made, for a while. */
static void mint_on_schedule(minter *self, int64_t start_ns)
{
    start_ns += turn_ns(self);
    int64_t give_up_ns = INT64_MAX;
    for (int64_t minted = 0;;) {
        int64_t due_ns = due_after(self, start_ns, minted);
        call_kind kind = choose_call(self);
        sprint_if_asked(self); /* a thread that is behind its schedule never waits */
        int64_t now_ns = self->asked_ns = wait_until(self, due_ns);
        if (is_over(self, due_ns))
            return;
        if (give_up_ns == INT64_MAX && is_over(self, now_ns))
            give_up_ns = now_ns + CATCH_UP_NS;
        if (now_ns > give_up_ns) {
            note_missed_calls(self, due_ns);
            return;
        }

        int64_t result = call(self, kind);
        if (result > 0) {
            histogram_record(&self->shared->latency, stopwatch_ns() - due_ns);
            minted += result;
        }
        trail_ask(&self->writer, arena_unix_ms(self->task.arena, now_ns));
        record(self, kind, result);
    }
}

/* A thread stays on one stream, so its own IDs rise too. There are few enough keys that each has
 * two threads or more, from different processes if they share. Mixed calls give the streams every
 * second thread, so that lanes and streams contend for the spares. */
static void choose_stream(minter *self)
{
    const stress_settings *settings = self->settings;
    int64_t streams = settings->description.streams;
    size_t stride = settings->call == CALL_STREAM ? 1 : 2;
    size_t peers = settings->shares ? settings_all_threads(settings) : (size_t)settings->threads;
    size_t place = self->task.index % peers;
    if (settings->call < CALL_MIXED || (stride == 2 && (streams == 0 || place % 2 == 0)))
        return;
    size_t keys = peers / stride / 2 < (size_t)streams ? peers / stride / 2 : (size_t)streams;
    size_t key = keys > 0 ? place / stride % keys : 0;
    self->stream_high = &self->task.arena->threads[self->task.index - place + key].stream_high;
    int code = sleet_stream_find(self->task.gen, key, &self->stream);
    if (code < 0)
        note_error(self, CALL_NEXT, code);
}

/* Takes the page faults before the run, on the thread's own NUMA node. */
static void prepare(minter *self)
{
    const stress_settings *settings = self->settings;
    sleet_warm(self->task.gen);
    if (settings->rate > 0)
        prctl(PR_SET_TIMERSLACK, 1);
    if (settings->chaos)
        return;
    memset(self->shared->trail.ring, 0, self->shared->trail.capacity * sizeof(streak));
    if (settings->rate > 0)
        memset(&self->shared->latency, 0, sizeof self->shared->latency);
}

static int64_t wait_for_start(minter *self)
{
    self->task.seat->ready_threads++;
    if (self->settings->chaos)
        return stopwatch_ns();
    while (!self->task.arena->start_ns && !is_over(self, stopwatch_ns()))
        stopwatch_sleep(MILLISECOND);
    if (self->task.arena->start_ns && self->settings->control_ns > 0)
        run_control(self, self->task.arena->start_ns);
    wait_until(self, self->task.arena->start_ns);
    return self->task.arena->start_ns;
}

void minter_run(const minter_task *task, int cpu)
{
    minter self = {.task = *task};
    self.settings = self.task.arena->settings;
    self.shared = &self.task.arena->threads[self.task.index];
    self.writer = trail_writer_for(&self.shared->trail, &self.settings->shape);
    self.shared->cpu = cpu;
    self.owner = self.task.seat->node;
    prepare(&self);
    choose_stream(&self);

    int64_t start_ns = wait_for_start(&self);
    if (start_ns && self.settings->rate > 0)
        mint_on_schedule(&self, start_ns);
    else if (start_ns)
        mint_flat_out(&self);
    self.shared->finished_ns = stopwatch_ns();
    self.shared->trail.ended = true;
}
