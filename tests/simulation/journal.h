/* What a run tells of itself: how often it reached each event, a digest, a trace, a failure. */
#ifndef SIMULATION_JOURNAL_H
#define SIMULATION_JOURNAL_H

#include "base/common.h"

/* A long run fails if it never reaches one of these. */
#define EVENTS(EVENT)                                                               \
    EVENT(ID, "IDs checked")                                                        \
    EVENT(OPENED, "generators opened")                                              \
    EVENT(CLOSED, "clean closes")                                                   \
    EVENT(EXAMINED, "generators examined after the faults")                         \
    EVENT(SHARE, "assured shares taken after others drained the tick")              \
    EVENT(BLOCK_USED_UP, "pinned threads refused at the end of their block")        \
    EVENT(MOST_LANES, "generators with 256 lanes")                                  \
    EVENT(STRICT, "generators with one strict word")                                \
    EVENT(MACHINES, "generators with several machine IDs")                          \
    EVENT(STEP_BACK, "wall clock steps back")                                       \
    EVENT(STEP_FORWARD, "wall clock steps forward")                                 \
    EVENT(GLITCH, "wall clock steps forward that did not last")                     \
    EVENT(DRIFT, "changes of the counter's rate")                                   \
    EVENT(JUMP, "counter jumps")                                                    \
    EVENT(SKEW, "counters of one CPU shifted")                                      \
    EVENT(DISTRUST, "changes of the kernel's trust in the counter")                 \
    EVENT(SUSPEND, "suspends")                                                      \
    EVENT(STALL, "threads stalled")                                                 \
    EVENT(FREEZE, "processes frozen")                                               \
    EVENT(MIGRATION, "migrations")                                                  \
    EVENT(SIGNAL, "signal handlers that minted")                                    \
    EVENT(CRASH, "process crashes")                                                 \
    EVENT(POWER_CUT, "power cuts")                                                  \
    EVENT(DISK_ERROR, "disk errors")                                                \
    EVENT(DISK_DELAY, "slow syncs")                                                 \
    EVENT(WRITE_LOST, "unsynced writes lost")                                       \
    EVENT(WRITE_TORN, "unsynced writes torn")                                       \
    EVENT(NAME_LOST, "unsynced files lost")                                         \
    EVENT(DECAY, "record copies decayed")                                           \
    EVENT(REVOCATION, "records replaced, voiding their locks")                      \
    EVENT(RECORD_REMOVED, "records deleted or moved away")                          \
    EVENT(REGISTRY_REMOVED, "registries deleted or moved away")                     \
    EVENT(PUT_BACK, "records or registries put back")                               \
    EVENT(NEIGHBOUR_FLOOR, "claims whose floor only a live segment knew")           \
    EVENT(LOCK_UNSEEN, "locks granted though another sandbox had them")             \
    EVENT(CLONE_WROTE, "extensions by a clone")                                     \
    EVENT(WRITES_RACED, "writes that raced with no lock between them")              \
    EVENT(EXCUSED_DUPLICATE, "duplicates within the bounds of a failed assumption") \
    EVENT(CLAIMED_BESIDE, "claims made beside the locks of idle members")           \
    EVENT(IDLE, "members that never maintained")                                    \
    EVENT(RESTARTED, "restarts to accept a step forward")                           \
    EVENT(KEPT_OUT, "generators that had to wait for a rival to close")             \
    EVENT(RUN, "IDs from a run")                                                    \
    EVENT(GUEST, "IDs minted on a CPU with no lane")                                \
    EVENT(RACE_LOST, "swaps that lost a race")                                      \
    EVENT(RUN_INTERRUPTED, "takes from a run that a signal handler overtook")       \
    EVENT(BORROW, "spares borrowed")                                                \
    EVENT(SPARE_DROPPED, "spares dropped as their tick was over")                   \
    EVENT(FENCE_STALE, "calls that found the lanes past their snapshot's mark")     \
    EVENT(WAIT, "calls that waited")                                                \
    EVENT(FENCE, "attempts that met the fence")                                     \
    EVENT(SHORT_BATCH, "batches cut short")                                         \
    EVENT(SNAPSHOT_OUTLIVED, "readers that outlived their snapshot")                \
    EVENT(SCALED, "IDs from a lane's tick scale")                                   \
    EVENT(STREAM_SLOW, "stream calls that read the snapshot")                       \
    EVENT(STREAM_QUICK, "stream calls that took the quick path")                    \
    EVENT(STREAM_RAISED, "streams raised above one member's `after`")               \
    EVENT(STREAM_SHARE, "streams' blocks taken after others drained the tick")      \
    EVENT(QUIET, "quiet lanes and streams that still took the quick path")          \
    EVENT(SHUTDOWN_OVERLAPS, "shutdowns in the middle of calls")                    \
    EVENT(ID_IN_SHUTDOWN, "IDs returned after a shutdown had begun")                \
    EVENT(JOINED, "members that joined a kept segment")                             \
    EVENT(RESUMED, "members that went on with an unkept segment")                   \
    EVENT(OLD_SEGMENT_CLAIMED, "old segments that had to claim afresh")             \
    EVENT(JOINER_RACED, "restarts frozen between their look and their lock")        \
    EVENT(TAKEOVER, "keepers replaced")                                             \
    EVENT(LATE_PUBLISH, "replaced keepers that woke to publish")                    \
    EVENT(LATE_WRITE, "replaced keepers that woke to write a record")               \
    EVENT(COPY_FREED, "latch copies freed after their writer's death")              \
    EVENT(SEGMENT_UPSET, "segments deleted or replaced by copies")                  \
    EVENT(OPEN_DISAGREES, "opens refused: other options than the members'")         \
    EVENT(SKEW_BOUND, "IDs held to max_skew after a step")                          \
    EVENT(CLAIMED_AGAIN, "claims lost and made again")                              \
    EVENT(DISPLACED, "IDs returned after a rival took the machine ID")              \
    EVENT(OPEN_BUSY, "opens refused: SLEET_EBUSY")                                  \
    EVENT(OPEN_CLOCK, "opens refused: SLEET_ECLOCK")                                \
    EVENT(OPEN_IO, "opens refused: SLEET_EIO")                                      \
    EVENT(CALL_AGAIN, "calls refused: SLEET_EAGAIN")                                \
    EVENT(CALL_CLOCK, "calls refused: SLEET_ECLOCK")                                \
    EVENT(CALL_LEASE, "calls refused: SLEET_ELEASE")                                \
    EVENT(CALL_CLOSED, "calls refused: SLEET_ECLOSED")                              \
    EVENT(CALL_EXHAUSTED, "calls refused: SLEET_EEXHAUSTED")

#define EVENT_NAME(name, text) EVENT_##name,
enum { EVENTS(EVENT_NAME) EVENT_COUNT };

typedef struct {
    uint64_t counts[EVENT_COUNT];
    uint64_t digest; /* of every result, with the instant at which it came */
    bool tracing;
} journal_page;

/* Shared with the process that runs each seed. */
extern journal_page *journal;

#define REACHED(name) (journal->counts[EVENT_##name]++)

void journal_digest(int64_t value);

__attribute__((format(printf, 1, 2))) void journal_print(const char *format, ...);

#define TRACE(...) (journal->tracing ? journal_print(__VA_ARGS__) : (void)0)
#define FAIL(...) (journal_print("FAILED: " __VA_ARGS__), journal_end_run(false))
#define REQUIRE(condition, ...) ((condition) ? (void)0 : FAIL(__VA_ARGS__))

_Noreturn void journal_end_run(bool passed);

/* Prints the counts, and returns how many are 0. */
int journal_print_counts(void);

#endif
