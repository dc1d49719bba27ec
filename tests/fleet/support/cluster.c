#include "cluster.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { NO_SERVER = 77 };

int cluster_ports[CLUSTER_MEMBERS_MAX];
int cluster_members;
const char *cluster_directory;
const char *cluster_ca;

static const char *decimal(int number)
{
    static char text[16];
    snprintf(text, sizeof text, "%d", number);
    return text;
}

char *cluster_script(const char *const *arguments)
{
    if (!cluster_directory) {
        cluster_directory = test_directory();
        assert_int_equal(setenv("SLEET_TEST_OWNER", decimal(getpid()), 1), 0);
    }
    const char *words[16] = {"bash", cluster_words.script, *arguments, cluster_directory};
    for (size_t i = 1; arguments[i]; i++)
        words[3 + i] = arguments[i];

    static char output[1 << 20];
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    pid_t child;
    assert_int_equal(posix_spawnp(&child, "bash", &actions, NULL, (char **)words, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    size_t length = 0;
    for (ssize_t got; (got = read(ends[0], output + length, sizeof output - 1 - length)) > 0;)
        length += (size_t)got;
    output[length] = '\0';
    close(ends[0]);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    if (WIFEXITED(status) && WEXITSTATUS(status) == NO_SERVER) {
        printf("[  SKIPPED ] this test's server is not installed\n");
        exit(NO_SERVER);
    }
    assert_int_equal(status, 0);
    return output;
}

int cluster_stop(int failures)
{
    cluster_script((const char *[]){"stop", NULL});
    return failures != 0;
}

void cluster_kill(int member)
{
    cluster_script((const char *[]){"kill", decimal(member), NULL});
}

void cluster_revive(int member)
{
    cluster_script((const char *[]){"revive", decimal(member), NULL});
}

int64_t test_monotonic_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
