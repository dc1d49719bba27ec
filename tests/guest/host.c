#include "host.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* ThreadSanitizer takes a descriptor that is closed behind the keeper's back for a race. */
#ifdef SLEET_THREAD_SANITIZER
#define KEEPER "manual"
#else
#define KEEPER "thread"
#endif

char host_registry[256], host_parent[200], host_share[64];

static int set_up(void **body)
{
    (void)body;
    snprintf(host_parent, sizeof host_parent, "%s/state", test_directory());
    snprintf(host_registry, sizeof host_registry, "%s/registry", host_parent);
    snprintf(host_share, sizeof host_share, "off");
    return setenv("SLEET_REGISTRY", host_registry, 1);
}

static int set_up_shared(void **body)
{
    int status = set_up(body);
    snprintf(host_share, sizeof host_share, "/dev/shm/sleet-test-XXXXXX");
    return mkdtemp(host_share) ? status : -1;
}

static int tear_down_shared(void **body)
{
    (void)body;
    test_remove(host_share);
    return 0;
}

static void run_for_a_minute(void *body)
{
    alarm(60);
    (*(void (**)(void))body)();
}

pid_t host_start(void (*body)(void))
{
    return test_fork(run_for_a_minute, &body);
}

void host_run(void (*body)(void))
{
    test_join(host_start(body));
}

static void run_in_child(void **body)
{
    test_join(test_fork(run_for_a_minute, *body));
}

void host_add(const char *name, const char *shared_name, void (**body)(void))
{
    test_add((struct CMUnitTest){name, run_in_child, set_up, NULL, body});
    test_add((struct CMUnitTest){shared_name, run_in_child, set_up_shared, tear_down_shared, body});
}

sleet *host_try_open(const char *more, sleet_error *error)
{
    char options[512];
    snprintf(options, sizeof options, "machine=1 window=%dms share=%s keeper=" KEEPER " %s",
             HOST_WINDOW_MS, host_share, more);
    return sleet_open(options, error);
}

sleet *host_open(const char *more)
{
    sleet_error error;
    sleet *gen = host_try_open(more, &error);
    if (!gen)
        fail_msg("%s", error.message);
    return gen;
}

int64_t host_try_next(sleet *gen)
{
    sleet_maintain(gen);
    return sleet_try_next(gen);
}

sleet_statistics host_stats(sleet *gen)
{
    sleet_statistics statistics;
    assert_int_equal(sleet_stats(gen, &statistics, sizeof statistics), 0);
    return statistics;
}

int64_t host_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void host_mint_on(sleet *gen)
{
    int64_t start_ms = host_now_ms();
    for (sleet_parts parts = {0}; parts.unix_ms < start_ms + 2 * (int64_t)HOST_WINDOW_MS;
         test_sleep_ms(1)) {
        sleet_decode(sleet_layout_of(gen), host_try_next(gen), &parts);
        if (host_now_ms() > start_ms + 20000)
            fail_msg("minting has stopped: %s", host_stats(gen).last_error);
    }
}

void host_await_refusal(sleet *gen, const char *cause)
{
    int64_t start_ms = host_now_ms();
    for (; host_try_next(gen) != SLEET_ELEASE || !strstr(host_stats(gen).last_error, cause);
         test_sleep_ms(1))
        if (host_now_ms() > start_ms + 20000)
            fail_msg("no refusal for \"%s\", but \"%s\"", cause, host_stats(gen).last_error);
    for (int i = 0; i < HOST_WINDOW_MS; i++, test_sleep_ms(2))
        assert_true(host_try_next(gen) < 0);
}

static void keep_node(const sleet_node *node, void *kept)
{
    if (node->machine == 1)
        *(sleet_node *)kept = *node;
}

sleet_node host_node(void)
{
    sleet_node node = {0};
    sleet_registry *registry = sleet_registry_open("", NULL);
    assert_int_equal(sleet_registry_list(registry, keep_node, &node, NULL), 0);
    sleet_registry_close(registry);
    return node;
}

const char *host_path(const char *directory, const char *name)
{
    static char paths[2][600];
    static unsigned turn;
    char *path = paths[turn++ % 2];
    snprintf(path, sizeof *paths, "%s/%s", directory, name);
    return path;
}

/* ---- What daemons do to themselves ----------------------------------------------------------- */

enum { NOBODY = 65534, DESCRIPTORS = 64, OWN_FILES = 12 };

static bool unshare_mounts(void)
{
    return unshare(CLONE_NEWNS) == 0 && mount("none", "/", "none", MS_REC | MS_PRIVATE, NULL) == 0;
}

bool act_is_privileged(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(!unshare_mounts() || chroot("/") != 0 || setuid(NOBODY) != 0);
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

void act_unshare_mounts(void)
{
    assert_true(unshare_mounts());
}

void act_chroot(const char *jail)
{
    assert_true(chmod(jail, 0777) == 0 && chroot(jail) == 0 && chdir("/") == 0);
}

void act_cover(const char *path, const char *empty)
{
    assert_int_equal(mount(empty, path, "none", MS_BIND, NULL), 0);
}

void act_drop_rights(void)
{
    assert_true(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
}

void act_use_up_descriptors(void)
{
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTORS, DESCRIPTORS}), 0);
    while (open("/", O_PATH) >= 0)
        continue;
    assert_int_equal(errno, EMFILE);
}

static struct {
    int descriptor;
    ino_t inode;
} own_files[OWN_FILES];
static size_t own_count;

void act_close_from(int lowest)
{
    own_count = 0;
    for (int descriptor = lowest; descriptor < 256; descriptor++)
        close(descriptor);
}

void act_open_own_files(void)
{
    for (own_count = 0; own_count < OWN_FILES; own_count++) {
        int descriptor = memfd_create("own", 0);
        struct stat status = {0};
        assert_true(descriptor >= 0 && write(descriptor, "mine", 4) == 4 &&
                    fstat(descriptor, &status) == 0);
        own_files[own_count].descriptor = descriptor;
        own_files[own_count].inode = status.st_ino;
    }
}

void act_check_own_files(void)
{
    for (size_t i = 0; i < own_count; i++) {
        int descriptor = own_files[i].descriptor;
        struct stat status;
        assert_int_equal(fstat(descriptor, &status), 0);
        assert_int_equal(status.st_ino, own_files[i].inode);
        char text[8] = "";
        assert_int_equal(pread(descriptor, text, sizeof text - 1, 0), 4);
        assert_string_equal(text, "mine");
        assert_int_equal(lseek(descriptor, 0, SEEK_CUR), 4);
    }
}
