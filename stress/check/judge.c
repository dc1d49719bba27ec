#include "check.h"

#include <stdlib.h>

bool judge_init(judge *self, judge_rules rules, size_t thread_count)
{
    *self = (judge){
        .rules = rules,
        .threads = calloc(thread_count, sizeof *self->threads),
        .thread_count = thread_count,
    };
    return self->threads;
}

void judge_free(judge *self)
{
    ledger_free(&self->book);
    free(self->threads);
}

static void note(judge *self, fault_kind kind, int64_t count, fault_example example)
{
    fault_tally *tally = &self->faults[kind];
    tally->count += count;
    if (tally->example_count < EXAMPLES_MAX)
        tally->examples[tally->example_count++] = example;
}

static void note_duplicate(const ledger_entry *repeat, const ledger_entry *original, int64_t count,
                           void *context)
{
    judge *self = context;
    int64_t id = shape_id(&self->rules.shape, repeat->first);
    note(self, FAULT_DUPLICATE, count,
         (fault_example){id, repeat->thread, repeat->life, 0, original->thread, original->life});
}

/* How far the streak's tick lies after its call, or before it if negative. */
static int64_t time_error_ms(const id_shape *shape, const streak *seen)
{
    int64_t start_ms = shape_unix_ms(shape, seen->first);
    if (start_ms > seen->seen_ms)
        return start_ms - seen->seen_ms;
    int64_t end_ms = start_ms + shape->tick_ms - 1;
    return end_ms < seen->asked_ms ? end_ms - seen->asked_ms : 0;
}

static void check(judge *self, size_t index, const streak *seen)
{
    const id_shape *shape = &self->rules.shape;
    judged_thread *thread = &self->threads[index];
    int64_t count = ((seen->last - seen->first) >> shape->shift[SLEET_FIELD_SEQUENCE]) + 1;
    fault_example example = {.id = seen->first, .thread = (uint32_t)index, .life = thread->life};
    self->ids += count;
    thread->ids += count;
    if (seen->seen_ms - seen->asked_ms > thread->longest_wait_ms)
        thread->longest_wait_ms = seen->seen_ms - seen->asked_ms;

    example.detail = thread->previous_id;
    if (seen->first <= thread->previous_id)
        note(self, FAULT_ORDER, 1, example);
    thread->previous_id = seen->last;

    example.detail = seen->owner;
    int64_t node = shape_node(shape, seen->first);
    if (node < seen->owner || node >= seen->owner + self->rules.machines)
        note(self, FAULT_MACHINE, count, example);

    example.detail = time_error_ms(shape, seen);
    int64_t distance_ms = llabs(example.detail);
    if (distance_ms > self->time_error_ms)
        self->time_error_ms = distance_ms;
    bool on_time = distance_ms <= self->rules.tolerance_ms;
    if (!on_time)
        note(self, FAULT_TIME, count, example);

    /* IDs from the future would stay in the ledger until their time came. */
    int64_t key = shape_key(shape, seen->first);
    ledger_entry entry = {key, key + (count - 1), example.thread, example.life};
    if (!on_time || !ledger_add(&self->book, entry))
        note(self, FAULT_UNCHECKED, count, example);

    if (self->witness)
        self->witness(seen, self->witness_context);
}

/* Returns how many streaks it took. */
static uint64_t read_trail(judge *self, size_t index, bool whatever_the_backlog)
{
    judged_thread *thread = &self->threads[index];
    trail *source = thread->trail;
    /* In this order: after the end, no streak is begun. */
    bool ended = atomic_load(&source->ended);
    uint64_t begun = atomic_load(&source->begun);
    uint64_t start = atomic_load(&source->taken);

    uint64_t next = start;
    for (; next < begun; next++) {
        const streak *seen = &source->ring[next & (source->capacity - 1)];
        thread->horizon_ms = seen->asked_ms;
        if (next + 1 == begun && !ended)
            break;
        /* What lies on the horizon is always taken, or the horizon could never move. */
        if (self->book.count >= self->rules.backlog && seen->asked_ms > self->horizon_ms &&
            !whatever_the_backlog)
            break;
        check(self, index, seen);
    }
    atomic_store(&source->taken, next);
    if (ended && next == begun)
        thread->trail = NULL;
    return next - start;
}

void judge_admit(judge *self, size_t thread, trail *source, uint32_t life, int64_t now_ms)
{
    source->begun = 0;
    source->taken = 0;
    source->ended = false;
    judged_thread *judged = &self->threads[thread];
    judged->trail = source;
    judged->life = life;
    judged->horizon_ms = now_ms;
    judged->previous_id = -1;
}

void judge_dismiss(judge *self, size_t thread)
{
    if (!self->threads[thread].trail)
        return;
    self->threads[thread].trail->ended = true;
    read_trail(self, thread, true);
}

bool judge_work(judge *self, int64_t now_ms)
{
    int64_t horizon_ms = now_ms;
    bool has_taken = false;
    bool is_filling = false;
    for (size_t i = 0; i < self->thread_count; i++) {
        judged_thread *thread = &self->threads[i];
        trail *source = thread->trail;
        if (!source)
            continue;
        is_filling |= source->begun - source->taken > source->capacity / 4;
        has_taken |= read_trail(self, i, false) > 0;
        if (thread->trail && thread->horizon_ms < horizon_ms)
            horizon_ms = thread->horizon_ms;
    }
    self->horizon_ms = horizon_ms;

    /* Settling walks the whole ledger, so it waits until a good part of it is due. */
    int64_t due_ms = horizon_ms - self->rules.tolerance_ms;
    if (due_ms > self->settled_ms + self->rules.tolerance_ms / 2) {
        self->settled_ms = due_ms;
        ledger_settle(&self->book, shape_key_at(&self->rules.shape, due_ms), note_duplicate, self);
    }
    return is_filling && has_taken;
}

void judge_finish(judge *self)
{
    ledger_settle(&self->book, INT64_MAX, note_duplicate, self);
}
