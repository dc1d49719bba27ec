/* A task that is resumed on one thread after another, as a coroutine is. sleet_next orders the IDs
 * of a thread, so the task carries its own last ID. It prints them all, rising.
 *
 *     cc -pthread coroutine.c $(pkg-config --cflags --libs sleet)
 */
#include <inttypes.h>
#include <pthread.h>
#include <sleet.h>
#include <stdio.h>

struct task {
    int64_t last_id;
    int64_t steps;
};

static sleet *gen;

static void *resume(void *argument)
{
    struct task *task = argument;
    /* A scheduler's choice of CPU. Where pinning is not permitted, the thread mints as well. */
    sleet_description about;
    if (sleet_describe(gen, &about, sizeof about) == 0)
        sleet_pin(gen, (unsigned)sleet_lane_at(gen, (size_t)(task->steps % about.lanes))->cpu);

    int64_t id = sleet_next_after(gen, task->last_id);
    if (id > 0)
        task->last_id = id;
    printf("%" PRId64 "\n", id);
    return NULL;
}

int main(void)
{
    sleet_error error;
    gen = sleet_open("datacenter=3 machine=9", &error);
    if (!gen) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    struct task task = {0};
    pthread_t thread;
    for (; task.steps < 200 && pthread_create(&thread, NULL, resume, &task) == 0; task.steps++)
        pthread_join(thread, NULL);
    sleet_close(gen);
    return task.steps < 200;
}
