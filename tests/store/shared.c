/* Shared claims in a directory, on a disk that knows which bytes have been synced. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "registry/directory/directory.h"
#include "registry/directory/record.h"
#include "support/support.h"

#define directory sleet_directory_store
#define KEY "t41d5m5s12-1288834974657-1"

enum { NONCE = 77, MACHINE = 5, HOLDERS = 3 };

static const char *folder;
static char record_path[300];
static sleet_error error;
static sleet_node obstacle;
static int64_t found_ms;

/* ---- The disk -------------------------------------------------------------------------------- */

ssize_t __real_pread(int descriptor, void *bytes, size_t size, off_t offset);
ssize_t __real_pwrite(int descriptor, const void *bytes, size_t size, off_t offset);

static int writes_and_syncs;
static void (*before_write)(void), (*after_read)(void); /* each runs once */
static bool (*at_sync)(void); /* false fails the sync, as if its caller had been killed */
static bool (*tears)(void);
static void (*after_write)(void);

static void run_once(void (**hook)(void))
{
    void (*body)(void) = *hook;
    *hook = NULL;
    if (body)
        body();
}

ssize_t __wrap_pread(int descriptor, void *bytes, size_t size, off_t offset)
{
    ssize_t got = __real_pread(descriptor, bytes, size, offset);
    if (got == 0)
        run_once(&after_read);
    return got;
}

ssize_t __wrap_pwrite(int descriptor, const void *bytes, size_t size, off_t offset)
{
    writes_and_syncs++;
    run_once(&before_write);
    bool torn = tears && tears();
    ssize_t put = __real_pwrite(descriptor, bytes, torn ? size / 2 : size, offset);
    if (after_write)
        after_write();
    errno = EIO;
    return torn ? -1 : put;
}

int __wrap_fdatasync(int descriptor)
{
    (void)descriptor;
    writes_and_syncs++;
    bool synced = !at_sync || at_sync();
    errno = EIO;
    return synced ? 0 : -1;
}

int __wrap_fsync(int descriptor)
{
    return __wrap_fdatasync(descriptor);
}

static void load(const char *path, unsigned char bytes[SLEET_RECORD_FILE_SIZE])
{
    assert_int_equal(test_read_file(path, bytes, SLEET_RECORD_FILE_SIZE), SLEET_RECORD_FILE_SIZE);
}

/* ---- Stores ---------------------------------------------------------------------------------- */

static sleet_store *holders[HOLDERS], *outsider;

static sleet_store *open_store(const char *address)
{
    sleet_store *store;
    sleet_store_settings settings = {.address = address, .layout_key = KEY};
    assert_int_equal(directory.open(&settings, &store, NULL), 0);
    return store;
}

static int set_up(void **state)
{
    (void)state;
    folder = test_directory();
    snprintf(record_path, sizeof record_path, "%s/machine-0-%d", folder, MACHINE);
    for (int i = 0; i < HOLDERS; i++)
        holders[i] = open_store(folder);
    outsider = open_store(folder);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    at_sync = tears = NULL;
    after_write = NULL;
    for (int i = 0; i < HOLDERS; i++)
        directory.close(holders[i]);
    directory.close(outsider);
    return 0;
}

#define STORE_TEST(name) TEST_WITH(name, set_up, tear_down)

static sleet_claim claim_of(int64_t nonce, int64_t pid)
{
    sleet_claim claim = {.first = {.machine = MACHINE, .pid = pid}, .machines = 1, .nonce = nonce};
    snprintf(claim.first.share, sizeof claim.first.share, "%s", nonce ? "/dev/shm/pool" : "");
    return claim;
}

static int claim(sleet_store *store, int64_t nonce)
{
    sleet_claim wanted = claim_of(nonce, 100);
    return directory.claim(store, &wanted, &found_ms, &obstacle, &error);
}

static int join(int holder, int64_t nonce)
{
    sleet_claim wanted = claim_of(nonce, 100 + holder);
    return directory.join(holders[holder], &wanted, &found_ms, &error);
}

static int reserve(sleet_node_state state)
{
    sleet_node node = {.machine = MACHINE, .state = state};
    return directory.reserve(outsider, 0, &node, &obstacle, &error);
}

static int backfill(int64_t below_ms)
{
    sleet_node node = {.machine = MACHINE, .mark_ms = below_ms};
    return directory.backfill(outsider, 0, &node, below_ms, &obstacle, &error);
}

static void keep_node(const sleet_node *node, void *kept)
{
    if (node->machine == MACHINE)
        *(sleet_node *)kept = *node;
}

static sleet_node listed(void)
{
    sleet_node node = {0};
    assert_int_equal(directory.list(outsider, 0, keep_node, &node, NULL), 0);
    return node;
}

static void share_among(int count)
{
    assert_int_equal(claim(holders[0], NONCE), 0);
    for (int i = 1; i < count; i++)
        assert_int_equal(join(i, NONCE), 0);
}

/* ---- Claiming and joining -------------------------------------------------------------------- */

STORE_TEST(a_join_writes_nothing_and_needs_the_nonce)
{
    assert_int_equal(join(1, NONCE), SLEET_ELEASE);
    share_among(1);
    writes_and_syncs = 0;
    assert_int_equal(join(1, NONCE + 1), SLEET_ELEASE);
    assert_int_equal(join(1, 0), SLEET_ELEASE);
    assert_int_equal(join(1, NONCE), 0);
    assert_int_equal(writes_and_syncs, 0);
    assert_int_equal(directory.extend(holders[1], 500, NULL), 0);
    assert_int_equal(join(2, NONCE), 0);
    assert_int_equal(found_ms, 500);
}

static void claim_privately(void)
{
    assert_int_equal(claim(outsider, 0), 0);
    assert_string_equal(listed().share, "");
    directory.release(outsider, SLEET_KEEP_MARK);
}

static void claim_for_another_segment(void)
{
    assert_int_equal(claim(outsider, NONCE + 1), 0);
    directory.release(outsider, SLEET_KEEP_MARK);
}

static void reserve_for_a_while(void)
{
    assert_true(reserve(SLEET_NODE_RESERVED) == 0 && reserve(SLEET_NODE_FREE) == 0);
}

static void fill_back(void)
{
    assert_int_equal(backfill(listed().mark_ms + 1), 0);
}

/* Its first write under a claim. It knows of no flag, and leaves the note. */
static void claim_as_the_first_release(void)
{
    unsigned char bytes[SLEET_RECORD_FILE_SIZE];
    load(record_path, bytes);
    sleet_copy record;
    assert_true(sleet_record_decode_copy(bytes, sizeof bytes, 1, &record));
    record.shared = false;
    sleet_record_encode(&record, bytes + SLEET_COPY_DISTANCE);
    test_write_file(record_path, O_CREAT, 0, bytes, sizeof bytes);
}

static void remove_record(void)
{
    assert_int_equal(unlink(record_path), 0);
}

STORE_TEST(whatever_comes_between_voids_the_nonce)
{
    void (*const acts[])(void) = {claim_privately, claim_for_another_segment,  reserve_for_a_while,
                                  fill_back,       claim_as_the_first_release, remove_record};
    for (size_t i = 0; i < COUNT(acts); i++) {
        share_among(1);
        assert_int_equal(directory.extend(holders[0], 500, NULL), 0);
        directory.release(holders[0], SLEET_KEEP_MARK);
        assert_int_equal(backfill(400), SLEET_EBUSY); /* what is refused changes nothing */
        assert_int_equal(join(1, NONCE), 0);
        directory.release(holders[1], SLEET_KEEP_MARK);
        acts[i]();
        assert_int_equal(join(1, NONCE), SLEET_ELEASE);
    }
}

STORE_TEST(a_claim_just_before_the_joiners_lock_is_seen)
{
    share_among(1);
    directory.release(holders[0], SLEET_KEEP_MARK);
    after_read = claim_privately;
    assert_int_equal(join(1, NONCE), SLEET_ELEASE);
}

STORE_TEST(the_stored_sample_is_joined_and_is_what_is_written)
{
    unsigned char sample[SLEET_RECORD_FILE_SIZE], note[SLEET_NOTE_SIZE];
    load(SAMPLES "/shared-1/machine-0-5", sample);
    test_write_file(record_path, O_CREAT, 0, sample, sizeof sample);
    assert_int_equal(join(1, 0x0123456789abcdef), 0);
    assert_int_equal(found_ms, 1798761602000);
    assert_string_equal(listed().share, "/dev/shm/pool");
    sleet_note_encode(&(sleet_note){0x0123456789abcdef, "/dev/shm/pool"}, note);
    assert_memory_equal(note, sample + SLEET_NOTE_OFFSET, sizeof note);
    sleet_copy record;
    unsigned char copy[SLEET_COPY_SIZE];
    assert_true(sleet_record_decode_copy(sample, sizeof sample, 0, &record));
    assert_true(record.shared && record.serial == 2);
    sleet_record_encode(&record, copy);
    assert_memory_equal(copy, sample, sizeof copy);

    for (int at = SLEET_NOTE_OFFSET; at < SLEET_NOTE_OFFSET + SLEET_NOTE_SIZE; at++) {
        sample[at] ^= 1;
        assert_int_equal(sleet_note_decode(sample).nonce, 0);
        sample[at] ^= 1;
    }
}

/* ---- Extending ------------------------------------------------------------------------------- */

static void try_to_overtake(void)
{
    assert_int_equal(directory.extend(holders[1], 900, &error), SLEET_EIO);
    assert_contains(error.message, "stopped");
    assert_int_equal(join(2, NONCE), 0);
}

STORE_TEST(a_holder_stopped_before_its_write_is_not_overtaken)
{
    share_among(2);
    before_write = try_to_overtake;
    assert_int_equal(directory.extend(holders[0], 500, NULL), 0);
    assert_int_equal(directory.extend(holders[1], 900, NULL), 0);
}

STORE_TEST(a_mark_that_is_lost_is_not_guessed)
{
    share_among(2);
    assert_int_equal(directory.extend(holders[0], 900, NULL), 0);
    assert_int_equal(truncate(record_path, 300), 0);
    /* It mends the file, but the nonce has gone with the note. */
    assert_int_equal(directory.extend(holders[0], 500, NULL), SLEET_ELEASE);
    assert_int_equal(listed().mark_ms, 900);
    assert_int_equal(truncate(record_path, 10), 0);
    assert_int_equal(directory.extend(holders[1], 500, &error), SLEET_EIO);
    assert_contains(error.message, "damaged");
    remove_record();
    assert_int_equal(directory.extend(holders[1], 500, NULL), SLEET_ELEASE);
}

static bool always(void)
{
    return true;
}

static bool never(void)
{
    return false;
}

static bool spoil_the_first_change(void)
{
    if (listed().mark_ms < 900)
        return true;
    tears = always;
    assert_int_equal(directory.extend(holders[1], 600, NULL), SLEET_EIO);
    tears = NULL;
    at_sync = never;
    assert_int_equal(directory.extend(holders[1], 600, NULL), SLEET_EIO);
    assert_int_equal(listed().mark_ms, 600);
    at_sync = NULL;
    return true;
}

STORE_TEST(a_copy_that_another_tore_and_mended_is_written_again)
{
    share_among(2);
    assert_int_equal(directory.extend(holders[1], 500, NULL), 0);
    at_sync = spoil_the_first_change;
    assert_int_equal(directory.extend(holders[0], 900, NULL), 0);
    unsigned char bytes[SLEET_RECORD_FILE_SIZE];
    load(record_path, bytes);
    for (int index = 0; index < 2; index++) {
        sleet_copy record;
        assert_true(sleet_record_decode_copy(bytes, sizeof bytes, index, &record));
        assert_int_equal(record.node.mark_ms, 900);
    }
}

static int overtakings;

static bool be_overtaken(void)
{
    at_sync = NULL;
    assert_int_equal(directory.extend(holders[1], 600 + overtakings++, NULL), 0);
    at_sync = be_overtaken;
    return true;
}

STORE_TEST(a_holder_that_is_overtaken_at_every_sync_finishes)
{
    share_among(2);
    at_sync = be_overtaken;
    assert_int_equal(directory.extend(holders[0], 500, NULL), 0);
    assert_in_range(overtakings, 2, 3);
}

static uint64_t seed;
static unsigned char durable[SLEET_RECORD_FILE_SIZE];
static bool extending[HOLDERS];
static int64_t now_ms, confirmed_ms, overlaps, confirmations;

static bool one_in(uint64_t n)
{
    return test_random(&seed) % n == 0;
}

/* Whatever a power cut did to the bytes not yet synced, a copy would have the mark. */
static void assert_safe(void)
{
    unsigned char cached[SLEET_RECORD_FILE_SIZE];
    load(record_path, cached);
    int safe = 0;
    for (int index = 0; index < 2; index++) {
        sleet_copy record;
        if (!sleet_record_decode_copy(cached, sizeof cached, index, &record))
            continue;
        assert_true(record.node.mark_ms >= confirmed_ms);
        size_t at = (size_t)index * SLEET_COPY_DISTANCE;
        safe += memcmp(cached + at, durable + at, SLEET_COPY_SIZE) == 0;
    }
    assert_true(safe > 0);
}

static void extend_any(void)
{
    size_t holder = test_random(&seed) % HOLDERS;
    if (extending[holder])
        return;
    int64_t mark_ms = ++now_ms - (int64_t)(test_random(&seed) % 4);
    extending[holder] = true;
    if (directory.extend(holders[holder], mark_ms, NULL) == 0) {
        confirmed_ms = sleet_max(confirmed_ms, mark_ms);
        confirmations++;
    }
    extending[holder] = false;
    assert_safe();
}

static void let_others_run(void)
{
    for (; one_in(3); overlaps++)
        extend_any();
}

static bool sync_amid_others(void)
{
    let_others_run();
    if (one_in(5))
        return false;
    load(record_path, durable);
    let_others_run();
    return true;
}

static bool tear_at_times(void)
{
    return one_in(8);
}

STORE_TEST(holders_that_overlap_and_fail_keep_a_safe_copy)
{
    share_among(HOLDERS);
    load(record_path, durable);
    seed = 1;
    now_ms = 10;
    at_sync = sync_amid_others;
    tears = tear_at_times;
    after_write = assert_safe;
    for (int round = 0; round < 1000; round++)
        extend_any();
    assert_true(overlaps > 1000 && confirmations > 500);
}
