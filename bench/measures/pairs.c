/* One kind of sleet call beside one baseline, warm and cold. Two sleet subjects in one run would
 * warm each other's pages. A cold figure also depends on where the pages happen to lie, so take its
 * median over many fresh processes. */
#include "measures.h"

#include "harness/cold_call.h"
#include "harness/textbook.h"

#include <sleet_inline.h>

#include <stdio.h>

/* Inlined, the textbook generator has its layout as constants, and so touches one line of data. */
static const bench_baseline twitter = {
    .epoch_ms = INT64_C(1288834974657), .sequence_mask = 4095, .time_shift = 22};

static BENCH_CALL_SITE(time_stream, sleet_stream_next(state, stream)) static BENCH_CALL_SITE(
    time_inline,
    sleet_stream_next_inline(
        state,
        stream)) static BENCH_CALL_SITE(time_cas_inline,
                                        bench_advance(
                                            state, &twitter,
                                            bench_first_by_clock)) static BENCH_CALL_SITE(time_counter_inline,
                                                                                          bench_advance(
                                                                                              state,
                                                                                              state,
                                                                                              bench_first_by_counter))

/* bench_repeat, with the call in the loop. */
#define LOOP(name, call)                                                                         \
    static __attribute__((noinline, aligned(64))) int64_t name(const bench_generator *generator, \
                                                               int64_t calls)                    \
    {                                                                                            \
        void *state = generator->state;                                                          \
        sleet_stream *stream = generator->stream;                                                \
        (void)stream;                                                                            \
        int64_t id = 0;                                                                          \
        while (calls-- > 0 && id >= 0)                                                           \
            id = (call);                                                                         \
        return id;                                                                               \
    }

    LOOP(repeat_inline, sleet_stream_next_inline(state, stream))
        LOOP(repeat_cas_inline, bench_advance(state, state, bench_first_by_clock))
            LOOP(repeat_counter_inline, bench_advance(state, state, bench_first_by_counter))

                typedef struct {
    bench_subject subject;
    bench_call_site *cold;
    bench_loop *warm; /* NULL for bench_repeat */
    bool warmed;      /* by sleet_warm, just before a cold call */
} side;

#define LANE BENCH_SLEET, .options = "streams=4"
#define STREAM LANE, .on_stream = true
#define CAS BENCH_BASELINE, .next = bench_cas_next
#define CAS_COUNTER BENCH_BASELINE, .next = bench_cas_counter_next

static const side lane = {{"sleet", LANE}, .cold = bench_time_sleet};
static const side warmed = {{"sleet_warmed", LANE}, bench_time_sleet, .warmed = true};
static const side stream = {{"sleet_stream", STREAM}, .cold = time_stream};
static const side inlined = {{"sleet_inline", STREAM}, time_inline, .warm = repeat_inline};
static const side cas = {{"cas", CAS}, .cold = bench_time_cas};
static const side cas_inline = {{"cas_inline", CAS}, time_cas_inline, .warm = repeat_cas_inline};
static const side cas_counter = {{"cas_counter", CAS_COUNTER}, .cold = bench_time_cas_counter};
static const side cas_counter_inline = {
    {"cas_counter_inline", CAS_COUNTER}, time_counter_inline, .warm = repeat_counter_inline};
static const side timer = {{"empty", BENCH_EMPTY, .next = bench_empty_next},
                           .cold = bench_time_empty};
/* The earlier library can be reached only by a pointer, so the present one is too. */
static const side present = {{"sleet_present", LANE}, .cold = bench_time_by_pointer};
static const side earlier = {{"sleet_earlier", BENCH_EARLIER, .options = ""},
                             .cold = bench_time_by_pointer};

typedef struct {
    const char *name;
    const side *ours, *baseline;
} pair;

static const pair pairs[] = {
    {"next", &lane, &cas},
    {"stream", &stream, &cas},
    {"inline", &inlined, &cas_inline},
    {"warmed", &warmed, &cas},
    {"next_counter", &lane, &cas_counter},
    {"inline_counter", &inlined, &cas_counter_inline},
    {"earlier", &present, &earlier},
};

static const bench_other_work works[] = {
    {"pair_warm", .bytes = 0},
    {"pair_cold_256", .bytes = 256 << 10},
    {"pair_cold_1024", .bytes = 1024 << 10},
    {"pair_cold_4096", .bytes = 4096 << 10},
    {"pair_clock", .bytes = 1024 << 10, .reads_clock = true},
    {"pair_quiet", .bytes = 1024 << 10, .quiet_ns = BENCH_SECOND_NS},
};

enum { PAIRS = sizeof pairs / sizeof *pairs, WORKS = sizeof works / sizeof *works };

typedef struct {
    const pair *sides;
    const bench_other_work *work;
} match;

static int64_t take_turn(const bench_player *player, const void *work)
{
    const side *own = player->details;
    return work ? bench_cold_turn(&player->generator, own->cold, work, own->warmed)
                : bench_warm_turn(&player->generator, own->warm ? own->warm : bench_repeat);
}

static void add_side(bench_turns *turns, const side *added)
{
    bench_turns_add(turns, &added->subject, NULL, take_turn)->details = added;
}

static void measure(bench_run *run, const void *argument)
{
    const match *self = argument;
    bench_turns turns = {0};
    add_side(&turns, self->sides->ours);
    add_side(&turns, self->sides->baseline);
    if (!self->work->bytes) {
        bench_time_warm(&turns, run);
        return;
    }
    add_side(&turns, &timer);
    bench_time_cold(&turns, run, *self->work);
}

void bench_add_pairs(void)
{
    static match matches[WORKS * PAIRS];
    for (size_t i = 0; i < WORKS * PAIRS; i++) {
        match *added = &matches[i];
        *added = (match){&pairs[i % PAIRS], &works[i / PAIRS]};
        if (added->sides->baseline == &earlier && !bench_given.earlier.open)
            continue;
        char name[96];
        snprintf(name, sizeof name, "%s/all/threads:1/pair:%s", added->work->family,
                 added->sides->name);
        bench_register(name, BENCH_ONCE, measure, added);
    }
}
