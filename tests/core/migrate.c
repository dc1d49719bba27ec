/* A cut-over to a new layout, on stepped time. */
#include <stdio.h>

#include "rig.h"

#define NEW "layout=time:38,machine:12,sequence:13 epoch=2020-01-01"

static sleet_error error;

static int migrate(const char *to_options, int64_t cut_over_ms)
{
    sleet_registry *registry = sleet_registry_open("", NULL);
    sleet_layout *to = sleet_layout_open(to_options, NULL);
    int status = sleet_registry_migrate(registry, to, cut_over_ms, &error);
    sleet_layout_close(to);
    sleet_registry_close(registry);
    return status;
}

/* In 2027, whenever the test runs: NEW ends in 2028. */
static sleet *open_old(void)
{
    fake_time_detach(20);
    fake_time_step_wall(1798761600000 * MS - sleet_wall_ns());
    return rig_open("machine=1" STEPPED);
}

RIG_TEST(old_ids_end_and_new_ones_begin_at_the_cut_over)
{
    sleet *old = open_old();
    int64_t cut_over_ms = rig_wall_ms() + 10000, id, last = 0;
    assert_int_equal(migrate(NEW, cut_over_ms), 0);
    assert_int_equal(migrate(NEW, cut_over_ms), 0);
    assert_int_equal(migrate(NEW, cut_over_ms + 1), SLEET_EINVAL);
    assert_contains(rig_refused(SLEET_ECLOCK, "machine=1 " NEW STEPPED), "cut-over");

    rig_run(old, SECOND);
    assert_in_range(rig_stats(old).remaining_ms, 8990, 9000);
    for (; (id = sleet_try_next(old)) > 0; rig_run(old, MS / 2))
        last = id;
    assert_int_equal(id, SLEET_EEXHAUSTED);
    assert_int_equal(rig_parts(old, last).unix_ms, cut_over_ms - 1);
    assert_contains(rig_refused(SLEET_EEXHAUSTED, "machine=2" STEPPED), "another layout");

    /* The old one still holds its machine ID, and this one's clock is behind. */
    fake_time_step_wall(-SECOND);
    sleet *new = rig_open("machine=1 " NEW STEPPED);
    id = rig_next(new);
    assert_int_equal(rig_parts(new, id).unix_ms, cut_over_ms);
    assert_true(id > last);
    sleet_close(new);
    sleet_close(old);
}

RIG_TEST(what_could_repeat_an_id_is_refused)
{
    sleet *old = open_old();
    int64_t now_ms = rig_wall_ms();
    assert_int_equal(migrate("epoch=2020-01-01", now_ms + 10000), SLEET_EINVAL);
    assert_contains(error.message, "could repeat");
    assert_int_equal(migrate("", now_ms + 10000), SLEET_EINVAL);
    assert_int_equal(migrate(NEW, now_ms - 1), SLEET_EINVAL);
    assert_int_equal(migrate(NEW, rig_node(1).mark_ms), SLEET_EBUSY);
    assert_contains(error.message, "later cut-over");
    rig_run(old, 20 * SECOND);
    rig_next(old);
    rig_refused(SLEET_EINVAL, "machine=2 " NEW STEPPED);
    sleet_close(old);
}

static sleet *racing;

int __real_renameat(int from_folder, const char *from, int to_folder, const char *to);

/* The keeper extends its mark just before the new layout history takes effect. */
int __wrap_renameat(int from_folder, const char *from, int to_folder, const char *to)
{
    if (racing)
        rig_run(racing, 600 * MS);
    racing = NULL;
    return __real_renameat(from_folder, from, to_folder, to);
}

RIG_TEST(a_mark_that_slips_past_the_cut_over_undoes_it)
{
    sleet *old = racing = open_old();
    assert_int_equal(migrate(NEW, rig_node(1).mark_ms + 1), SLEET_EBUSY);
    assert_null(racing);
    rig_refused(SLEET_EINVAL, "machine=2 " NEW STEPPED);
    rig_run(old, 20 * SECOND);
    rig_next(old);
    sleet_close(old);
}

RIG_TEST(an_unfinished_migration_admits_nobody_until_run_again)
{
    sleet_close(open_old());
    FILE *history = fopen(rig_path("layout"), "w");
    assert_non_null(history);
    fputs("sleet registry 1\nlayout t41d5m5s12-1288834974657-1 from 0\n"
          "layout t38m12s13-1577836800000-1 from 1798761601000\npending 1\nend\n",
          history);
    fclose(history);
    assert_contains(rig_refused(SLEET_EBUSY, "machine=1 " NEW STEPPED), "unfinished");
    assert_int_equal(migrate(NEW, 1798761601000), 0);
    sleet_close(rig_open("machine=1 " NEW STEPPED));
}

RIG_TEST(the_next_layout_is_named_once_the_migration_is_finished)
{
    char options[128] = "stale";
    sleet_registry *registry = sleet_registry_open("", NULL);
    assert_int_equal(sleet_registry_next_layout(registry, options, sizeof options, NULL), 0);
    assert_string_equal(options, "");

    sleet_layout *to = sleet_layout_open("epoch=0", NULL);
    assert_int_equal(sleet_registry_migrate(registry, to, rig_wall_ms() + 60000, NULL), 0);
    sleet_layout_close(to);
    static const char expected[] =
        "layout=time:41,datacenter:5,machine:5,sequence:12 epoch=0 tick=1ms";
    assert_int_equal(sleet_registry_next_layout(registry, NULL, 0, NULL), sizeof expected - 1);
    assert_int_equal(sleet_registry_next_layout(registry, options, sizeof options, NULL),
                     sizeof expected - 1);
    assert_string_equal(options, expected);

    FILE *history = fopen(rig_path("layout"), "w");
    assert_non_null(history);
    fputs("sleet registry 1\nlayout t41d5m5s12-1288834974657-1 from 0\n"
          "layout t41d5m5s12-0-1 from 3000000000000\npending 7\nend\n",
          history);
    fclose(history);
    assert_int_equal(sleet_registry_next_layout(registry, options, sizeof options, NULL), 0);
    sleet_registry_close(registry);
}
