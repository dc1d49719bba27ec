/* The rseq commit of this CPU, alone. It needs a real kernel: ./dev vm --arm64 brings one. */
#include <sched.h>
#include <signal.h>
#include <sys/time.h>

#include "arch.h"
#include "support/support.h"

enum { INTERRUPTIONS = 3000 };

static ptrdiff_t area;
static uint32_t cpu;
static uint64_t word;
static uint64_t added_by_handler;

static void stay_on_one_cpu(void)
{
    if (sleet_arch_rseq_open(&area))
        skip();
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    cpu = (uint32_t)sched_getcpu();
    CPU_SET(cpu, &cpus);
    assert_int_equal(sched_setaffinity(0, sizeof cpus, &cpus), 0);
}

static void it_commits_only_on_its_cpu_and_value(void **state)
{
    (void)state;
    stay_on_one_cpu();
    assert_int_equal(sleet_arch_rseq_cpu(area), cpu);
    assert_int_equal(sleet_arch_cpu(), cpu);

    const uint64_t high = UINT64_C(1) << 40;
    word = high + 1;
    assert_false(sleet_arch_rseq_cas(area, cpu + 1, &word, high + 1, 7));
    assert_false(sleet_arch_rseq_cas(area, cpu, &word, 1, 7));
    assert_int_equal(word, high + 1);
    while (!sleet_arch_rseq_cas(area, cpu, &word, high + 1, 3 * high))
        assert_int_equal(word, high + 1);
    assert_int_equal(word, 3 * high);
}

static void add_one(void)
{
    uint64_t seen;
    do
        seen = sleet_arch_load(&word);
    while (!sleet_arch_rseq_cas(area, cpu, &word, seen, seen + 1));
}

static void interrupt(int number)
{
    (void)number;
    add_one();
    sleet_arch_increment(&added_by_handler);
}

/* A signal between the comparison and the store would lose the handler's addition. */
static void an_interrupted_commit_loses_nothing(void **state)
{
    (void)state;
    stay_on_one_cpu();
    word = 0;
    assert_int_equal(sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt}, NULL), 0);

    uint64_t added = 0;
    for (uint64_t round = 0; round < INTERRUPTIONS; round++) {
        assert_int_equal(setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 100}}, NULL),
                         0);
        for (; sleet_arch_load(&added_by_handler) == round; added++)
            add_one();
    }
    assert_int_equal(word, added + INTERRUPTIONS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_commits_only_on_its_cpu_and_value),
        cmocka_unit_test(an_interrupted_commit_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
