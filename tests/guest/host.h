/* A host program: a process of its own, which uses sleet through the public header alone. */
#ifndef TEST_HOST_H
#define TEST_HOST_H

#include <sys/types.h>

#include "sanitizer.h"
#include "support/support.h"

enum { HOST_WINDOW_MS = 40 };

/* Of the running test: the registry, the directory that holds it, and the segment's or "off". */
extern char host_registry[256], host_parent[200], host_share[64];

/* As TEST. The body runs by host_run in new places: with a private generator, and then with share.
 */
#define HOST_TEST(name)                                       \
    static void name(void);                                   \
    __attribute__((constructor)) static void add_##name(void) \
    {                                                         \
        static void (*body)(void) = name;                     \
        host_add(#name, #name ", shared", &body);             \
    }                                                         \
    static void name(void)

void host_add(const char *name, const char *shared_name, void (**body)(void));

/* Runs `body` in a child, in which a failed assertion aborts, as does hanging for a minute. */
pid_t host_start(void (*body)(void));
void host_run(void (*body)(void));

/* Opens machine 1, with `more` options. The second fails the test if that is refused. */
sleet *host_try_open(const char *more, sleet_error *error);
sleet *host_open(const char *more);

/* One try, after stepping a manual keeper. */
int64_t host_try_next(sleet *gen);

/* Waits for an ID that needs a mark written from now on. */
void host_mint_on(sleet *gen);

/* Waits for SLEET_ELEASE with this in its cause, and sees that it lasts. */
void host_await_refusal(sleet *gen, const char *cause);

sleet_statistics host_stats(sleet *gen);
int64_t host_now_ms(void);

/* Who has machine 1. */
sleet_node host_node(void);

/* `name` in a directory. It lasts until the next call but one. */
const char *host_path(const char *directory, const char *name);

/* Fails the test if the condition does not come true within half a minute. */
#define host_await(condition)                                \
    for (int host_turns = 0; !(condition); test_sleep_ms(1)) \
        if (++host_turns > 30000)                            \
    fail_msg("%s never came true", #condition)

/* ---- What daemons do to themselves after they have opened a generator ------------------------ */

/* Whether this user may change root, mounts and user. */
bool act_is_privileged(void);

/* Before any thread starts: from here on, mounts are this process's own. */
void act_unshare_mounts(void);

/* Into an empty directory that anybody may write. */
void act_chroot(const char *jail);

/* Mounts an empty directory of the same file system over another. */
void act_cover(const char *path, const char *empty);

void act_drop_rights(void);
void act_use_up_descriptors(void);
void act_close_from(int lowest);

/* Opens files of the program's own, which take the lowest numbers that are free. */
void act_open_own_files(void);

/* Fails the test unless each is open, and has the same file, bytes and offset as then. */
void act_check_own_files(void);

#endif
