/* A host that closes, reuses and uses up descriptors. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host.h"

enum { LOOKED_AT = 32 };

static sleet *gen;

HOST_TEST(minting_resumes_after_closefrom)
{
    gen = host_open("");
    act_close_from(3);
    act_open_own_files();
    host_mint_on(gen);
    act_check_own_files();
    assert_int_equal(host_node().state, SLEET_NODE_HELD);
    sleet_close(gen);
    act_check_own_files();
}

HOST_TEST(closing_spares_descriptors_that_were_reused)
{
    gen = host_open("keeper=manual");
    act_close_from(3);
    act_open_own_files();
    sleet_close(gen);
    act_check_own_files();
}

/* Each of sleet's descriptors becomes another opening of the very same file: the second
 * generator's, or the program's. */
HOST_TEST(another_opening_of_the_same_file_is_not_ours)
{
    act_close_from(3);
    sleet *first = host_open("keeper=manual");
    act_close_from(3);
    gen = host_open("keeper=manual");
    sleet_close(first);
    assert_int_equal(host_node().state, SLEET_NODE_HELD);
    host_mint_on(gen);
    assert_int_equal(host_stats(gen).registry_errors, 0);

    bool replaced[LOOKED_AT] = {false};
    for (int descriptor = 3; descriptor < LOOKED_AT; descriptor++) {
        char path[32];
        snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
        int again = open(path, O_RDONLY);
        replaced[descriptor] = again >= 0 && dup2(again, descriptor) == descriptor;
        if (again >= 0)
            close(again);
    }
    assert_true(replaced[3]);
    sleet_close(gen);
    for (int descriptor = 3; descriptor < LOOKED_AT; descriptor++)
        assert_int_equal(fcntl(descriptor, F_GETFD) >= 0, replaced[descriptor]);
}

static void be_the_daemon(void)
{
    act_close_from(3);
    act_open_own_files();
    sleet_close(gen);
    act_check_own_files();
}

HOST_TEST(a_childs_files_stay_open)
{
    gen = host_open("keeper=manual");
    host_run(be_the_daemon);
    pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0); /* runs no fork handler */
    if (child == 0) {
        be_the_daemon();
        syscall(SYS_exit_group, 0);
    }
    test_join(child);
    assert_int_equal(host_node().state, SLEET_NODE_HELD);

    act_close_from(3);
    act_open_own_files();
    host_run(act_check_own_files);
}

HOST_TEST(with_neither_path_nor_descriptor_it_fails_with_the_cause)
{
    test_need(act_is_privileged());
    const char *jail = test_directory();
    gen = host_open("");
    act_chroot(jail);
    act_close_from(3);
    act_open_own_files();
    host_await_refusal(gen, "closed");
    act_check_own_files();
    assert_int_equal(access("/tmp", F_OK), -1);
}

HOST_TEST(minting_needs_no_free_descriptor)
{
    gen = host_open("");
    act_use_up_descriptors();
    host_mint_on(gen);
    assert_int_equal(host_stats(gen).registry_errors, 0);
}

HOST_TEST(descriptors_0_to_2_are_left_alone)
{
    int saved = fcntl(STDERR_FILENO, F_DUPFD, 100);
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        close(descriptor);
    gen = host_open("machine=auto");
    host_mint_on(gen);
    int taken = 0;
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        taken += fcntl(descriptor, F_GETFD) >= 0;
    dup2(saved, STDERR_FILENO);
    assert_int_equal(taken, 0);
}
