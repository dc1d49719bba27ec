/* The stored formats of a directory registry, and what damage does to them. */
#include "registry/directory/record.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "registry/layout_history.h"
#include "rig.h"

static unsigned char bytes[SLEET_RECORD_FILE_SIZE + 1];

static size_t load(const char *path)
{
    return test_read_file(path, bytes, sizeof bytes);
}

static void store(const char *name, const void *content, size_t size)
{
    mkdir(rig_registry(), 0700);
    test_write_file(rig_path(name), O_CREAT | O_TRUNC, 0, content, size);
}

#define SAMPLE SAMPLES "/registry-1/"
#define SAMPLE_MARK_MS 1798761602000

static void lay_out_sample(void)
{
    store("layout", bytes, load(SAMPLE "layout"));
    store("machine-0-8", bytes, load(SAMPLE "machine-0-8"));
    store("machine-0-7", bytes, load(SAMPLE "machine-0-7"));
    fake_time_detach(20);
    fake_time_step_wall((SAMPLE_MARK_MS - 1000) * MS - sleet_wall_ns());
}

static void assert_mints_above_the_sample(void)
{
    sleet *gen = rig_open("machine=7" STEPPED);
    assert_int_equal(rig_parts(gen, rig_next(gen)).unix_ms, SAMPLE_MARK_MS + 1);
    sleet_close(gen);
}

RIG_TEST(version_1_opens_whole)
{
    lay_out_sample();
    sleet_node reserved = rig_node(8);
    assert_int_equal(reserved.state, SLEET_NODE_RESERVED);
    assert_int_equal(reserved.pid, 4242);
    assert_int_equal(reserved.since_ms, 1798761600000);
    assert_string_equal(reserved.host, "sample-host");
    assert_string_equal(reserved.label, "billing");
    assert_int_equal(rig_node(7).mark_ms, SAMPLE_MARK_MS);
    assert_mints_above_the_sample();
}

RIG_TEST(version_1_is_what_is_written)
{
    sleet_copy record;
    int first;
    assert_null(sleet_record_decode(bytes, load(SAMPLE "machine-0-8"), &record, &first));
    unsigned char copy[SLEET_COPY_SIZE];
    sleet_record_encode(&record, copy);
    assert_memory_equal(copy, bytes, sizeof copy);
    assert_int_equal(sleet_record_checksum((const unsigned char *)"123456789", 9), 0xcbf43926);
}

RIG_TEST(either_copy_alone_keeps_the_mark)
{
    size_t size = load(SAMPLE "machine-0-7");
    for (int copy = 0; copy < 2; copy++) {
        for (int bit = 0; bit < SLEET_COPY_SIZE * 8; bit++) {
            unsigned char *byte = bytes + copy * SLEET_COPY_DISTANCE + bit / 8;
            *byte ^= (unsigned char)(1 << bit % 8);
            sleet_copy record;
            int first;
            assert_null(sleet_record_decode(bytes, size, &record, &first));
            assert_int_equal(record.node.mark_ms, SAMPLE_MARK_MS);
            assert_int_equal(first, copy);
            *byte ^= (unsigned char)(1 << bit % 8);
        }
    }
    lay_out_sample();
    memset(bytes, 0, 100);
    store("machine-0-7", bytes, size);
    assert_mints_above_the_sample();
}

RIG_TEST(a_live_mark_is_in_both_copies)
{
    fake_time_detach(20);
    sleet *gen = rig_open("machine=1" STEPPED);
    for (int round = 0; round < 3; round++, rig_run(gen, 500 * MS)) {
        load(rig_path("machine-0-1"));
        assert_memory_equal(bytes, bytes + SLEET_COPY_DISTANCE, SLEET_COPY_SIZE);
    }
    sleet_close(gen);
}

static void assert_damaged(size_t size, const char *cause)
{
    store("machine-0-7", bytes, size);
    const char *message = rig_refused(SLEET_EIO, "machine=7" STEPPED);
    assert_contains(message, "machine-0-7");
    assert_contains(message, cause);
    assert_int_equal(rig_node(7).state, SLEET_NODE_DAMAGED);
    assert_int_equal(load(rig_path("machine-0-7")), size); /* left for the operator to look at */
}

RIG_TEST(a_damaged_record_is_never_read_as_empty)
{
    static const size_t sizes[] = {0, 1, 255, 256, 2048, 4351, 4353};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        lay_out_sample();
        assert_damaged(sizes[i], "wrong size");
    }
    lay_out_sample();
    bytes[33] ^= 1;
    bytes[SLEET_COPY_DISTANCE + 33] ^= 1;
    assert_damaged(SLEET_RECORD_FILE_SIZE, "checksum");
    memset(bytes, 0, sizeof bytes);
    assert_damaged(SLEET_RECORD_FILE_SIZE, "checksum");
    assert_damaged(load(SAMPLE "machine-0-8"), "another machine ID");

    load(SAMPLE "machine-0-7");
    bytes[8] = 2;
    uint32_t sum = sleet_record_checksum(bytes, 252);
    for (int i = 0; i < 4; i++)
        bytes[252 + i] = (unsigned char)(sum >> 8 * i);
    assert_damaged(SLEET_RECORD_FILE_SIZE, "newer sleet");

    sleet *gen = rig_open("machine=auto machines=8" STEPPED); /* goes round it, and round 8 */
    assert_int_equal(rig_describe(gen).machine, 9);
    sleet_close(gen);
}

RIG_TEST(a_damaged_layout_history_is_never_read_as_empty)
{
    size_t whole = load(SAMPLE "layout");
    for (size_t size = 0; size < whole; size++) {
        store("layout", bytes, size);
        assert_contains(rig_refused(SLEET_EIO, "machine=1" STEPPED), "layout");
    }
    memset(bytes, 0, whole);
    store("layout", bytes, whole);
    assert_contains(rig_refused(SLEET_EIO, "machine=1" STEPPED), "damaged");
    store("layout", "sleet registry 2\n", 17);
    assert_contains(rig_refused(SLEET_EIO, "machine=1" STEPPED), "newer sleet");
}

RIG_TEST(a_layout_history_with_eras_reads_as_documented)
{
    sleet_layout_history history;
    assert_int_equal(sleet_layout_history_read("sleet registry 1\nlayout t41s22-0-1 from 0\n"
                                               "layout t40s23-5-1 from 99\npending 7\nend\n",
                                               &history, NULL),
                     0);
    assert_int_equal(sleet_layout_history_find(&history, "t40s23-5-1"), 1);
    assert_int_equal(history.eras[1].from_ms, 99);
    assert_int_equal(history.pending, 7);
}

RIG_TEST(links_and_pipes_are_not_followed)
{
    sleet_close(rig_open("machine=1"));
    char victim[300], link[300];
    snprintf(victim, sizeof victim, "%s/victim", test_directory());
    assert_int_equal(symlink(victim, rig_path("machine-0-2")), 0);
    assert_contains(rig_refused(SLEET_EIO, "machine=2"), "symbolic link");
    assert_int_equal(access(victim, F_OK), -1);
    assert_int_equal(mkfifo(rig_path("machine-0-3"), 0600), 0);
    assert_contains(rig_refused(SLEET_EIO, "machine=3"), "no regular file");
    assert_int_equal(rig_node(3).state, SLEET_NODE_DAMAGED);

    snprintf(link, sizeof link, "%s/link", test_directory());
    assert_int_equal(symlink(rig_registry(), link), 0);
    assert_contains(rig_refused(SLEET_EIO, "machine=1 registry=%s", link), "symbolic link");
    assert_contains(rig_refused(SLEET_EIO, "machine=1 registry=%s/./", link), "symbolic link");

    assert_int_equal(rename(rig_path("layout"), victim), 0);
    assert_int_equal(symlink(victim, rig_path("layout")), 0);
    assert_contains(rig_refused(SLEET_EIO, "machine=1"), "symbolic link");
}
