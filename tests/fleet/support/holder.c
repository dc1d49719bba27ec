/* A process that mints steadily, for tests to freeze, cut off and kill. `holder DIRECTORY` follows
 * DIRECTORY/board, and writes generator N's IDs to DIRECTORY/N. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sleet.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "board.h"

enum { BURST = 40 };

static test_board *board;
static int64_t skew_s;

/* Takes the place of libc's for the library, so only this process's wall clock is off. */
int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int status = (int)syscall(SYS_clock_gettime, clock_id, tp);
    if (status == 0 && clock_id == CLOCK_REALTIME)
        tp->tv_sec += skew_s;
    return status;
}

static void pause_ms(int ms)
{
    nanosleep(&(struct timespec){0, ms * 1000000L}, NULL);
}

static void mint_burst(sleet *gen, board_generator *report, int output)
{
    int64_t ids[BURST], result = 0;
    int count = 0;
    while (count < BURST && (result = sleet_try_next(gen)) >= 0)
        ids[count++] = result;
    ssize_t size = count * (ssize_t)sizeof *ids;
    sleet_statistics statistics;
    if ((count && write(output, ids, (size_t)size) != size) ||
        sleet_stats(gen, &statistics, sizeof statistics) != 0)
        abort();

    report->claims = (int64_t)statistics.claims;
    report->registry_errors = (int64_t)statistics.registry_errors;
    if (count)
        report->last_id = ids[count - 1];
    report->minted += count;
    report->refusals += result < 0 && report->minted > 0;
    report->fenced += result == SLEET_ELEASE && report->minted > 0;
    report->last_result = result < 0 ? result : 0;
}

static void *hold(void *argument)
{
    board_generator *report = argument;
    char name[16];
    snprintf(name, sizeof name, "%d", (int)(report - board->generators));
    int output = open(name, O_WRONLY | O_CREAT | O_EXCL, 0600);
    while (!board->go)
        pause_ms(5);

    sleet *gen = NULL;
    sleet_error error;
    while (!board->stop && !(gen = sleet_open(board->options, &error))) {
        if (error.code != SLEET_EBUSY)
            fprintf(stderr, "holder: %s\n", error.message);
        report->last_result = error.code;
        pause_ms(50);
    }
    for (; !board->stop; pause_ms(board->generator_count > 1 ? 250 : 2))
        mint_burst(gen, report, output);
    sleet_close(gen);
    return NULL;
}

int main(int argc, char **argv)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (argc != 2 || chdir(argv[1]) != 0)
        return 2;
    board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, open("board", O_RDWR), 0);
    if (board == MAP_FAILED)
        return 2;
    skew_s = board->skew_s;

    pthread_t threads[BOARD_GENERATORS_MAX];
    int count = board->generator_count;
    for (int i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, hold, &board->generators[i]) != 0)
            abort();
    board->ready = true;
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
