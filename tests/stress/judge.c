/* The judge, fed by simulated threads on a simulated clock. */
#include "check/check.h"

#include <stdlib.h>

#include "support/support.h"

enum { THREADS = 300, RING = 16, TOLERANCE_MS = 4, BACKLOG = 2000 };
#define START_MS INT64_C(1700000000000)

typedef struct {
    trail trails[THREADS];
    streak rings[THREADS][RING];
    trail_writer writers[THREADS];
    judge judge;
    sleet_layout *layout;
    int64_t now_ms;
} world;

static world *create_world(const char *options, size_t threads, int64_t machines)
{
    static world self;
    self = (world){.layout = sleet_layout_open(options, NULL), .now_ms = START_MS};
    assert_non_null(self.layout);
    judge_rules rules = {shape_of(self.layout), machines, TOLERANCE_MS, BACKLOG};
    assert_true(judge_init(&self.judge, rules, threads));
    for (size_t i = 0; i < threads; i++) {
        self.trails[i].ring = self.rings[i];
        self.trails[i].capacity = RING;
        judge_admit(&self.judge, i, &self.trails[i], 1, START_MS);
        self.writers[i] = trail_writer_for(&self.trails[i], &rules.shape);
        trail_ask(&self.writers[i], START_MS);
    }
    return &self;
}

/* The tallies stay readable. */
static void finish(world *self)
{
    for (size_t i = 0; i < self->judge.thread_count; i++)
        judge_dismiss(&self->judge, i);
    judge_finish(&self->judge);
    judge_free(&self->judge);
    sleet_layout_close(self->layout);
}

static int64_t id_of(const world *self, int64_t unix_ms, int64_t machine, int64_t sequence)
{
    int64_t id = sleet_compose(self->layout, &(sleet_parts){unix_ms, 0, machine, sequence}, NULL);
    assert_true(id >= 0);
    return id;
}

static bool record(world *self, size_t thread, int64_t id)
{
    trail_writer *writer = &self->writers[thread];
    return trail_lengthen(writer, id) || trail_begin(writer, id, self->now_ms, 0);
}

static int64_t count_repeats(int64_t *ids, size_t count)
{
    test_sort(ids, count);
    int64_t repeats = 0;
    for (size_t i = 1; i < count; i++)
        repeats += ids[i] == ids[i - 1];
    return repeats;
}

typedef struct {
    int64_t tick_ms, machine, sequence, end; /* the block that it is recording */
    int64_t wake_ms;
} simulated_thread;

/* A thread takes a random block with a time anywhere in the tolerance, and may then sleep on it. */
static void take_block(world *self, size_t index, simulated_thread *thread, uint64_t *random)
{
    trail_ask(&self->writers[index], self->now_ms);
    thread->tick_ms =
        self->now_ms - TOLERANCE_MS + (int64_t)(test_random(random) % (2 * TOLERANCE_MS + 1));
    thread->machine = (int64_t)(test_random(random) % 4);
    thread->sequence = (int64_t)(test_random(random) % 248);
    thread->end = thread->sequence + 1 + (int64_t)(test_random(random) % 8);
    if (test_random(random) % 5000 == 0)
        thread->wake_ms = self->now_ms + 300;
}

static void simulate(const char *options, size_t threads, uint64_t seed)
{
    enum { IDS = 200000 };
    static int64_t ids[IDS];
    simulated_thread states[THREADS] = {0};
    world *self = create_world(options, threads, 4);
    int64_t waits = 0;
    size_t fullest = 0;
    for (size_t count = 0, step = 0; count < IDS; step++) {
        assert_true(step < 100 * IDS); /* nobody waits for ever */
        if (step % 200 == 0)
            self->now_ms++;
        if (step % 50 == 0)
            judge_work(&self->judge, self->now_ms);
        fullest = self->judge.book.count > fullest ? self->judge.book.count : fullest;

        size_t index = test_random(&seed) % threads;
        simulated_thread *thread = &states[index];
        if (thread->sequence == thread->end)
            take_block(self, index, thread, &seed);
        if (self->now_ms < thread->wake_ms)
            continue;
        ids[count] = id_of(self, thread->tick_ms, thread->machine, thread->sequence);
        bool has_room = record(self, index, ids[count]);
        count += has_room;
        thread->sequence += has_room;
        waits += !has_room;
    }
    finish(self);

    int64_t repeats = count_repeats(ids, IDS);
    assert_true(repeats > 1000 && waits > 0);
    assert_int_equal(self->judge.ids, IDS);
    assert_int_equal(self->judge.faults[FAULT_DUPLICATE].count, repeats);
    assert_int_equal(self->judge.faults[FAULT_TIME].count, 0);
    assert_int_equal(self->judge.faults[FAULT_MACHINE].count, 0);
    assert_int_equal(self->judge.faults[FAULT_UNCHECKED].count, 0);
    assert_in_range(fullest, BACKLOG, 2 * BACKLOG);
}

TEST(duplicates_are_counted_exactly_in_bounded_memory)
{
    simulate("layout=twitter", 8, 1);
    simulate("layout=twitter", THREADS, 2);
    simulate("layout=sonyflake", 16, 3);
    simulate("layout=time:41,machine:2,sequence:20", 16, 4);
}

static int64_t faults_of_one_id(const char *options, int64_t late_ms, int64_t machine,
                                fault_kind kind)
{
    world *self = create_world(options, 1, 2);
    assert_true(record(self, 0, id_of(self, START_MS + late_ms, machine, 0)));
    finish(self);
    return self->judge.faults[kind].count;
}

TEST(time_and_machine_are_checked_to_their_edges)
{
    for (int sign = -1; sign <= 1; sign += 2) {
        assert_int_equal(faults_of_one_id("", sign * TOLERANCE_MS, 0, FAULT_TIME), 0);
        assert_int_equal(faults_of_one_id("", sign * (TOLERANCE_MS + 1), 0, FAULT_TIME), 1);
        assert_int_equal(faults_of_one_id("", sign * (TOLERANCE_MS + 1), 0, FAULT_UNCHECKED), 1);
    }
    /* This tick starts 657 ms into a second, so 343 ms before the call. */
    assert_int_equal(faults_of_one_id("tick=1s", 0, 0, FAULT_TIME), 0);
    assert_int_equal(faults_of_one_id("tick=1s", -1000, 0, FAULT_TIME), 1);
    assert_int_equal(faults_of_one_id("", 0, 1, FAULT_MACHINE), 0);
    assert_int_equal(faults_of_one_id("", 0, 2, FAULT_MACHINE), 1);
}

TEST(a_carry_into_the_next_machine_is_seen)
{
    world *self = create_world("", 1, 1);
    int64_t last = id_of(self, START_MS, 0, 4095);
    for (int64_t id = last - 2; id <= last + 2; id++)
        assert_true(record(self, 0, id));
    finish(self);
    assert_int_equal(self->judge.faults[FAULT_MACHINE].count, 2);
}

TEST(a_repeat_in_one_thread_is_named_in_any_layout)
{
    world *self = create_world("layout=sonyflake", 1, 8);
    int64_t id = id_of(self, START_MS, 5, 77);
    assert_true(record(self, 0, id));
    assert_true(record(self, 0, id));
    finish(self);
    assert_int_equal(self->judge.faults[FAULT_ORDER].count, 1);
    assert_int_equal(self->judge.faults[FAULT_DUPLICATE].count, 1);
    assert_int_equal(self->judge.faults[FAULT_DUPLICATE].examples[0].id, id);
}

TEST(bits_above_the_layout_are_a_wrong_time)
{
    world *self = create_world("layout=time:41,sequence:2 tick=1s", 1, 1);
    assert_true(record(self, 0, id_of(self, START_MS, 0, 0) | INT64_C(1) << 62));
    finish(self);
    assert_int_equal(self->judge.faults[FAULT_TIME].count, 1);
}

TEST(the_ledger_refuses_what_it_can_no_longer_check)
{
    ledger book = {0};
    ledger_settle(&book, 100, NULL, NULL);
    assert_false(ledger_add(&book, (ledger_entry){.first = 99, .last = 99}));
    assert_true(ledger_add(&book, (ledger_entry){.first = 100, .last = 100}));
    ledger_free(&book);
}
