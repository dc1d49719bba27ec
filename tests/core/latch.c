/* The latch under real threads, which on a weakly ordered CPU also tries its barriers. */
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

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

TEST(no_reader_sees_a_mix_and_no_update_is_lost)
{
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

static char *guarded_page;

static void publish_twice(int number)
{
    (void)number;
    for (int turn = 0; turn < 2; turn++) {
        uint64_t value[WORDS], word = read_whole(value);
        for (int i = 0; i < WORDS; i++)
            value[i]++;
        sleet_latch_publish(&latch, word, value, sizeof value, 1);
    }
    mprotect(guarded_page, 1, PROT_READ | PROT_WRITE);
}

/* Its buffer ends on a read-only page, so it stops halfway while its copy is filled again. */
TEST(a_reader_that_is_overtaken_reads_again)
{
    size_t page = (size_t)getpagesize();
    guarded_page = (char *)test_shared_memory(2 * page) + page;
    uint64_t before[WORDS], *value = (uint64_t *)guarded_page - WORDS / 2;
    publish_twice(0);
    read_whole(before);
    struct sigaction former;
    assert_int_equal(sigaction(SIGSEGV, &(struct sigaction){.sa_handler = publish_twice}, &former),
                     0);
    assert_int_equal(mprotect(guarded_page, 1, PROT_READ), 0);
    read_whole(value);
    assert_int_equal(sigaction(SIGSEGV, &former, NULL), 0);
    assert_int_equal(torn, 0);
    assert_int_equal(value[0], before[0] + 2);
}
