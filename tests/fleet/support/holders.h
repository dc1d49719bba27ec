/* Starting holder processes, and checking every ID that they minted. Their layouts must have 12
 * bits of sequence at the bottom. */
#ifndef TEST_HOLDERS_H
#define TEST_HOLDERS_H

#include <sys/types.h>

#include "board.h"

typedef struct {
    pid_t pid; /* 0 once it has ended */
    const char *directory;
    test_board *board;
    board_generator *first;
} test_holder;

/* Its generators open once board->go is set. */
test_holder *holder_prepare(int generators, int64_t skew_s, const char *options,
                            const char *address);

/* One generator, which opens at once. */
test_holder *holder_start(int64_t skew_s, const char *options, const char *address);

void holder_signal(const test_holder *holder, int number);
void holder_stop(test_holder *holder);
void holder_kill(test_holder *holder);

/* Waits for an ID that it had not minted before this call. */
void holder_await_id(const test_holder *holder);

/* Stops the holders. Then checks that each generator's IDs rise, and that no two generators minted
 * with one machine ID in one tick, which rules out duplicates and near misses alike. Those
 * with `share` count as one, and have no ID in common. */
void holders_check(void);

/* As a cmocka teardown: kills what a failed test left running. */
int holders_clear(void **state);

#endif
