/* Taking past ticks from a registry, and the span that they must lie in. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/system_clock.h"
#include "support/support.h"

#define Y2020 INT64_C(1577836800000)
#define COARSE "layout=sonyflake" /* 10 ms ticks */

static sleet_registry *registry;
static sleet_error error;
static void (*at_sync)(void); /* runs once */

int __wrap_fdatasync(int descriptor)
{
    (void)descriptor;
    void (*hook)(void) = at_sync;
    at_sync = NULL;
    if (hook)
        hook();
    return 0;
}

static int set_up(void **state)
{
    (void)state;
    char path[300];
    snprintf(path, sizeof path, "%s/registry", test_directory());
    return setenv("SLEET_REGISTRY", path, 1);
}

static void use(const char *options)
{
    sleet_registry_close(registry);
    registry = sleet_registry_open(options, NULL);
    assert_non_null(registry);
}

static int fill(int64_t machine, int64_t first_ms, int64_t last_ms)
{
    return sleet_registry_backfill(registry, 0, machine, first_ms, last_ms, &error);
}

static int64_t now_ms(void)
{
    return sleet_wall_ns() / SLEET_MS_NS;
}

static void keep_node(const sleet_node *node, void *kept)
{
    *(sleet_node *)kept = *node;
}

TEST_WITH(a_tick_is_given_out_once, set_up, NULL)
{
    use(COARSE);
    assert_int_equal(fill(1, Y2020, Y2020 + 102), 0);
    assert_int_equal(fill(1, Y2020, Y2020 + 102), SLEET_EBUSY);
    assert_contains(error.message, "has its mark at 2020-01-01T00:00:00.102Z");
    assert_int_equal(fill(1, Y2020 + 109, Y2020 + 200), SLEET_EBUSY); /* the mark's own tick */
    assert_int_equal(fill(1, Y2020 + 110, Y2020 + 200), 0);
    assert_int_equal(fill(2, Y2020, Y2020), 0);
}

TEST_WITH(the_first_tick_of_unix_time_is_given_out_once, set_up, NULL)
{
    use("epoch=0");
    assert_int_equal(fill(1, 0, 0), 0);
    assert_int_equal(fill(1, 0, 0), SLEET_EBUSY);
}

TEST_WITH(generators_and_back_fills_keep_clear_of_each_other, set_up, NULL)
{
    use(COARSE);
    int64_t last_ms = now_ms() + 50;
    assert_int_equal(fill(1, Y2020, last_ms), 0);
    sleet *gen = sleet_open(COARSE " machine=1 timeout=1m", NULL);
    assert_non_null(gen);
    assert_int_equal(fill(1, last_ms + 60000, last_ms + 60000), SLEET_EBUSY);
    assert_contains(error.message, "held by");
    sleet_close(gen); /* lowers the mark, having minted nothing */
    assert_int_equal(fill(1, last_ms, last_ms), SLEET_EBUSY);

    gen = sleet_open(COARSE " machine=1 timeout=1m", NULL);
    sleet_parts parts;
    assert_int_equal(sleet_decode(sleet_layout_of(gen), sleet_next(gen), &parts), 0);
    assert_true(parts.unix_ms > last_ms);
    sleet_close(gen);
    assert_int_equal(fill(1, parts.unix_ms + 9, parts.unix_ms + 9), SLEET_EBUSY);
}

TEST_WITH(a_reservation_stays, set_up, NULL)
{
    use("label=history");
    assert_int_equal(sleet_registry_reserve(registry, 0, 1, NULL), 0);
    use("");
    assert_int_equal(fill(1, Y2020, Y2020 + 5), 0);
    sleet_node node;
    assert_int_equal(sleet_registry_list(registry, keep_node, &node, NULL), 0);
    assert_true(node.state == SLEET_NODE_RESERVED && node.mark_ms == Y2020 + 5);
    assert_string_equal(node.label, "history");
}

TEST_WITH(what_lies_outside_the_layout_is_refused_without_a_trace, set_up, NULL)
{
    use("");
    int64_t from_ms, until_ms;
    assert_int_equal(sleet_registry_span(registry, &from_ms, &until_ms, NULL), 0);
    assert_int_equal(from_ms, 1288834974657);
    assert_int_equal(until_ms, from_ms + (INT64_C(1) << 41));
    const int64_t cases[][3] = {{1, from_ms - 1, Y2020}, {1, Y2020, until_ms},
                                {1, Y2020 + 1, Y2020},   {1, INT64_MIN, INT64_MAX},
                                {32, Y2020, Y2020},      {-1, Y2020, Y2020}};
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_int_equal(fill(cases[i][0], cases[i][1], cases[i][2]), SLEET_EINVAL);
    assert_int_equal(access(getenv("SLEET_REGISTRY"), F_OK), -1);
    assert_int_equal(fill(1, from_ms, until_ms - 1), 0);
}

static int64_t cut_over_ms;

static void migrate(void)
{
    sleet_registry *other = sleet_registry_open(COARSE, NULL);
    sleet_layout *to = sleet_layout_open(COARSE " epoch=0", NULL);
    assert_int_equal(sleet_registry_migrate(other, to, cut_over_ms, NULL), 0);
    sleet_layout_close(to);
    sleet_registry_close(other);
}

TEST_WITH(a_tick_that_a_cut_over_splits_is_nobodys, set_up, NULL)
{
    int64_t tick_ms = now_ms() / 10 * 10 + 600000, from_ms, until_ms;
    cut_over_ms = tick_ms + 4;
    migrate();
    use(COARSE);
    assert_int_equal(sleet_registry_span(registry, &from_ms, &until_ms, NULL), 0);
    assert_int_equal(until_ms, tick_ms);
    assert_int_equal(fill(1, Y2020, tick_ms), SLEET_EINVAL);
    assert_int_equal(fill(1, Y2020, tick_ms - 1), 0);
    use(COARSE " epoch=0");
    assert_int_equal(sleet_registry_span(registry, &from_ms, &until_ms, NULL), 0);
    assert_int_equal(from_ms, tick_ms + 10);
    assert_int_equal(fill(1, tick_ms + 9, tick_ms + 20), SLEET_EINVAL);
    assert_int_equal(fill(1, tick_ms + 10, tick_ms + 20), 0);
}

TEST_WITH(a_migration_just_before_the_mark_is_seen, set_up, NULL)
{
    use(COARSE);
    assert_int_equal(fill(1, Y2020, Y2020), 0);
    cut_over_ms = now_ms() + 600000;
    at_sync = migrate;
    assert_int_equal(fill(1, Y2020 + 10, cut_over_ms + 10), SLEET_EINVAL);
}

int main(void)
{
    int failed = test_run_all();
    sleet_registry_close(registry);
    return failed;
}
