/* What a test and a holder process tell each other, through a mapped file. */
#ifndef TEST_BOARD_H
#define TEST_BOARD_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { BOARD_GENERATORS_MAX = 25 };

typedef struct {
    _Atomic int64_t minted;
    _Atomic int64_t last_id;
    _Atomic int64_t refusals;    /* of any kind, since the first ID */
    _Atomic int64_t fenced;      /* those of them with SLEET_ELEASE */
    _Atomic int64_t last_result; /* 0 after an ID, or the code of the last open or mint */
    _Atomic int64_t claims;
    _Atomic int64_t registry_errors;
} board_generator;

typedef struct {
    /* Set before the holder starts. */
    char options[1024];
    int generator_count;
    int64_t skew_s;

    atomic_bool ready; /* the holder has started */
    atomic_bool go;
    atomic_bool stop;
    board_generator generators[BOARD_GENERATORS_MAX];
} test_board;

#endif
