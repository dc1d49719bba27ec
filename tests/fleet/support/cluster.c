#include "cluster.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

int cluster_ports[CLUSTER_MEMBERS_MAX];

static const char *directory;

static char *run_script(const char *action, const char *first, const char *second)
{
    static char output[1 << 16];
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    const char *words[] = {"bash", ETCD_SCRIPT, action, directory, first, second, NULL};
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
    assert_int_equal(status, 0);
    return output;
}

static const char *decimal(int number)
{
    static char text[16];
    snprintf(text, sizeof text, "%d", number);
    return text;
}

void cluster_start(int members)
{
    directory = test_directory();
    assert_int_equal(setenv("SLEET_TEST_OWNER", decimal(getpid()), 1), 0);
    char *endpoints = run_script("start", decimal(members), NULL);
    for (int i = 0; i < members; i++)
        cluster_ports[i] = (int)strtol(strchr(endpoints, ':') + 1, &endpoints, 10);
}

int cluster_stop(void **state)
{
    (void)state;
    run_script("stop", NULL, NULL);
    return 0;
}

int cluster_leader(void)
{
    return (int)strtol(run_script("leader", NULL, NULL), NULL, 10);
}

void cluster_kill(int member)
{
    run_script("kill", decimal(member), NULL);
}

void cluster_revive(int member)
{
    run_script("revive", decimal(member), NULL);
}

const char *cluster_call(const char *path, const char *json)
{
    return run_script("call", path, json);
}

const char *cluster_address(const int *ports, int count, const char *prefix)
{
    static char address[512];
    char *end = stpcpy(address, "etcd://");
    for (int i = 0; i < count; i++)
        end += sprintf(end, "%s127.0.0.1:%d", i ? "," : "", ports[i]);
    sprintf(end, "/%s", prefix);
    return address;
}

int64_t test_monotonic_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
