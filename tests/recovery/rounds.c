#include "rounds.h"

void (*rounds_before_turn)(const sleet *gen);

/* For each millisecond, who has minted in it under each machine ID. */
enum { TICKS = 1 << 14, MACHINES = 32 };
typedef struct {
    int64_t unix_ms;
    const void *minters[MACHINES];
} tick_record;
static tick_record ticks[TICKS];

int rounds_setup(void **state)
{
    int status = share_setup(state);
    fake_time_detach(20);
    memset(ticks, 0, sizeof ticks);
    rounds_before_turn = NULL;
    return status;
}

int64_t rounds_try(sleet *gen)
{
    int64_t id = sleet_try_next(gen);
    if (id < 0)
        return id;
    sleet_parts parts = rig_parts(gen, id);
    tick_record *tick = &ticks[parts.unix_ms % TICKS];
    if (tick->unix_ms != parts.unix_ms)
        *tick = (tick_record){.unix_ms = parts.unix_ms};
    if (tick->minters[parts.machine] && tick->minters[parts.machine] != gen)
        fail_msg("two generators minted as machine %d in one tick", (int)parts.machine);
    tick->minters[parts.machine] = gen;
    return id;
}

void rounds_run(sleet *first, sleet *second, int64_t ns)
{
    for (; ns > 0; ns -= MS) {
        fake_time_pass(MS);
        for (sleet **gen = (sleet *[]){first, second, NULL}; *gen; gen++) {
            if (rounds_before_turn)
                rounds_before_turn(*gen);
            assert_true(sleet_maintain(*gen) > 0);
            rounds_try(*gen);
        }
    }
}
