/* The latch under real threads, which on a weakly ordered CPU also tries its barriers. */
#include <pthread.h>

#include "rig.h"
#include "segment/latch.h"

enum { WRITERS = 3, EACH = 20000, WORDS = 40 };

static sleet_latch latch;
static atomic_int writing, torn;

/* All words of a value are equal. */
static uint64_t read_whole(uint64_t value[WORDS])
{
    uint64_t word = sleet_latch_read(&latch, value, WORDS * sizeof *value);
    for (int i = 1; i < WORDS; i++)
        torn += value[i] != value[0];
    return word;
}

static void *count_up(void *writer)
{
    for (int done = 0; done < EACH;) {
        uint64_t value[WORDS], word = read_whole(value);
        for (int i = 0; i < WORDS; i++)
            value[i]++;
        done += sleet_latch_publish(&latch, word, value, sizeof value, (uintptr_t)writer) ==
                SLEET_PUBLISHED;
    }
    writing--;
    return NULL;
}

static void no_reader_sees_a_mix_and_no_update_is_lost(void **state)
{
    (void)state;
    pthread_t threads[WRITERS];
    char names[WRITERS]; /* their addresses are */
    writing = WRITERS;
    for (int i = 0; i < WRITERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, count_up, &names[i]), 0);
    uint64_t value[WORDS] = {0};
    for (uint64_t before = 0; writing; before = value[0]) {
        read_whole(value);
        torn += value[0] < before;
    }
    for (int i = 0; i < WRITERS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    read_whole(value);
    assert_int_equal(torn, 0);
    assert_int_equal(value[0], WRITERS * EACH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_reader_sees_a_mix_and_no_update_is_lost)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
