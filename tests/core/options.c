/* The option string: its syntax, and what each refusal says. */
#include "options/options.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "rig.h"

static sleet_options parsed;

static void parse(const char *text)
{
    sleet_error error;
    if (sleet_options_parse(&parsed, text, &error) != 0)
        fail_msg("%s: %s", text, error.message);
}

RIG_TEST(wrong_options_name_the_value_and_what_is_allowed)
{
    static const char *const cases[][3] = {
        {"machine=32", "machine=32", "0 to 31"},
        {"machine=-1", "machine=-1", "0 to 31"},
        {"machine=3x", "machine=3x", "0 to 31"},
        {"machine=", "machine is empty", "0 to 31"},
        {"machine= registry=/x", "machine is empty", "0 to 31"},
        {"registry=\tmachine=1", "registry is empty", "a directory"},
        {"machine=1 etcd_cacert=x", "etcd_cacert", "of etcd_ca etcd_cert"},
        {"machine=1 kube_ca=x", "kube_ca", "of kubernetes_server"},
        {"machine=1 registry=kubernetes://a@b/c", "'@'", "kubernetes_token_file"},
        {"machine=18446744073709551617", "machine=18446744073709551617", "0 to 31"},
        {"machine=30 machines=4", "machines=4", "0 to 31"},
        {"machines=0 machine=0", "machines=0", "1 to 32"},
        {"machine=1 datacenter=32", "datacenter=32", "0 to 31"},
        {"machine=1 layout=tsid datacenter=1", "datacenter=1", "no such field"},
        {"machine=1 layout=mastodon", "machine=1", "no such field"},
        {"", "machine must be given", "0 to 31"},
        {"machine=1 order=loose", "order=loose", "thread|strict"},
        {"machine=1 clock=ts", "clock=ts", "auto|tsc|kernel"},
        {"machine=1 order=loose", "order=loose", "thread|strict"},
        {"machine=1 keeper=some", "keeper=some", "manual"},
        {"machine=1 keeper=8000", "keeper=8000", "may be pinned"},
        {"machine=1 cpus=3-", "cpus=3-", "2,3,8-11"},
        {"machine=1 cpus=5-2", "cpus=5-2", "2,3,8-11"},
        {"machine=1 cpus=0,", "cpus=0,", "2,3,8-11"},
        {"machine=1 cpus=8000", "cpus=8000", "may use"},
        {"machine=1 window=2", "window=2", "10ms to 1h"},
        {"machine=1 window=1ms", "window=1ms", "10ms to 1h"},
        {"machine=1 timeout=-1s", "timeout=-1s", "unit"},
        {"machine=1 open_timeout=99999999999999h", "open_timeout=9", "1000h"},
        {"machine=1 max_skew=5", "max_skew=5", "off"},
        {"machine=1 tick=1500us", "tick=1500us", "whole milliseconds"},
        {"machine=1 after=-5", "after=-5", "an ID"},
        {"machine=1 layout=snow", "layout=snow", "sonyflake"},
        {"machine=1 epoch=1401277473", "seconds", "epoch=1401277473000"},
        {"machine=1 epoch=1401277473000000", "microseconds", "epoch=1401277473000?"},
        {"machine=1 epoch=1401277473000000000", "nanoseconds", "epoch=1401277473000?"},
        {"machine=1 epoch=2200-01-01", "2200-01-01", "in the future"},
        {"machine=1 epoch=yesterday", "epoch=yesterday", "RFC 3339"},
        {"machine=1 registry=", "registry is empty", "a directory"},
        {"machine=1 registry=etc://a:1/b", "registry=etc:", "etcd://"},
        {"machine=1 registry=127.0.0.1:2379", "registry=127.0.0.1:", "etcd://"},
        {"machine=auto registry=none", "machine=auto", "give a number"},
        {"mashine=1", "mashine=1", "machine"},
        {"machine", "'machine'", "name=value"},
        {"machine=1 label='open", "label", "quote"},
        {"machine=1 label='a'b", "label", "quote"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *message = rig_refused(SLEET_EINVAL, "%s", cases[i][0]);
        assert_contains(message, cases[i][1]);
        assert_contains(message, cases[i][2]);
    }
}

RIG_TEST(a_refusal_repeats_no_password)
{
    static const char *const cases[] = {
        "password=98765", "etcd_password=a98765", "registry=etcd://me:98765@127.0.0.1:1/x",
        "registry=https://me:98765@127.0.0.1:1/x", "etcd://me:98765@127.0.0.1:1/x"};
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_null(strstr(rig_refused(SLEET_EINVAL, "machine=1 %s", cases[i]), "98765"));
}

RIG_TEST(values_may_be_quoted_and_the_last_counts)
{
    parse("  machine=1\tlabel = 'a \\'b\\' \\\\ machine=7'\n machine='2' etcd_user=x\\ y ");
    assert_string_equal(parsed.label, "a 'b' \\ machine=7");
    assert_string_equal(parsed.of_registry[0].value, "x y");
    assert_int_equal(parsed.machine, 2);

    static const char *const labels[][2] = {{"label= machine=3", ""},
                                            {"label= a=b", "a=b"},
                                            {"label= machine", "machine"},
                                            {"label=machine=3", "machine=3"},
                                            {"label = machine=3", "machine=3"}};
    for (size_t i = 0; i < COUNT(labels); i++) {
        parse(labels[i][0]);
        assert_string_equal(parsed.label, labels[i][1]);
    }
}

RIG_TEST(each_scheme_has_its_window)
{
    static const struct {
        const char *options;
        int64_t seconds;
    } cases[] = {{"", 2},
                 {"registry=local", 2},
                 {"registry=etcd://127.0.0.1:1/a", 10},
                 {"registry=etcds://127.0.0.1:1/a", 10},
                 {"registry=kubernetes://a/b", 10}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        sleet *plan = sleet_inspect(cases[i].options, NULL);
        assert_non_null(plan);
        assert_int_equal(rig_describe(plan).window_ns, cases[i].seconds * SECOND);
        sleet_close(plan);
    }
}

RIG_TEST(durations_and_times_are_read_exactly)
{
    parse("window=1.5s timeout=250us open_timeout=2m max_skew=1h tick=10ms");
    assert_int_equal(parsed.window_ns, 1500 * MS);
    assert_int_equal(parsed.timeout_ns, 250000);
    assert_int_equal(parsed.open_timeout_ns, 120 * SECOND);
    assert_int_equal(parsed.max_skew_ns, HOUR);
    assert_int_equal(parsed.layout.info.tick_ms, 10);
    parse("timeout=0 max_skew=off epoch=2015-01-01T01:00:00+01:00");
    assert_int_equal(parsed.timeout_ns, 0);
    assert_int_equal(parsed.max_skew_ns, INT64_MAX);
    assert_int_equal(parsed.layout.info.epoch_ms, 1420070400000);
}

RIG_TEST(long_input_is_refused)
{
    static char text[SLEET_OPTIONS_LENGTH_MAX + 2];
    memset(text, ' ', sizeof text - 2);
    parse(text);
    text[sizeof text - 2] = ' ';
    sleet_error error;
    assert_null(sleet_open(text, &error));
    assert_contains(error.message, "at most 8191 bytes");
    assert_contains(rig_refused(SLEET_EINVAL, "machine=1 label=%064d", 0), "at most 63 bytes");
    assert_contains(rig_refused(SLEET_EINVAL, "machine=1 registry=/%04000d", 0), "at most");
}

RIG_TEST(auto_needs_a_named_registry)
{
    unsetenv("SLEET_REGISTRY");
    assert_contains(rig_refused(SLEET_EINVAL, "machine=auto"), "SLEET_REGISTRY");
    assert_contains(rig_refused(SLEET_EINVAL, "machine=1 datacenter=auto"), "SLEET_REGISTRY");
    sleet_close(rig_open("machine=auto registry=%s", rig_registry()));
}

RIG_TEST(inspecting_touches_nothing_and_mints_nothing)
{
    sleet *gen = sleet_inspect("layout=baidu", NULL);
    assert_non_null(gen);
    assert_int_equal(rig_describe(gen).machine, -1);
    assert_int_equal(sleet_next(gen), SLEET_EINVAL);
    assert_int_equal(sleet_maintain(gen), SLEET_EINVAL);
    sleet_close(gen);
    struct stat status;
    assert_int_equal(stat(rig_registry(), &status), -1);
}

RIG_TEST(null_is_refused_everywhere)
{
    int64_t id;
    assert_null(sleet_open(NULL, NULL));
    assert_int_equal(sleet_next(NULL), SLEET_EINVAL);
    assert_int_equal(sleet_try_next(NULL), SLEET_EINVAL);
    assert_int_equal(sleet_next_after(NULL, 1), SLEET_EINVAL);
    assert_int_equal(sleet_next_batch(NULL, &id, 1), SLEET_EINVAL);
    assert_int_equal(sleet_warm(NULL), SLEET_EINVAL);
    assert_int_equal(sleet_pin(NULL, 0), SLEET_EINVAL);
    sleet_close(NULL);
}

RIG_TEST(every_code_has_its_own_sentence)
{
    for (int code = SLEET_EIO - 1; code <= 0; code++)
        for (int other = code + 1; other <= 0; other++)
            assert_string_not_equal(sleet_strerror(code), sleet_strerror(other));
    assert_string_equal(sleet_strerror(INT32_MIN), sleet_strerror(1));
}
