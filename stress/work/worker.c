#include "work.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/random.h"
#include "common/stopwatch.h"

/* ThreadSanitizer cannot start a thread in the child of a process that had several. */
#if defined(__SANITIZE_THREAD__)
#define CHILDREN_CAN_MINT false
#elif defined(__has_feature)
#define CHILDREN_CAN_MINT (!__has_feature(thread_sanitizer))
#else
#define CHILDREN_CAN_MINT true
#endif

enum { NO_SEAT = -1, BURST_BEFORE_FORK = 32 };

const _Atomic int64_t *worker_wall_offset_ns;

typedef struct {
    shared_arena *arena;
    const stress_settings *settings;
    shared_seat *seat;
    size_t first_thread;
    uint64_t random;
    sleet *gen;
    cli_team team;
    uint64_t steps_seen;
    int64_t last_id; /* of the thread that forks */
} worker;

/* Always _exit: the supervisor's buffers and exit handlers are not this process's to run. */
static _Noreturn void give_up(const worker *self, const char *what, int number)
{
    self->seat->failure.code = SLEET_EIO;
    snprintf(self->seat->failure.message, sizeof self->seat->failure.message, "cannot %s: %s", what,
             strerror(number));
    _exit(EXIT_FAILURE);
}

/* A worker ends when the supervisor says so, or dies with it. */
static void follow_supervisor(const shared_arena *arena)
{
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != arena->supervisor)
        _exit(EXIT_FAILURE);
}

/* Processes that open for themselves should map a segment at different addresses, as programs that
 * have no parent in common do. */
static void shift_mappings(worker *self)
{
    for (int64_t size = 4096; size <= 1 << 20; size *= 4)
        (void)mmap(NULL, (size_t)(size * (1 + random_below(&self->random, 16))), PROT_NONE,
                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static bool may_refuse_to_open(const stress_settings *settings, int code)
{
    return code == SLEET_EBUSY ? settings->chaos && !settings->shares
                               : code == SLEET_ECLOCK && settings_excuse(settings, code);
}

/* Leaves self->gen NULL if the life ends first. */
static void open_generator(worker *self)
{
    char options[CLI_OPTIONS_SIZE + 32];
    int length = sprintf(options, "%s", self->settings->options);
    if (self->seat->machine >= 0)
        sprintf(options + length, " machine=%" PRId64, self->seat->machine);

    if (self->settings->shares)
        shift_mappings(self);
    sleet_error error;
    while (!(self->gen = sleet_open(options, &error))) {
        if (!may_refuse_to_open(self->settings, error.code)) {
            self->seat->failure = error;
            _exit(EXIT_FAILURE);
        }
        self->seat->refused_opens++;
        if (self->seat->should_leave || stopwatch_ns() >= self->arena->end_ns)
            return;
        stopwatch_sleep(2 * MILLISECOND);
    }
}

static void note_claim(worker *self)
{
    self->seat->node = minter_owner(self->settings, self->seat, self->gen);
    if (!self->settings->shares || self->first_thread > 0 || self->arena->has_segment)
        return;
    sleet_description about;
    sleet_describe(self->gen, &about, sizeof about);
    snprintf(self->arena->segment, sizeof self->arena->segment, "%s", about.share);
    self->arena->has_segment = true;
}

static void mint(const cli_member *member, void *tasks)
{
    minter_run((minter_task *)tasks + member->index, member->cpu < 0 ? -1 : member->cpu);
}

/* Its memory lasts as long as the process. */
static void start_threads(worker *self)
{
    const stress_settings *settings = self->settings;
    size_t count = (size_t)settings->threads;
    size_t room = (size_t)settings->batch + 128 / sizeof(int64_t); /* no shared cache line */
    minter_task *tasks = calloc(count, sizeof *tasks);
    int64_t *ids = calloc(count, room * sizeof *ids);
    if (!tasks || !ids)
        give_up(self, "start the threads", ENOMEM);
    for (size_t i = 0; i < count; i++)
        tasks[i] = (minter_task){self->arena,
                                 self->seat,
                                 self->first_thread + i,
                                 self->gen,
                                 random_seed(&self->random),
                                 ids + i * room};
    sleet *pinning = settings->placement == PLACEMENT_PINNED ? self->gen : NULL;
    self->team = (cli_team){mint,
                            tasks,
                            count,
                            pinning,
                            settings->cpus,
                            (size_t)settings->cpu_count,
                            .first = self->first_thread};
    int number = cli_start_team(&self->team);
    if (number != 0)
        give_up(self, "start a thread", number);
}

static bool is_minting(const worker *self, size_t thread)
{
    return !self->arena->threads[self->first_thread + thread].trail.ended;
}

static bool any_is_minting(const worker *self)
{
    for (size_t i = 0; i < (size_t)self->settings->threads; i++)
        if (is_minting(self, i))
            return true;
    return false;
}

/* Done from outside, so that a move can land in the middle of a call. */
static void move_threads(worker *self)
{
    for (size_t i = 0; i < (size_t)self->settings->threads; i++) {
        int cpu = self->settings->cpus[random_below(&self->random, self->settings->cpu_count)];
        cpu_set_t target[CPUS_MAX / CPU_SETSIZE] = {0};
        CPU_SET_S((size_t)cpu, sizeof target, target);
        if (is_minting(self, i) &&
            pthread_setaffinity_np(self->team.members[i].thread, sizeof target, target) == 0)
            self->seat->migrations++;
    }
}

static void raise_to(_Atomic int64_t *count, uint64_t seen)
{
    int64_t known = *count;
    while (known < (int64_t)seen && !atomic_compare_exchange_weak(count, &known, (int64_t)seen))
        continue;
}

/* Shows that the faked steps reach the library, and tells the supervisor who keeps. */
static void read_statistics(worker *self)
{
    sleet_statistics statistics;
    if (sleet_stats(self->gen, &statistics, sizeof statistics) != 0)
        return;
    uint64_t steps = statistics.steps_back + statistics.steps_forward;
    if (self->settings->shares) {
        self->arena->keeper_pid = statistics.keeper_pid;
        self->arena->is_at_fence = statistics.fence_ns == 0;
        raise_to(&self->arena->keeper_takeovers, statistics.takeovers);
        raise_to(&self->arena->shared_steps_seen, steps);
        return;
    }
    self->seat->steps_seen += (int64_t)(steps - self->steps_seen);
    self->steps_seen = steps;
}

/* In a child. A shared generator must go on above the forking thread's last ID, and any other must
 * turn the child away. */
static void try_parents_generator(worker *self, shared_seat *seat)
{
    int64_t id;
    if (!self->settings->shares) {
        seat->fork_faults += sleet_next(self->gen) != SLEET_EFORKED ||
                             sleet_try_next(self->gen) != SLEET_EFORKED ||
                             sleet_next_batch(self->gen, &id, 1) != SLEET_EFORKED;
    } else if (CHILDREN_CAN_MINT) {
        id = sleet_next(self->gen);
        seat->fork_faults +=
            (id < 0 || id <= self->last_id) && !settings_excuse(self->settings, id);
        self->last_id = id;
    }
}

/* Forks while the threads mint, and returns true in the new life. That is a grandchild whose parent
 * has exited, so the supervisor adopts it and can wait for it like any other. */
static bool fork_into(worker *self, shared_seat *seat)
{
    bool shares = self->settings->shares;
    /* A burst, so that the thread often has part of a run left, which the child must not use. */
    int64_t left = random_below(&self->random, BURST_BEFORE_FORK);
    do
        self->last_id = shares ? sleet_next(self->gen) : sleet_try_next(self->gen);
    while (left-- > 0 && self->last_id >= 0);
    /* A member's child either mints before it forks again, or leaves that to the grandchild. */
    bool child_calls = !shares || random_below(&self->random, 2);
    pid_t child = fork();
    if (child < 0)
        seat->forked_pid = -errno;
    if (child > 0) {
        int64_t id = shares ? sleet_next(self->gen) : 0;
        waitpid(child, NULL, 0);
        seat->fork_faults += id > 0 && id == seat->childs_id;
    }
    if (child != 0) {
        seat->is_forked = true;
        return false;
    }

    if (child_calls)
        try_parents_generator(self, seat);
    seat->childs_id = self->last_id;
    child = getpid();
    pid_t grandchild = fork();
    if (grandchild != 0) {
        seat->forked_pid = grandchild < 0 ? -errno : grandchild;
        _exit(EXIT_SUCCESS);
    }
    while (getppid() == child)
        stopwatch_sleep(100 * MICROSECOND);
    if (shares)
        try_parents_generator(self, seat);
    return true;
}

/* Returns a seat in a process forked for it, and otherwise NO_SEAT once the threads are done. */
static int attend(worker *self)
{
    const stress_settings *settings = self->settings;
    bool migrates = settings->placement == PLACEMENT_MIGRATING;
    int64_t maintain_ns = settings->manual_keeper ? 0 : INT64_MAX;
    /* Members see the same statistics, so the more there are, the less often each need look. */
    int64_t nap_ns = MILLISECOND;
    if (settings->shares && !migrates && !settings->manual_keeper)
        nap_ns *= 1 + settings->processes / 2;
    while ((migrates || settings->chaos || settings->manual_keeper) && any_is_minting(self)) {
        int64_t now_ns = stopwatch_ns();
        if (now_ns >= maintain_ns)
            maintain_ns = now_ns + sleet_maintain(self->gen);
        if (migrates)
            move_threads(self);
        if (settings->chaos)
            read_statistics(self);
        int seat = atomic_exchange(&self->seat->fork_into, NO_SEAT);
        if (seat != NO_SEAT && fork_into(self, &self->arena->seats[seat]))
            return seat;
        arena_await_order(self->seat, nap_ns);
    }
    cli_join_team(&self->team);
    return NO_SEAT;
}

/* A forked life goes on with a shared generator. Any other it closes, before or after it opens its
 * own. Neither may free the parent's machine ID, nor keep it held once the parent is dead. */
static void take_over(worker *self, sleet *inherited)
{
    if (self->settings->shares && CHILDREN_CAN_MINT) {
        self->gen = inherited;
        return;
    }
    bool closes_first = !CHILDREN_CAN_MINT || random_below(&self->random, 2);
    if (closes_first)
        sleet_close(inherited);
    if (CHILDREN_CAN_MINT)
        open_generator(self);
    if (!closes_first)
        sleet_close(inherited);
}

void worker_run(shared_arena *arena, int seat)
{
    sleet *gen = NULL;
    while (seat != NO_SEAT) {
        follow_supervisor(arena);
        worker self = {
            .arena = arena,
            .settings = arena->settings,
            .seat = &arena->seats[seat],
            .first_thread = (size_t)(seat * arena->settings->threads),
            .random = arena->seats[seat].seed,
        };
        if (self.settings->chaos)
            worker_wall_offset_ns = &self.seat->wall_offset_ns;
        if (gen)
            take_over(&self, gen);
        else
            open_generator(&self);
        gen = self.gen;
        if (!gen)
            _exit(EXIT_SUCCESS);
        note_claim(&self);
        start_threads(&self);
        seat = attend(&self);
    }
    sleet_close(gen);
    _exit(EXIT_SUCCESS);
}
