#include "holders.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cluster.h"

enum { SEQUENCE_BITS = 12 };

static test_holder holders[32];
static size_t holder_count;

static test_board *map_board(const char *directory)
{
    char path[256];
    snprintf(path, sizeof path, "%s/board", directory);
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    assert_int_equal(ftruncate(file, sizeof(test_board)), 0);
    test_board *board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    assert_ptr_not_equal(board, MAP_FAILED);
    close(file);
    return board;
}

test_holder *holder_prepare(int generators, int64_t skew_s, const char *options,
                            const char *address)
{
    assert_true(holder_count < COUNT(holders));
    test_holder *holder = &holders[holder_count++];
    holder->directory = test_directory();
    test_board *board = holder->board = map_board(holder->directory);
    holder->first = &board->generators[0];
    snprintf(board->options, sizeof board->options, "%s registry=%s", options, address);
    board->generator_count = generators;
    board->skew_s = skew_s;

    const char *words[] = {HOLDER_PROGRAM, holder->directory, NULL};
    assert_int_equal(posix_spawn(&holder->pid, *words, NULL, NULL, (char **)words, environ), 0);
    assert_eventually(board->ready);
    return holder;
}

test_holder *holder_start(int64_t skew_s, const char *options, const char *address)
{
    test_holder *holder = holder_prepare(1, skew_s, options, address);
    holder->board->go = true;
    return holder;
}

void holder_signal(const test_holder *holder, int number)
{
    assert_true(holder->pid > 0);
    assert_int_equal(kill(holder->pid, number), 0);
}

static int reap(test_holder *holder)
{
    int status;
    assert_int_equal(waitpid(holder->pid, &status, 0), holder->pid);
    holder->pid = 0;
    return status;
}

void holder_stop(test_holder *holder)
{
    holder->board->stop = true;
    if (holder->pid)
        assert_int_equal(reap(holder), 0);
}

void holder_kill(test_holder *holder)
{
    holder_signal(holder, SIGKILL);
    assert_int_equal(reap(holder), SIGKILL);
}

void holder_await_id(const test_holder *holder)
{
    /* Twice: the first may have been minted earlier, and only counted now. */
    for (int i = 0; i < 2; i++) {
        int64_t minted = holder->first->minted;
        assert_eventually(holder->first->minted > minted);
    }
}

/* A slot is an ID less its sequence: one tick of one machine ID. */
static int64_t slots[1 << 21];
static size_t slot_count;
static int64_t shared_ids[1 << 22];
static size_t shared_count;

static int64_t collect_slots(const test_holder *holder, int generator)
{
    char path[256];
    snprintf(path, sizeof path, "%s/%d", holder->directory, generator);
    FILE *file = fopen(path, "re");
    assert_non_null(file);
    int64_t count = 0;
    for (int64_t id, last = 0; fread(&id, sizeof id, 1, file) == 1; last = id, count++) {
        if (id <= last)
            fail_msg("%" PRId64 " came after %" PRId64, id, last);
        assert_true(slot_count < COUNT(slots) && shared_count < COUNT(shared_ids));
        if (strstr(holder->board->options, "share="))
            shared_ids[shared_count++] = id;
        else if (id >> SEQUENCE_BITS != last >> SEQUENCE_BITS)
            slots[slot_count++] = id >> SEQUENCE_BITS;
    }
    fclose(file);
    assert_true(count >= holder->board->generators[generator].minted);
    return count;
}

static void add_shared_slots(void)
{
    test_sort(shared_ids, shared_count);
    for (size_t i = 0; i < shared_count; i++) {
        int64_t id = shared_ids[i], last = i ? shared_ids[i - 1] : 0;
        if (id == last)
            fail_msg("two members minted %" PRId64, id);
        assert_true(slot_count < COUNT(slots));
        if (id >> SEQUENCE_BITS != last >> SEQUENCE_BITS)
            slots[slot_count++] = id >> SEQUENCE_BITS;
    }
}

void holders_check(void)
{
    for (size_t i = 0; i < holder_count; i++)
        holders[i].board->stop = true;
    int64_t ids = 0;
    slot_count = shared_count = 0;
    for (size_t i = 0; i < holder_count; i++) {
        holder_stop(&holders[i]);
        for (int generator = 0; generator < holders[i].board->generator_count; generator++)
            ids += collect_slots(&holders[i], generator);
    }
    add_shared_slots();
    test_sort(slots, slot_count);
    for (size_t i = 1; i < slot_count; i++)
        if (slots[i] == slots[i - 1])
            fail_msg("two generators minted from %" PRId64 " on", slots[i] << SEQUENCE_BITS);
    assert_true(ids > 0);
    print_message("checked %" PRId64 " IDs of %zu processes\n", ids, holder_count);
}

int holders_clear(void **state)
{
    (void)state;
    for (; holder_count > 0; holder_count--) {
        test_holder *holder = &holders[holder_count - 1];
        if (holder->pid && kill(holder->pid, SIGKILL) == 0)
            reap(holder);
        munmap(holder->board, sizeof *holder->board);
    }
    return 0;
}
