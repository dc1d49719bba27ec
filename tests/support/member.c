/* A process for tests to kill. It prints a few IDs every millisecond, and each new error once.
 *
 *     member OPTIONS          mints until SIGTERM, and then closes
 *     member OPTIONS idle     mints once, and then makes no call
 *     member OPTIONS cloned   calls sleet_maintain too, and SIGUSR1 makes a copy of it */
#include <sleet.h>

#include <inttypes.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static volatile sig_atomic_t last_signal;

static void note_signal(int number)
{
    last_signal = number;
}

static void complain(const char *message)
{
    static char last[256];
    if (strcmp(message, last) != 0)
        fprintf(stderr, "%s\n", message);
    snprintf(last, sizeof last, "%s", message);
}

static sleet_statistics statistics_of(sleet *gen)
{
    sleet_statistics statistics = {0};
    sleet_stats(gen, &statistics, sizeof statistics);
    return statistics;
}

/* One write for all, so that a kill leaves no half of a line. */
static bool mint(sleet *gen)
{
    int64_t id = 0;
    for (int i = 0; i < 3 && (id = sleet_next(gen)) >= 0; i++)
        printf("%" PRId64 "\n", id);
    fflush(stdout);
    if (id < 0) {
        char message[256];
        snprintf(message, sizeof message, "error %" PRId64 ": %.200s", id,
                 statistics_of(gen).last_error);
        complain(message);
    }
    return id >= 0;
}

/* As a restored snapshot does: no fork handler runs, so the library is not told. Nothing can guard
 * the window that the copy is born with, so the copy sleeps through it. It dies with its parent. */
static void clone_self(sleet *gen)
{
    int64_t fence_ns = statistics_of(gen).fence_ns;
    pid_t parent = getpid();
    if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) != 0)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(0);
    usleep((useconds_t)(fence_ns / 1000 + 2000));
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    const char *mode = argc > 2 ? argv[2] : "";
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGTERM, note_signal);
    signal(SIGUSR1, note_signal);

    sleet *gen;
    sleet_error error;
    while (!(gen = sleet_open(argv[1], &error))) {
        complain(error.message);
        if (error.code == SLEET_EINVAL || last_signal == SIGTERM)
            return 1;
        usleep(20000);
    }
    for (bool is_idle = false; last_signal != SIGTERM; usleep(1000)) {
        if (last_signal == SIGUSR1) {
            last_signal = 0;
            clone_self(gen);
        }
        if (strcmp(mode, "cloned") == 0)
            sleet_maintain(gen);
        if (!is_idle)
            is_idle = mint(gen) && strcmp(mode, "idle") == 0;
    }
    sleet_close(gen);
    return 0;
}
