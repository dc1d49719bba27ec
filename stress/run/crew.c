#include "run.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/random.h"
#include "common/stopwatch.h"
#include "work/work.h"

bool crew_init(stress_crew *crew, shared_arena *arena, judge *checker)
{
    *crew = (stress_crew){
        .arena = arena,
        .judge = checker,
        .members = calloc((size_t)arena->settings->processes, sizeof *crew->members),
        .random = (uint64_t)arena->settings->seed,
    };
    for (int64_t seat = 0; seat < arena->settings->processes; seat++)
        arena->seats[seat].machine = -1;
    /* If this were inherited as ignored, the kernel would reap the workers unseen. */
    signal(SIGCHLD, SIG_DFL);
    return crew->members;
}

void crew_fail(stress_crew *crew, const char *format, ...)
{
    if (crew->failure.code)
        return;
    crew->failure.code = SLEET_EIO;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(crew->failure.message, sizeof crew->failure.message, format, arguments);
    va_end(arguments);
}

static size_t first_thread(const stress_crew *crew, int seat)
{
    return (size_t)(seat * crew->arena->settings->threads);
}

static void prepare_life(stress_crew *crew, int seat)
{
    shared_seat *shared = &crew->arena->seats[seat];
    shared->seed = random_seed(&crew->random);
    shared->should_leave = false;
    shared->should_sprint = false;
    shared->fork_into = -1;
    shared->forked_pid = 0;
    shared->is_forked = false;
    shared->ready_threads = 0;
    shared->node = -1;
    crew->members[seat] = (crew_member){.life = ++crew->lives};

    int64_t now_ms = arena_unix_ms(crew->arena, stopwatch_ns());
    for (size_t i = first_thread(crew, seat); i < first_thread(crew, seat + 1); i++) {
        judge_admit(crew->judge, i, &crew->arena->threads[i].trail, crew->lives, now_ms);
        /* A segment's streams outlive a process, but a private generator's do not. */
        if (!crew->arena->settings->shares)
            crew->arena->threads[i].stream_high = 0;
    }
}

static void vacate(stress_crew *crew, int seat)
{
    for (size_t i = first_thread(crew, seat); i < first_thread(crew, seat + 1); i++)
        judge_dismiss(crew->judge, i);
    crew->members[seat] = (crew_member){.state = SEAT_VACANT};
}

/* `pid` is a negative errno if the fork failed, and 0 if the forking process died in it. */
static void fill(stress_crew *crew, int seat, pid_t pid)
{
    if (pid <= 0) {
        crew_fail(crew, "cannot start a process: %s", pid ? strerror(-pid) : "it died in the fork");
        vacate(crew, seat);
        return;
    }
    crew->members[seat].state = SEAT_FILLED;
    crew->members[seat].pid = pid;
}

void crew_spawn(stress_crew *crew, int seat)
{
    prepare_life(crew, seat);
    pid_t pid = fork();
    if (pid == 0)
        worker_run(crew->arena, seat);
    fill(crew, seat, pid < 0 ? -errno : pid);
}

void crew_order_fork(stress_crew *crew, int seat, int parent)
{
    prepare_life(crew, seat);
    crew->members[seat].state = SEAT_AWAITING_FORK;
    crew->members[seat].parent = parent;
    crew->members[parent].is_forking = true;
    crew->arena->seats[parent].fork_into = seat;
    arena_ring(&crew->arena->seats[parent]);
}

void crew_kill(stress_crew *crew, int seat)
{
    crew_member *member = &crew->members[seat];
    if (member->state != SEAT_FILLED)
        return;
    member->is_killed = true;
    kill(member->pid, SIGKILL);
}

bool crew_has_minted(const stress_crew *crew, int seat)
{
    for (size_t i = first_thread(crew, seat); i < first_thread(crew, seat + 1); i++)
        if (crew->arena->threads[i].trail.begun > 0)
            return true;
    return false;
}

static void poll_fork(stress_crew *crew, int seat)
{
    crew_member *parent = &crew->members[crew->members[seat].parent];
    shared_seat *shared = &crew->arena->seats[seat];
    if (shared->is_forked) {
        parent->is_forking = false;
        crew->forks++;
        fill(crew, seat, shared->forked_pid);
    } else if (!parent->is_forking) {
        vacate(crew, seat); /* the parent's life ended before it saw the order */
    }
}

static void explain_death(stress_crew *crew, int seat, int status)
{
    const sleet_error *failure = &crew->arena->seats[seat].failure;
    bool was_ordered =
        crew->members[seat].is_killed && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
    if (failure->code && !crew->failure.code)
        crew->failure = *failure;
    else if (WIFSIGNALED(status) && !was_ordered)
        crew_fail(crew, "process %d died of signal %d (%s)", seat, WTERMSIG(status),
                  strsignal(WTERMSIG(status)));
    else if (WIFEXITED(status) && WEXITSTATUS(status) != 0)
        crew_fail(crew, "process %d exited with status %d", seat, WEXITSTATUS(status));
}

static void poll_process(stress_crew *crew, int seat)
{
    crew_member *member = &crew->members[seat];
    int status;
    pid_t pid = waitpid(member->pid, &status, WNOHANG | WUNTRACED | WCONTINUED);
    if (pid == 0)
        return;
    if (pid > 0 && (WIFSTOPPED(status) || WIFCONTINUED(status))) {
        member->is_stopped = WIFSTOPPED(status);
        return;
    }
    if (pid < 0)
        crew_fail(crew, "cannot wait for process %d: %s", seat, strerror(errno));
    else
        explain_death(crew, seat, status);
    vacate(crew, seat);
}

void crew_poll(stress_crew *crew)
{
    int seats = (int)crew->arena->settings->processes;
    for (int seat = 0; seat < seats; seat++)
        if (crew->members[seat].state == SEAT_FILLED)
            poll_process(crew, seat);
    /* After the deaths, so that no seat waits on one that a new life has since taken. */
    for (int seat = 0; seat < seats; seat++)
        if (crew->members[seat].state == SEAT_AWAITING_FORK)
            poll_fork(crew, seat);
}
