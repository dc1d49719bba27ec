/* sleet_metrics and sleet_metrics_of. With option strings as its arguments, prints those
 * generators' page instead. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/timex.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "support/support.h"

enum { GENERATORS = 5 };

static int64_t step_s;
static char text[1 << 16];

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int status = (int)syscall(SYS_clock_gettime, clock_id, tp);
    if (status == 0 && clock_id == CLOCK_REALTIME)
        tp->tv_sec += step_s;
    return status;
}

static double value_of(const char *name)
{
    char start[128];
    snprintf(start, sizeof start, "\nsleet_%s{datacenter=\"3\",machine=\"9\"} ", name);
    assert_contains(text, start);
    return strtod(strstr(text, start) + strlen(start), NULL);
}

static sleet *open_generator(const char *registry, const char *more)
{
    char options[256];
    snprintf(options, sizeof options, "datacenter=3 machine=9 keeper=manual registry=%s %s",
             registry, more);
    sleet *gen = sleet_open(options, NULL);
    assert_non_null(gen);
    return gen;
}

TEST(shows_the_statistics_in_seconds)
{
    sleet *gen = open_generator(test_directory(), "window=1000s");
    assert_true(sleet_metrics(gen, text, sizeof text) > 0);
    assert_float_equal(value_of("window_seconds"), 1000, 0);
    assert_in_range(value_of("fence_seconds"), 900, 1000);
    assert_float_equal(value_of("claims_total"), 1, 0);
    assert_float_equal(value_of("clock_steps_back_total"), 0, 0);
    assert_in_range(value_of("remaining_seconds") + (double)time(NULL), 3487858200, 3487858300);

    step_s = -100;
    sleet_maintain(gen);
    sleet_metrics(gen, text, sizeof text);
    assert_float_equal(value_of("clock_offset_seconds"), 100, 1);
    assert_float_equal(value_of("clock_steps_back_total"), 1, 0);
    assert_float_equal(value_of("clock_steps_forward_total"), 0, 0);
    sleet_close(gen);
}

TEST(shows_a_stall_and_no_fence)
{
    sleet *gen = open_generator("none", "max_skew=1s");
    step_s += 100;
    sleet_maintain(gen);
    sleet_metrics(gen, text, sizeof text);
    assert_float_equal(value_of("clock_offset_seconds"), -100, 1);
    assert_float_equal(value_of("stalled"), 1, 0);
    assert_contains(text, "sleet_fence_seconds{datacenter=\"3\",machine=\"9\"} +Inf\n");
    sleet_close(gen);
}

TEST(shows_the_kernels_bound_on_the_clocks_error)
{
    struct timex clock = {0};
    if (adjtimex(&clock) < 0)
        skip();
    setenv("SLEET_ALLOW_ADJTIMEX", "1", 1); /* the tests may run in a container */
    sleet *gen = open_generator("none", "");
    /* The bound may change between two looks. */
    long shown_us = -1;
    for (int look = 0; look < 100 && shown_us != clock.maxerror; look++) {
        adjtimex(&clock);
        sleet_metrics(gen, text, sizeof text);
        shown_us = (long)(value_of("clock_max_error_seconds") * 1e7 + 5) / 10;
    }
    assert_int_equal(shown_us, clock.maxerror);
    unsetenv("SLEET_ALLOW_ADJTIMEX");
    sleet_close(gen);
}

enum { HAS_BOUND = 40, LACKS_BOUND, NO_FILTER };

/* The exit status of a process that scrapes while `action` meets the calls that read the bound. */
static int scrape_under_filter(uint32_t action, const char *allowed)
{
    pid_t child = fork();
    if (child == 0) {
        struct sock_filter rules[] = {
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_adjtimex, 1, 0),
            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_adjtime, 0, 1),
            BPF_STMT(BPF_RET | BPF_K, action),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        };
        if (adjtimex(&(struct timex){0}) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(rules), rules}) !=
                0)
            _exit(NO_FILTER);
        if (allowed ? setenv("SLEET_ALLOW_ADJTIMEX", allowed, 1) : unsetenv("SLEET_ALLOW_ADJTIMEX"))
            _exit(1);
        if (sleet_metrics(open_generator("none", ""), text, sizeof text) <= 0)
            _exit(1);
        _exit(strstr(text, "clock_max_error") ? HAS_BOUND : LACKS_BOUND);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

TEST(a_system_call_filter_never_kills_a_scrape)
{
    if (scrape_under_filter(SECCOMP_RET_ALLOW, "1") == NO_FILTER)
        skip();
    assert_int_equal(scrape_under_filter(SECCOMP_RET_KILL_PROCESS, NULL), LACKS_BOUND);
    assert_int_equal(scrape_under_filter(SECCOMP_RET_KILL_PROCESS, "0"), LACKS_BOUND);
    assert_int_equal(scrape_under_filter(SECCOMP_RET_ERRNO | EPERM, "1"), LACKS_BOUND);
    assert_int_equal(scrape_under_filter(SECCOMP_RET_ALLOW, "1"), HAS_BOUND);
}

TEST(cuts_short_as_snprintf_does)
{
    sleet *gen = open_generator("none", "");
    int length = sleet_metrics(gen, text, sizeof text);
    assert_int_equal(length, strlen(text));
    for (size_t size = 0; size < 400; size++) {
        char part[401];
        memset(part, '#', sizeof part);
        /* A minus sign may come or go between two calls. */
        assert_in_range(sleet_metrics(gen, size ? part : NULL, size), length - 1, length + 1);
        assert_int_equal(part[size], '#');
        assert_true(size == 0 || strnlen(part, size) == size - 1);
    }
    assert_int_equal(sleet_metrics(gen, NULL, 1), SLEET_EINVAL);
    assert_int_equal(sleet_metrics(NULL, text, sizeof text), SLEET_EINVAL);
    sleet_close(gen);
}

/* Returns how many series the page has, none of which may come twice. */
static size_t count_distinct_series(void)
{
    const char *series[512];
    size_t count = 0;
    for (char *rest = text, *line; (line = strtok_r(rest, "\n", &rest));) {
        /* A comment is compared whole, and a sample without its value. */
        if (*line != '#')
            *strrchr(line, ' ') = '\0';
        for (size_t i = 0; i < count; i++)
            assert_string_not_equal(series[i], line);
        assert_true(count < COUNT(series));
        series[count++] = line;
    }
    size_t samples = 0;
    for (size_t i = 0; i < count; i++)
        samples += *series[i] != '#';
    return samples;
}

TEST(generators_with_one_machine_id_share_a_page)
{
    sleet *gens[GENERATORS] = {
        open_generator(test_directory(), ""),
        open_generator(test_directory(), ""),
        open_generator("none", ""),
        open_generator("none", "layout=discord"),
        open_generator("none", "epoch=2020-01-01"),
    };
    assert_true(sleet_metrics(gens[0], text, sizeof text) > 0);
    size_t each = count_distinct_series();
    assert_true(each > 5);
    for (size_t count = 1; count <= GENERATORS; count++) {
        int length = sleet_metrics_of(gens, count, text, sizeof text);
        assert_int_equal(length, strlen(text));
        assert_int_equal(count_distinct_series(), count * each);
    }

    assert_true(sleet_metrics_of((sleet *[]){gens[0], gens[0]}, 2, text, sizeof text) > 0);
    assert_true(count_distinct_series() >= each);
    assert_int_equal(sleet_metrics_of((sleet *[]){gens[0], NULL}, 2, text, sizeof text),
                     SLEET_EINVAL);
    for (size_t i = 0; i < GENERATORS; i++)
        sleet_close(gens[i]);
}

static int print_metrics(char **options, size_t count)
{
    sleet *gens[GENERATORS];
    if (count > GENERATORS)
        return 2;
    for (size_t i = 0; i < count; i++)
        gens[i] = sleet_open(options[i], NULL);
    int length = sleet_metrics_of(gens, count, text, sizeof text);
    for (size_t i = 0; i < count; i++)
        sleet_close(gens[i]);
    return length < 0 || fputs(text, stdout) < 0;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return print_metrics(argv + 1, (size_t)argc - 1);
    return test_run_all();
}
