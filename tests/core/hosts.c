/* Pinning, real-time threads, signals and a stopped process. */
#include <dirent.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/generator.h"
#include "rig.h"

static cpu_set_t affinity_of(pthread_t thread)
{
    cpu_set_t cpus;
    assert_int_equal(pthread_getaffinity_np(thread, sizeof cpus, &cpus), 0);
    return cpus;
}

static void pin_to(int cpu)
{
    cpu_set_t one = {0};
    CPU_SET((size_t)cpu, &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
}

RIG_TEST(a_pinned_opener_narrows_neither_lanes_nor_keeper)
{
    if (rig_cpu(1) < 0)
        skip();
    pin_to(rig_cpu(0));
    sleet *gen = rig_open("machine=1");
    assert_true(sleet_lane_of(&gen->minter.lanes, (uint32_t)rig_cpu(1))->line.word !=
                SLEET_WORD_NO_LANE);
    cpu_set_t keepers = affinity_of(gen->threads.stepper.id), ours = affinity_of(pthread_self());
    assert_true(CPU_COUNT(&keepers) > 1);
    assert_int_equal(CPU_COUNT(&ours), 1);
    sleet_close(gen);

    gen = rig_open("machine=1 keeper=%d", rig_cpu(1));
    keepers = affinity_of(gen->threads.stepper.id);
    assert_true(CPU_COUNT(&keepers) == 1 && CPU_ISSET((size_t)rig_cpu(1), &keepers));
    sleet_close(gen);
}

static bool threads_may_use(const sleet *gen, int cpu)
{
    cpu_set_t stepper = affinity_of(gen->threads.stepper.id),
              clock = affinity_of(gen->threads.clock.id);
    assert_true(CPU_EQUAL(&stepper, &clock));
    return CPU_ISSET((size_t)cpu, &stepper);
}

static void pin_in_a_child(void *unused)
{
    (void)unused;
    sleet *gen = rig_open("machine=5 keeper=manual");
    assert_int_equal(sleet_pin(gen, (unsigned)rig_cpu(1)), 0);
    cpu_set_t own = affinity_of(pthread_self());
    assert_true(CPU_COUNT(&own) == 1 && CPU_ISSET((size_t)rig_cpu(1), &own));
    sleet_close(gen);
}

/* In a process of its own, since a pinned CPU is never forgotten. */
static void pin_one_cpu_after_another(void *unused)
{
    (void)unused;
    sleet *gen = rig_open("machine=1"), *other = rig_open("machine=2");
    sleet *placed = rig_open("machine=3 keeper=%d", rig_cpu(0));
    test_join(test_fork(pin_in_a_child, NULL));
    assert_true(threads_may_use(gen, rig_cpu(0)) && threads_may_use(gen, rig_cpu(1)));

    assert_int_equal(sleet_pin(gen, (unsigned)rig_cpu(0)), 0);
    assert_false(threads_may_use(gen, rig_cpu(0)) || threads_may_use(other, rig_cpu(0)));
    assert_true(threads_may_use(placed, rig_cpu(0)));
    sleet_close(other);
    other = rig_open("machine=4");
    assert_false(threads_may_use(other, rig_cpu(0)));

    /* With none left, they may use all again. */
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        sleet_pin(gen, (unsigned)cpu);
    assert_true(threads_may_use(other, rig_cpu(0)) && threads_may_use(other, rig_cpu(1)));
    sleet_close(placed);
    sleet_close(other);
    sleet_close(gen);
}

RIG_TEST(own_threads_keep_off_pinned_cpus)
{
    if (rig_cpu(1) < 0)
        skip();
    test_join(test_fork(pin_one_cpu_after_another, NULL));
}

static void mint_where_pinning_is_forbidden(void *unused)
{
    (void)unused;
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sched_setaffinity, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    assert_int_equal(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    assert_int_equal(
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(rules), rules}), 0);
    sleet *gen = rig_open("machine=1");
    assert_int_equal(sleet_pin(gen, (unsigned)rig_cpu(0)), SLEET_EINVAL);
    assert_int_equal(errno, EPERM);
    rig_next(gen);
    sleet_close(gen);
}

RIG_TEST(pinning_that_fails_says_so)
{
    test_join(test_fork(mint_where_pinning_is_forbidden, NULL));
    sleet *gen = rig_open("machine=1");
    assert_int_equal(sleet_pin(gen, 8000), SLEET_EINVAL);
    assert_int_equal(sleet_pin(gen, UINT32_MAX), SLEET_EINVAL);
    rig_next(gen);
    sleet_close(gen);
}

/* A thread that spins at real-time priority can take its machine down, so no test has one. These
 * two check what the keeper needs beside it: another CPU, or else a waiting call that sleeps. */
RIG_TEST(a_real_time_opener_gets_ordinary_threads)
{
    pin_to(rig_cpu(0));
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}) != 0)
        skip();
    sleet *gen = sleet_open("machine=1", NULL);
    assert_int_equal(sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0}), 0);
    assert_non_null(gen);

    const pthread_t threads[] = {gen->threads.stepper.id, gen->threads.clock.id};
    for (size_t i = 0; i < COUNT(threads); i++) {
        int policy;
        assert_int_equal(pthread_getschedparam(threads[i], &policy, &(struct sched_param){0}), 0);
        assert_int_equal(policy, SCHED_OTHER);
        cpu_set_t cpus = affinity_of(threads[i]);
        assert_true(rig_cpu(1) < 0 || CPU_ISSET((size_t)rig_cpu(1), &cpus));
    }
    sleet_close(gen);
}

RIG_TEST(a_call_that_waits_for_the_keeper_sleeps_throughout)
{
    fake_time_detach(20);
    sleet *gen = rig_open("machine=1 clock=kernel window=50ms timeout=100ms");
    fake_disk.hangs = true;
    fake_time_pass(SECOND);
    int64_t before_ns = fake_time_slept_ns(), code = sleet_next(gen);
    int64_t slept_ns = fake_time_slept_ns() - before_ns;
    fake_disk.hangs = false;
    assert_int_equal(code, SLEET_ELEASE);
    assert_in_range(slept_ns, 99 * MS, 100 * MS);
    sleet_close(gen);
}

static int count_threads(void)
{
    DIR *tasks = opendir("/proc/self/task");
    int count = 0;
    for (struct dirent *entry; tasks && (entry = readdir(tasks));)
        count += entry->d_name[0] != '.';
    if (tasks)
        closedir(tasks);
    return count;
}

RIG_TEST(a_manual_keeper_starts_no_thread)
{
    fake_time_detach(20);
    int before = count_threads();
    sleet *gen = rig_open("machine=1 registry=none" STEPPED);
    rig_run(gen, 200 * SECOND);
    assert_in_range(count_threads(), 1, before);
    sleet_close(gen);
}

RIG_TEST(the_keeper_takes_no_signals)
{
    sleet *gen = rig_open("machine=1");
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR2);
    assert_int_equal(pthread_sigmask(SIG_BLOCK, &set, NULL), 0);
    assert_int_equal(kill(getpid(), SIGUSR2), 0); /* would end the process, if any thread took it */
    test_sleep_ms(20);
    assert_int_equal(sigtimedwait(&set, NULL, &(struct timespec){0}), SIGUSR2);
    sleet_close(gen);
}

enum { BY_HANDLER = 2000, BY_THREAD_MAX = 4000000 };
static int64_t ids[BY_HANDLER + BY_THREAD_MAX];
static sleet *signalled_gen;
static volatile sig_atomic_t handled;

static void mint_in_handler(int number)
{
    (void)number;
    if (handled < BY_HANDLER) {
        ids[handled] = sleet_next(signalled_gen); /* NOLINT(*-signal-handler,cert-*) */
        handled = handled + 1;
    } else { /* on a slow machine the signals could leave the thread no time to do this */
        setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL); /* NOLINT(*-signal-handler,cert-*) */
    }
}

RIG_TEST(a_signal_handler_gets_unique_ids)
{
    static const char *const ways[] = {"", "order=strict", "clock=kernel"};
    assert_int_equal(sigaction(SIGALRM, &(struct sigaction){.sa_handler = mint_in_handler}, NULL),
                     0);
    for (size_t i = 0; i < COUNT(ways); i++) {
        sleet *gen = signalled_gen = rig_open("layout=time:41,sequence:22 %s", ways[i]);
        assert_int_equal(sleet_warm(gen), 0);
        handled = 0;
        assert_int_equal(setitimer(ITIMER_REAL, &(struct itimerval){{0, 25}, {0, 25}}, NULL), 0);
        size_t count = BY_HANDLER;
        while (handled < BY_HANDLER && count < COUNT(ids))
            ids[count++] = sleet_next(gen);
        assert_int_equal(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL), 0);
        /* There may be fewer: ThreadSanitizer holds a signal back until the next atomic access. */
        size_t by_handler = (size_t)handled;
        handled = BY_HANDLER;
        assert_true(by_handler > 0);
        for (size_t n = BY_HANDLER + 1; n < count; n++)
            assert_true(ids[n] > ids[n - 1]);
        memmove(ids + by_handler, ids + BY_HANDLER, (count - BY_HANDLER) * sizeof *ids);
        rig_assert_unique(ids, by_handler + count - BY_HANDLER);
        sleet_close(gen);
    }
}

static void mint_around_a_stop(void *unused)
{
    (void)unused;
    sleet *gen = rig_open("machine=1 window=100ms timeout=60s");
    rig_next(gen);
    raise(SIGSTOP);
    int64_t woken_ms = rig_wall_ms();
    assert_true(rig_parts(gen, rig_next(gen)).unix_ms >= woken_ms - 1);
}

/* Longer than both the window and a snapshot's span, so no different from a minute. */
RIG_TEST(after_a_stop_the_first_id_has_the_present_time)
{
    pid_t child = test_fork(mint_around_a_stop, NULL);
    int status;
    assert_int_equal(waitpid(child, &status, WUNTRACED), child);
    test_sleep_ms(600);
    assert_int_equal(kill(child, SIGCONT), 0);
    test_join(child);
}
