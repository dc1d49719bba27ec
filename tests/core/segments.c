/* What can happen to a segment's file. The generator's clock stands still or goes back here, so any
 * tick that is used twice shows. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "rig.h"
#include "segment/format.h"

static char path[256];
static _Alignas(128) char saved[1 << 20];
static size_t saved_size;

static void put_back(void)
{
    test_write_file(path, O_CREAT | O_TRUNC, 0, saved, saved_size);
}

/* With the segment saved as it was before any ID. */
static sleet *open_first(void)
{
    fake_time_detach(0);
    sleet *gen = share_open(STEPPED);
    snprintf(path, sizeof path, "%s", rig_describe(gen).share);
    saved_size = test_read_file(path, saved, sizeof saved);
    rig_next(gen);
    return gen;
}

static void assert_claims_afresh(void)
{
    int64_t mark_ms = rig_node(9).mark_ms;
    sleet *gen = share_open(STEPPED);
    assert_true(rig_parts(gen, sleet_next_at(gen, 0)).unix_ms > mark_ms);
    sleet_close(gen);
}

SHARE_TEST(deleted_under_a_member_it_keeps_newcomers_out)
{
    sleet *gen = open_first();
    assert_int_equal(unlink(path), 0);
    assert_contains(share_refused(SLEET_EBUSY, STEPPED), "is held by");
    fake_time_pass(4 * SECOND); /* also once its mark has passed */
    assert_contains(share_refused(SLEET_EBUSY, STEPPED), "restart those processes");
    rig_run(gen, 5 * SECOND);
    rig_next(gen);
    sleet_close(gen);
    assert_claims_afresh();
}

SHARE_TEST(a_copy_is_never_used)
{
    sleet *gen = open_first();
    assert_int_equal(unlink(path), 0);
    put_back();
    share_refused(SLEET_EBUSY, STEPPED);
    sleet_close(gen);
    assert_int_equal(unlink(path), 0);
    put_back();
    assert_claims_afresh();
}

SHARE_TEST(put_back_into_its_own_file_it_is_found_out_by_the_mark)
{
    sleet *gen = open_first();
    rig_run(gen, SECOND);
    sleet_close(gen);
    put_back();
    assert_claims_afresh();
}

SHARE_TEST(one_cut_short_or_from_another_boot_is_replaced)
{
    sleet_close(open_first());
    static const off_t sizes[] = {0, 100, 4096};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        assert_int_equal(truncate(path, sizes[i]), 0);
        assert_claims_afresh();
    }
    saved_size = test_read_file(path, saved, sizeof saved);
    ((sleet_segment_header *)saved)->boot_id[0] ^= 1;
    put_back();
    assert_claims_afresh();
}

SHARE_TEST(another_version_is_refused_while_it_has_members)
{
    sleet *gen = open_first();
    test_write_file(path, 0, 8, &(uint32_t){7}, 4);
    assert_contains(share_refused(SLEET_EINVAL, STEPPED),
                    "another release of sleet; stop them all");
    sleet_close(gen);
    assert_claims_afresh();
}

SHARE_TEST(a_neighbour_of_another_version_is_not_read)
{
    sleet *gen = open_first();
    test_remove(rig_registry());
    assert_contains(share_refused(SLEET_ECLOCK, "machines=2 open_timeout=0" STEPPED), "its mark");
    test_remove(rig_registry());
    int file = open(path, O_WRONLY);
    assert_true(pwrite(file, &(uint32_t){7}, 4, 8) == 4 && close(file) == 0);
    sleet_close(share_open("machines=3 open_timeout=0" STEPPED));
    sleet_close(gen);
}

SHARE_TEST(a_directory_that_is_unfit_is_refused)
{
    assert_contains(rig_refused(SLEET_EINVAL, "machine=9 share=%s/lanes", SAMPLES),
                    "is not on tmpfs");
    assert_int_equal(access(SAMPLES "/lanes", F_OK), -1);
    assert_contains(rig_refused(SLEET_EIO, "machine=9 share=%s/a/b", share_directory),
                    strerror(ENOENT));
    assert_contains(rig_refused(SLEET_EINVAL, "machine=9 share=''"),
                    "expected off, host or a directory");
}
