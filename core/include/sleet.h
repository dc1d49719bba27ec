/* sleet: Snowflake IDs, minted inside your process, one lane per CPU.
 *
 * Unless its comment says otherwise, a function may be called from any thread at any time, but not
 * from a signal handler. None is a cancellation point, prints or exits. Functions that return int
 * give 0 or a negative SLEET_E code. An `error` argument may be NULL.
 *
 * A function that takes a struct and its `size` fills as much of it as the caller knows of, so
 * those structs can gain fields at their end. So can the structs that the library hands out by
 * pointer.
 */
#ifndef SLEET_H
#define SLEET_H

#include <stddef.h>
#include <stdint.h>

#define SLEET_VERSION "0.4.0"

/* A call by way of the PLT would cost a cold caller one more cache line. */
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ >= 6
#define SLEET_DIRECT __attribute__((noplt))
#else
#define SLEET_DIRECT
#endif

/* NOLINTBEGIN(clang-analyzer-optin.performance.Padding): released fields cannot be reordered. */
#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- Errors and versions --------------------------------------------------------------------- */

enum {
    /* A wrong option or argument, or a registry that serves another layout. The message says what
     * is allowed. Do not delete a registry to get past this. */
    SLEET_EINVAL = -1,
    /* The call would have to wait, or there was still no ID left at the end of `timeout`. Call
     * again; if it is frequent, own more `machines`. */
    SLEET_EAGAIN = -2,
    /* The machine ID is held or reserved, or none is free: `sleet nodes` names the holders. Stop
     * one, take another ID, or `share` it. Or the process has 32 generators open. */
    SLEET_EBUSY = -3,
    /* The clock stands still, has stepped past `max_skew`, or is too far behind: behind the machine
     * ID's earlier IDs, the start of a new layout, or an ID or time that you gave. Correct the
     * clock, wait, or use another machine ID. To accept a step forward, close every generator from
     * before the step. `sleet_check_time` and `sleet_check_id` tell whether your own argument was
     * to blame. */
    SLEET_ECLOCK = -4,
    /* sleet cannot write to the registry, or has lost its machine ID there, so no more IDs are
     * safe. Mend the registry and keep the generator: minting resumes by itself. With
     * keeper=manual, call sleet_maintain. */
    SLEET_ELEASE = -5,
    /* The generator belongs to the parent process. Open it with `share`; or close it in the child,
     * and open another. */
    SLEET_EFORKED = -6,
    /* The layout's time bits are used up, or the registry has moved to another. Open a generator
     * with the new layout: see `sleet migrate`. */
    SLEET_EEXHAUSTED = -7,
    /* The registry cannot be reached, read or written, a record or the generator's memory is
     * damaged, a module is missing, or memory ran out. Mend what the message names, or run `sleet
     * doctor` with the same options. */
    SLEET_EIO = -8,
    /* sleet_shutdown has been called on the generator. Open another. */
    SLEET_ECLOSED = -9
};

typedef struct {
    int code;
    char message[256]; /* one line that names the cause */
} sleet_error;

/* A fixed sentence for any code. Safe in a signal handler. */
const char *sleet_strerror(int code);

/* The version of the library that is loaded; SLEET_VERSION is that of the header. */
const char *sleet_version(void);

/* ---- Opening a generator --------------------------------------------------------------------- */

typedef struct sleet sleet;

/* Opens a generator from options such as "datacenter=3 machine=9": see sleet-options(7). It claims
 * the machine ID, waits up to `open_timeout` for the clock to pass every ID that an earlier holder
 * can have minted, and starts the keeper. One generator serves all threads. NULL on failure, with
 * SLEET_EINVAL, SLEET_EBUSY, SLEET_ECLOCK, SLEET_EEXHAUSTED or SLEET_EIO in `error`. */
sleet *sleet_open(const char *options, sleet_error *error);

/* Frees `gen`, which may be NULL. Without `share`, it lowers the mark, so that a restart need not
 * wait, and frees the machine ID. Must not overlap any other call on `gen`. A forked child may
 * close its parent's generator, which leaves the parent's claim alone. */
void sleet_close(sleet *gen);

/* Does what sleet_close does, but keeps the memory, so it may overlap any call but sleet_close. It
 * is for languages in which one thread may close while others mint. Calls that are waiting, and all
 * that begin after it has returned, give SLEET_ECLOSED. The generator no longer counts as open, and
 * sleet_close then only frees it. Calling it again, or with NULL, does nothing. */
void sleet_shutdown(sleet *gen);

/* ---- Minting --------------------------------------------------------------------------------- */

/* A thread is warm after its first call on a generator, which may take a lock and allocate. From
 * then on, minting does neither, makes a system call only to wait, and is safe in a signal handler.
 * A handler's ID has no promised order against the call that it interrupted.
 *
 * With gcc and clang, sleet_next and sleet_next_at, their `try` forms and those on a stream are
 * also macros, which compile the quick path into the caller. Each argument is evaluated once.
 * Define SLEET_NO_INLINE before including this header to get the plain functions.
 *
 * In a forked child these calls give SLEET_EFORKED, unless the generator has the option `share`:
 * then the child's first call counts as a thread's first.
 *
 * Minting may also give SLEET_EAGAIN, SLEET_ECLOCK, SLEET_ELEASE or SLEET_EEXHAUSTED; SLEET_EIO on
 * a first call, or if a stray write has damaged the generator; and SLEET_ECLOSED. sleet_explain
 * tells the cause. A NULL pointer, or a negative ID or time, gives SLEET_EINVAL. */

/* An ID above all that this thread has had from `gen`, or a negative code. If the tick has none
 * left, it waits for the next, and in all for at most `timeout`. */
int64_t sleet_next(sleet *gen) SLEET_DIRECT;

/* Never waits: SLEET_EAGAIN instead, when the tick is full, the keeper is late or the mark lies
 * ahead. */
int64_t sleet_try_next(sleet *gen) SLEET_DIRECT;

/* Writes up to `n` rising IDs and returns how many, or a negative code if none. The count is short
 * only after an error, or once the call's waits add up to `timeout`: call again for the rest, or
 * for the cause. */
int64_t sleet_next_batch(sleet *gen, int64_t *ids, size_t n);

/* The same, but it never waits. The count is short when the tick has no more. */
int64_t sleet_try_next_batch(sleet *gen, int64_t *ids, size_t n);

/* An ID above `id` too, which may come from any generator with this layout. If that one's clock is
 * ahead, the call waits. After a fresh ID of a higher machine number, it waits for the next
 * tick. */
int64_t sleet_next_after(sleet *gen, int64_t id) SLEET_DIRECT;

/* An ID for an event that already has a timestamp. It reads the clock only for a new tick, or for a
 * new block of IDs. The ID bears the tick of `unix_ns`, or a later one where that tick is full or
 * has been passed, and never one from before the claim. A time ahead of the generator's is waited
 * for; one beyond `timeout` gives SLEET_ECLOCK at once. */
int64_t sleet_next_at(sleet *gen, int64_t unix_ns) SLEET_DIRECT;

/* The same, but it never waits: SLEET_EAGAIN where sleet_next_at would wait. A time beyond
 * `timeout` still gives SLEET_ECLOCK. */
int64_t sleet_try_next_at(sleet *gen, int64_t unix_ns) SLEET_DIRECT;

/* Fills `error` for a call on `gen` that has just given `code`, and returns `code`. The message is
 * the cause where one is known, such as what the registry answered, and else the code's sentence.
 * `gen` may be NULL. Not safe in a signal handler. */
int sleet_explain(sleet *gen, int code, sleet_error *error);

/* After sleet_next_at or sleet_next_after has failed, these tell whether the argument was to blame.
 * They give SLEET_ECLOCK, and say by how much, if it is further ahead of the generator's clock than
 * `timeout`, as a time in TAI or an ID of another layout can be. Otherwise 0. The process's last
 * such refusal is also in `last_error`. Not safe in a signal handler. */
int sleet_check_time(sleet *gen, int64_t unix_ns, sleet_error *error);
int sleet_check_id(sleet *gen, int64_t id, sleet_error *error);

/* With clock=manual: raises the generator's time; an earlier time changes nothing. SLEET_EINVAL
 * before the epoch or with another clock, SLEET_EEXHAUSTED past the layout's end. */
int sleet_set_time(sleet *gen, int64_t unix_ns);

/* Pays this thread's first-call cost now. On a warm thread, it brings the data that the next call
 * will touch into the CPU's cache. Uses no ID. */
int sleet_warm(sleet *gen);

/* Pins this thread to a CPU number, and warms it. sleet's threads in this process then keep off
 * that CPU, while they have another. SLEET_EINVAL, with errno set, if the system does not permit
 * pinning; the thread can still mint. Not safe in a signal handler. */
int sleet_pin(sleet *gen, unsigned cpu);

/* With keeper=manual: does the keeper's work, which may wait for the registry, and returns the
 * nanoseconds until it is next due, or a negative code. A failing registry shows in sleet_stats and
 * at the fence. Not safe in a signal handler. */
int64_t sleet_maintain(sleet *gen);

/* ---- Streams: IDs that rise, whichever thread or process asks -------------------------------- */

/* An ID from a stream is above every ID that the stream returned before the call began. It has no
 * promised order against other streams' IDs, or the thread's own from sleet_next.
 *
 * These calls fail as the other minting calls do. A thread needs no first call: they take no lock,
 * allocate nothing and are safe in a signal handler. The exception is a forked child, with `share`,
 * which calls sleet_warm before it mints in a handler. */

typedef struct sleet_stream sleet_stream;

/* The stream with the number key % `streams`. With order=strict or clock=manual, all
 * keys give one stream. It lasts until sleet_close, and serves only this generator.
 *
 * With both `share` and `after`, it first raises the stream above that ID, and so may wait and fail
 * as sleet_next_after does. Otherwise it fails only for NULL or a result of sleet_inspect. NULL on
 * failure. */
sleet_stream *sleet_stream_for(sleet *gen, uint64_t key);

/* The same, but it sets *stream, and gives 0 or the cause of a failure. */
int sleet_stream_find(sleet *gen, uint64_t key, sleet_stream **stream);

/* As sleet_next and sleet_try_next, on a stream. */
int64_t sleet_stream_next(sleet *gen, sleet_stream *stream) SLEET_DIRECT;
int64_t sleet_stream_try_next(sleet *gen, sleet_stream *stream) SLEET_DIRECT;

/* As sleet_next_at and sleet_next_after, on a stream. */
int64_t sleet_stream_next_at(sleet *gen, sleet_stream *stream, int64_t unix_ns) SLEET_DIRECT;
int64_t sleet_stream_next_after(sleet *gen, sleet_stream *stream, int64_t id) SLEET_DIRECT;

/* As sleet_next_batch and sleet_try_next_batch, on a stream. Other callers' IDs may lie between
 * those of one batch. */
int64_t sleet_stream_next_batch(sleet *gen, sleet_stream *stream, int64_t *ids, size_t n);
int64_t sleet_stream_try_next_batch(sleet *gen, sleet_stream *stream, int64_t *ids, size_t n);

/* ---- Looking at a generator ------------------------------------------------------------------ */

/* The strings last until the generator is closed. */
typedef struct {
    int64_t datacenter; /* -1 where sleet_inspect was given no number */
    int64_t machine; /* the first one owned, or -1 likewise; `auto` may move after a lost claim */
    int64_t machines;
    int64_t lanes;              /* CPUs served */
    int64_t block;              /* IDs in one sub-ID; the whole range with order "strict" */
    int64_t spares;             /* blocks that any lane may borrow in one tick */
    int64_t assured_per_second; /* what each CPU gets whatever the others do; 0 with "strict" */
    int64_t thread_per_second;  /* the most that one thread gets */
    int64_t total_per_second;   /* the most that all threads get together */
    const char *order;          /* "thread" or "strict" */
    const char *clock;          /* "tsc", "kernel" or "manual" */
    const char *clock_reason;
    const char *commit; /* "cas": how a counter of IDs is advanced */
    const char *commit_reason;
    const char *registry; /* a directory's full path, a server's address, or "none" */
    int64_t window_ns;
    const char *share; /* "off", or the segment's file; from sleet_inspect, its directory */
    int64_t timeout_ns;
    int64_t streams; /* that have a block of their own; 0 with "strict" */
} sleet_description;

typedef struct {
    int cpu;       /* the kernel's CPU number */
    int core;      /* hwloc's logical index, or -1 */
    int numa_node; /* the kernel's node number, or -1 */
} sleet_lane;

typedef struct {
    /* Generator time minus wall time, at the keeper's last look. It is negative while a step
     * forward is not followed. */
    int64_t clock_offset_ns;
    uint64_t steps_back; /* of the wall clock */
    uint64_t steps_forward;
    uint64_t waits;   /* calls that had to wait */
    uint64_t borrows; /* spares taken */
    int64_t fence_ns; /* time left to the fence; 0 at or past it, INT64_MAX with registry=none */
    uint64_t registry_errors;
    uint64_t claims;      /* 1, plus one for each claim lost and made again */
    int64_t remaining_ms; /* until the layout's end or the registry's cut-over */
    int counter_in_use;   /* 0 while the kernel's clock stands in for the cycle counter */
    int stalled;          /* 1 while max_skew holds minting */
    char last_error[256]; /* empty if there has been none */
    /* With `share`, the numbers above are those of all members together. */
    int keeping;        /* 1 while this generator does the keeper's work */
    uint64_t takeovers; /* times that the work has passed to another member */
    int64_t keeper_pid; /* of the member that does it, in that member's PID namespace */
    char keeper_host[64];
} sleet_statistics;

/* Plans a generator as sleet_open would, but claims nothing, starts nothing and needs no `machine`.
 * The result serves sleet_describe, sleet_lane_at, sleet_layout_of and sleet_close; minting from it
 * gives SLEET_EINVAL. */
sleet *sleet_inspect(const char *options, sleet_error *error);

/* What was claimed and chosen. SLEET_EFORKED for a parent's generator without `share`. */
int sleet_describe(sleet *gen, sleet_description *description, size_t size);

/* The lane with this sub-ID, or NULL past the last. */
const sleet_lane *sleet_lane_at(const sleet *gen, size_t sub_id);

/* The generator's health. SLEET_EFORKED as above, and SLEET_EINVAL after sleet_inspect. */
int sleet_stats(sleet *gen, sleet_statistics *statistics, size_t size);

/* The statistics in Prometheus text format. Returns the length that the text needs, as snprintf
 * does, or a negative code. `text` may be NULL if `size` is 0. It asks adjtimex for the clock's
 * error; under a seccomp filter, only if SLEET_ALLOW_ADJTIMEX=1 is in the environment. */
int sleet_metrics(sleet *gen, char *text, size_t size);

/* The same for 1 to 1,024 generators, as one page. Where a datacenter and machine come again, the
 * label `generator` counts them from 2, so that no series does. */
int sleet_metrics_of(sleet *const *gens, size_t count, char *text, size_t size);

/* ---- The table of options -------------------------------------------------------------------- */

enum { SLEET_SCOPE_LAYOUT = 1, SLEET_SCOPE_REGISTRY = 2, SLEET_SCOPE_GENERATOR = 4 };

typedef struct {
    const char *name;
    const char *value;    /* what it takes, such as "N|auto" */
    const char *fallback; /* its default, in words */
    const char *help;
    unsigned scope; /* the SLEET_SCOPE that it bears on */
} sleet_option;

/* The table that the parser runs on, for building flags and help. NULL past the last. */
const sleet_option *sleet_option_at(size_t index);

/* ---- Layouts: reading IDs needs no generator and no registry --------------------------------- */

typedef struct sleet_layout sleet_layout;

typedef enum {
    SLEET_FIELD_TIME,
    SLEET_FIELD_DATACENTER,
    SLEET_FIELD_MACHINE,
    SLEET_FIELD_SEQUENCE
} sleet_role;

typedef struct {
    const char *name; /* the layout's own word: "worker", "shard", ... Only a-z and _ */
    sleet_role role;
    unsigned shift;
    unsigned bits;
} sleet_field;

typedef struct {
    const char *name;   /* the preset, or "custom" */
    const char *fields; /* as the layout option takes them */
    int64_t epoch_ms;
    int64_t tick_ms;
    int64_t end_ms;       /* the first time that 63 bits cannot hold */
    int64_t ids_per_tick; /* for one machine ID */
    int64_t datacenters;  /* 1 where the layout lacks the field */
    int64_t machines;
} sleet_layout_info;

typedef struct {
    int64_t unix_ms;    /* the start of the ID's tick */
    int64_t datacenter; /* 0 where the layout lacks the field */
    int64_t machine;
    int64_t sequence;
} sleet_parts;

/* Takes the same options as sleet_open, and uses `layout`, `epoch` and `tick`; none gives
 * Twitter's. NULL on failure. A layout never changes, so threads may share it. Closing takes NULL
 * too. */
sleet_layout *sleet_layout_open(const char *options, sleet_error *error);
void sleet_layout_close(sleet_layout *layout);

/* Lasts until the generator is closed, and is not to be closed itself. */
const sleet_layout *sleet_layout_of(const sleet *gen);

/* Lasts as long as the layout. */
const sleet_layout_info *sleet_layout_describe(const sleet_layout *layout);

/* The fields from high to low; NULL past the last. */
const sleet_field *sleet_field_at(const sleet_layout *layout, size_t index);

/* Takes an ID apart. SLEET_EINVAL for a negative ID, or one with bits above the layout's. */
int sleet_decode(const sleet_layout *layout, int64_t id, sleet_parts *parts);

/* The ID with these parts, or a negative code. Nothing makes it unique. */
int64_t sleet_compose(const sleet_layout *layout, const sleet_parts *parts, sleet_error *error);

/* The lowest and the highest ID whose tick starts at a time from_ms <= t < to_ms. Ranges that meet
 * share no ID and miss none. The span is cut to the layout's; SLEET_EINVAL if it then holds no
 * ID. */
int sleet_range(const sleet_layout *layout, int64_t from_ms, int64_t to_ms, int64_t *lowest,
                int64_t *highest, sleet_error *error);

/* A number from 0 to shards - 1, even at any rate of minting, or a negative code. The result for an
 * ID never changes. */
int32_t sleet_shard(int64_t id, int32_t shards);

/* ---- IDs and times as text ------------------------------------------------------------------- */

typedef enum {
    SLEET_FORM_DECIMAL,
    SLEET_FORM_PADDED, /* 19 digits */
    SLEET_FORM_HEX,
    SLEET_FORM_BASE32, /* Crockford's, 13 characters */
    SLEET_FORM_BASE58, /* Flickr's alphabet */
    SLEET_FORM_BASE62, /* 0-9A-Za-z */
    SLEET_FORM_ZBASE32 /* z-base-32, which bwmarrin/snowflake calls Base32 */
} sleet_form;

#define SLEET_ID_TEXT_SIZE 20   /* holds any ID in any form, and its NUL */
#define SLEET_TIME_TEXT_SIZE 32 /* holds any time, and its NUL */

/* "decimal", "padded", "hex", "base32", "base58", "base62" or "zbase32"; NULL past the last. */
const char *sleet_form_name(sleet_form form);

/* Writes the ID and a NUL. Returns the length, or SLEET_EINVAL if the ID is negative or does not
 * fit. */
int sleet_format(int64_t id, sleet_form form, char *text, size_t size);

/* The ID that exactly these `length` bytes spell, or a negative code. They need no NUL. */
int64_t sleet_parse(const char *text, size_t length, sleet_form form, sleet_error *error);

/* Writes RFC 3339 in UTC, with milliseconds. Returns the length, or a negative code. */
int sleet_format_time(int64_t unix_ms, char *text, size_t size);

/* Reads RFC 3339, a plain date or Unix ms. A time with no zone is UTC. */
int sleet_parse_time(const char *text, int64_t *unix_ms, sleet_error *error);

/* ---- Operating a registry -------------------------------------------------------------------- */

/* One thread at a time may use it. */
typedef struct sleet_registry sleet_registry;

typedef enum {
    SLEET_NODE_FREE,
    SLEET_NODE_HELD,
    SLEET_NODE_RESERVED,
    SLEET_NODE_DAMAGED
} sleet_node_state;

typedef struct {
    int64_t datacenter;
    int64_t machine;
    sleet_node_state state;
    int64_t mark_ms; /* no ID of this machine bears a later time; 0 if it was never used */
    /* The holder, or whoever reserved it; otherwise empty. */
    int64_t since_ms;
    int64_t pid;
    char host[64];
    char label[64];
    /* If the holder shares it: the segment's directory, cut to fit. The holder is then the member
     * that wrote the mark last, which is the keeper. Otherwise empty. */
    char share[128];
    /* 1 if this user may not read the record. Its mark and holder are then unknown, and `state` is
     * SLEET_NODE_HELD, since the record may well be in use. */
    int unreadable;
} sleet_node;

typedef struct {
    int fails;          /* 1 if generators will fail for it, 0 for a warning */
    const char *text;   /* what is wrong */
    const char *remedy; /* what to do about it */
} sleet_registry_finding;

typedef struct {
    int64_t cut_over_ms;
    int64_t highest_old_id; /* that any old generator can mint before the cut-over */
    int64_t lowest_new_id;  /* that any new generator can mint from then on */
} sleet_migration;

/* Takes the same options as sleet_open, but not registry=none. Claims nothing and changes nothing.
 * NULL on failure. Closing takes NULL too. Any call on a registry may give SLEET_EIO. */
sleet_registry *sleet_registry_open(const char *options, sleet_error *error);
void sleet_registry_close(sleet_registry *registry);

/* Calls `visit` for each machine ID that has a record, in rising order. The node lasts for that
 * call. */
int sleet_registry_list(sleet_registry *registry,
                        void (*visit)(const sleet_node *node, void *context), void *context,
                        sleet_error *error);

/* Keeps a free machine ID from every sleet generator, under the registry's `label` option.
 * SLEET_EBUSY if it is taken. */
int sleet_registry_reserve(sleet_registry *registry, int64_t datacenter, int64_t machine,
                           sleet_error *error);

/* Ends a reservation, and raises the mark to the present. Stop the other generator first. */
int sleet_registry_unreserve(sleet_registry *registry, int64_t datacenter, int64_t machine,
                             sleet_error *error);

/* Calls `visit` for each fault of the registry's own that it finds: a full store, records that this
 * user may not write, a missing permission. Changes nothing. */
int sleet_registry_check(sleet_registry *registry,
                         void (*visit)(const sleet_registry_finding *finding, void *context),
                         void *context, sleet_error *error);

/* What keeps the registry, as a static text: "disk", "memory", "container" (an overlay), "network"
 * (a file system) or "server". */
const char *sleet_registry_storage(const sleet_registry *registry);

/* The times from_ms <= t < until_ms that the layout has in this registry: from its epoch or the
 * cut-over to it, until its end or the cut-over from it. */
int sleet_registry_span(sleet_registry *registry, int64_t *from_ms, int64_t *until_ms,
                        sleet_error *error);

/* Writes the options that select the layout after this one's cut-over, as "layout=... epoch=...
 * tick=...". Returns the length, 0 if no finished migration leads from this layout, or a negative
 * code. */
int sleet_registry_next_layout(sleet_registry *registry, char *options, size_t size,
                               sleet_error *error);

/* Takes a machine ID's ticks from that of `first_ms` to that of `last_ms` for the caller, once and
 * for good, by raising its mark to `last_ms`. The machine ID must be free or reserved, and stays
 * so. SLEET_EBUSY if it is held, or its mark does not lie in a tick before `first_ms`. */
int sleet_registry_backfill(sleet_registry *registry, int64_t datacenter, int64_t machine,
                            int64_t first_ms, int64_t last_ms, sleet_error *error);

/* Works out a move between layouts. SLEET_EINVAL, with `plan` filled where it can be, unless every
 * new ID is larger than every old one: give the new layout an earlier epoch, or more bits below its
 * time field. */
int sleet_migration_plan(const sleet_layout *from, const sleet_layout *to, int64_t cut_over_ms,
                         sleet_migration *plan, size_t size, sleet_error *error);

/* Has the registry stop its layout's generators at the cut-over, and admit those of `to`. Repeating
 * it does no harm, and is needed after SLEET_EIO: one that failed halfway may stop the old layout
 * without admitting the new.
 *
 * SLEET_EINVAL if the plan fails, or the cut-over is not in the future or differs from a recorded
 * one, or the registry has had `to` before, or 16 layouts in all. SLEET_EBUSY if a mark lies beyond
 * the cut-over, another migration is under way, or `to` has a local registry in use already. */
int sleet_registry_migrate(sleet_registry *registry, const sleet_layout *to, int64_t cut_over_ms,
                           sleet_error *error);

#undef SLEET_DIRECT
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND(clang-analyzer-optin.performance.Padding) */

#if defined(__GNUC__) && !defined(SLEET_NO_INLINE)
#include "sleet_inline.h"
#endif

#endif
